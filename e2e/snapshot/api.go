package snapshot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"
)

const (
	pageSize    = "500"
	pageTimeout = time.Minute
	dialTimeout = 30 * time.Second
	// The Date header has a resolution of a second, and arrives late.
	skewTolerance = 5 * time.Second
)

// api lists and watches as plain JSON. client-go's informers hide when a watch is broken, and a
// judgement must know that.
type api struct {
	client *http.Client
	base   *url.URL
	// connections are this client's own, so that dead ones can be closed.
	connections *connrotation.Dialer
	// skew is how far the cluster's clock is ahead of ours, in nanoseconds.
	skew atomic.Int64
}

func newAPI(config *rest.Config) (*api, error) {
	config = rest.CopyConfig(config)
	config.Timeout = 0 // it would cut watches short
	dial := config.Dial
	if dial == nil {
		dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	}
	connections := connrotation.NewDialer(dial)
	config.Dial = connections.DialContext
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("set up the API client: %w", err)
	}
	base, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, fmt.Errorf("read the API server's address: %w", err)
	}
	return &api{client: client, base: base, connections: connections}, nil
}

func (a *api) now() time.Time { return time.Now().Add(time.Duration(a.skew.Load())) }

func (a *api) open(ctx context.Context, k *kind, version string, query url.Values) (io.ReadCloser, error) {
	address := a.base.JoinPath("apis", k.group, version)
	if k.group == "" {
		address = a.base.JoinPath("api", version)
	}
	if k.namespace != "" {
		address = address.JoinPath("namespaces", k.namespace)
	}
	address = address.JoinPath(k.resource)
	if k.labelSelector != "" {
		query.Set("labelSelector", k.labelSelector)
	}
	if k.fieldSelector != "" {
		query.Set("fieldSelector", k.fieldSelector)
	}
	address.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json, */*")
	response, err := a.client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("%s: %w", a.base.Host, failure.Err)
	} else if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<16))
		return nil, statusError(response.StatusCode, k, body)
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		skew := time.Until(date)
		if skew.Abs() < skewTolerance {
			skew = 0
		}
		a.skew.Store(int64(skew))
	}
	return response.Body, nil
}

// ready reports whether the server has finished starting, after which its refusals are meant.
func (a *api) ready(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, a.base.JoinPath("readyz").String(), nil)
	if err != nil {
		return false
	}
	response, err := a.client.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func statusError(code int, k *kind, body []byte) error {
	var status metav1.Status
	if json.Unmarshal(body, &status) == nil && status.Code != 0 {
		return &apierrors.StatusError{ErrStatus: status}
	}
	return apierrors.NewGenericServerResponse(code, "get", schema.GroupResource{Group: k.group, Resource: k.resource}, "", string(body), 0, true)
}

// listing is the whole of one kind at one resource version.
type listing struct {
	objects         map[Ref]Object
	version         string
	resourceVersion string
}

// list reads a kind in the first of its versions that the cluster serves.
func (a *api) list(ctx context.Context, k *kind) (all listing, err error) {
	for _, version := range k.versions {
		if all, err = a.listVersion(ctx, k, version); !apierrors.IsNotFound(err) {
			break
		}
	}
	return all, err
}

func (a *api) listVersion(ctx context.Context, k *kind, version string) (listing, error) {
	all := listing{objects: map[Ref]Object{}, version: version}
	query := url.Values{"limit": {pageSize}}
	for {
		next, err := a.readPage(ctx, k, query, &all)
		if err != nil || next == "" {
			return all, err
		}
		query.Set("continue", next)
	}
}

func (a *api) readPage(ctx context.Context, k *kind, query url.Values, into *listing) (next string, err error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	body, err := a.open(ctx, k, into.version, query)
	if err != nil {
		return "", err
	}
	defer body.Close()
	var page struct {
		Metadata metav1.ListMeta   `json:"metadata"`
		Items    []json.RawMessage `json:"items"`
	}
	if err := json.NewDecoder(body).Decode(&page); err != nil {
		return "", fmt.Errorf("read the list: %w", err)
	}
	for _, item := range page.Items {
		object, err := k.decode(item, into.version)
		if err != nil {
			return "", err
		}
		if k.wanted(object) {
			into.objects[RefTo(object)] = object
		}
	}
	into.resourceVersion = page.Metadata.ResourceVersion
	return page.Metadata.Continue, nil
}

// unreadable tells the two answers that describe a kind from those that describe an outage.
func unreadable(err error) (Coverage, bool) {
	switch {
	case apierrors.IsNotFound(err):
		return NotServed, true
	case apierrors.IsForbidden(err):
		return Forbidden, true
	}
	return "", false
}
