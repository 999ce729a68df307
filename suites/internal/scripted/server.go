package scripted

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// server answers a cluster's requests, with its mutex held.
type server struct{ *Cluster }

// call is a request for an object or a collection.
type call struct {
	*http.Request
	kind kind
	// ref has no name for a collection.
	ref  snapshot.Ref
	body []byte
}

// RoundTrip implements http.RoundTripper.
func (s server) RoundTrip(request *http.Request) (*http.Response, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	if s.faults.Unreachable {
		return nil, syscall.ECONNREFUSED
	}
	response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Request: request}
	answer, err := s.answer(request)
	if refusal, refused := errors.AsType[*apierrors.StatusError](err); refused {
		status := refusal.Status()
		status.APIVersion, status.Kind = "v1", "Status"
		answer, response.StatusCode = status, int(status.Code)
	} else if err != nil {
		return nil, err
	}
	response.Status = http.StatusText(response.StatusCode)
	if stream, streams := answer.(*watcher); streams {
		response.Body = io.NopCloser(stream)
	} else {
		response.Body = io.NopCloser(bytes.NewReader(encode(answer)))
	}
	return response, nil
}

func (s server) answer(request *http.Request) (any, error) {
	path := request.URL.Path
	switch {
	case strings.Contains(path, "/proxy/") && s.faults.ServicesDown:
		return nil, apierrors.NewServiceUnavailable("no endpoints available")
	case path == "/readyz" && s.faults.Starting:
		return nil, apierrors.NewInternalError(errors.New("poststarthook/rbac/bootstrap-roles failed"))
	case path == "/readyz" || strings.Contains(path, "/proxy/"):
		return "ok", nil
	case path == "/version":
		return version.Info{GitVersion: "v1.31.4"}, nil
	case path == "/api":
		return metav1.APIVersions{Versions: []string{"v1"}}, nil
	case path == "/apis":
		return groupDiscovery(), nil
	}
	path = strings.TrimPrefix(strings.TrimPrefix(path, "/apis/"), "/api/")
	for _, group := range apiGroups() {
		if path == group.apiVersion {
			return group.discovery(), nil
		}
		if rest, found := strings.CutPrefix(path, group.apiVersion+"/"); found {
			return s.answerFor(request, group, strings.Split(rest, "/"))
		}
	}
	return nil, apierrors.NewNotFound(schema.GroupResource{}, path)
}

func (s server) answerFor(request *http.Request, group apiGroup, path []string) (answer any, err error) {
	c := call{Request: request}
	if len(path) > 2 && path[0] == "namespaces" {
		c.ref.Namespace, path = path[1], path[2:]
	}
	kinds := group.kinds()
	i := slices.IndexFunc(kinds, func(k kind) bool { return k.resource().Resource == path[0] })
	if i < 0 || len(path) > 2 || (s.plain && strings.HasSuffix(kinds[i].Group, ".openshift.io")) {
		return nil, apierrors.NewNotFound(schema.GroupResource{}, request.URL.Path)
	}
	c.kind, c.ref.Kind, c.ref.Name = kinds[i], kinds[i].Kind, strings.Join(path[1:], "")
	if request.Body != nil {
		c.body, err = io.ReadAll(request.Body)
	}
	switch {
	case err != nil:
		return nil, err
	case slices.Contains(s.faults.Forbidden, c.kind.Kind):
		return nil, apierrors.NewForbidden(c.kind.resource(), c.ref.Name, errors.New("no role allows it"))
	case c.Method == http.MethodPost:
		return s.create(c)
	case c.ref.Name == "":
		return s.list(c)
	case s.state[c.ref] == nil:
		return nil, apierrors.NewNotFound(c.kind.resource(), c.ref.Name)
	case c.Method == http.MethodGet:
		return s.state[c.ref], nil
	case c.Method == http.MethodDelete:
		return s.remove(c), nil
	}
	return s.update(c)
}

func (s server) list(c call) (any, error) {
	selection, err := selectionOf(c)
	if err != nil {
		return nil, err
	}
	if c.URL.Query().Has("watch") {
		next, err := strconv.Atoi(c.URL.Query().Get("resourceVersion"))
		if next < s.forgotten {
			return nil, apierrors.NewResourceExpired("too old resource version")
		}
		opened := &watcher{cluster: s.Cluster, ctx: c.Context(), selection: selection, next: next, drops: s.drops}
		if seconds, limited := strconv.Atoi(c.URL.Query().Get("timeoutSeconds")); limited == nil {
			opened.next, opened.end = len(s.history), time.After(time.Duration(seconds)*time.Second)
		}
		return opened, err
	}
	var list struct {
		metav1.TypeMeta
		Metadata metav1.ListMeta   `json:"metadata"`
		Items    []json.RawMessage `json:"items"`
	}
	list.APIVersion, list.Kind = c.kind.GroupVersion().String(), c.kind.Kind+"List"
	list.Metadata.ResourceVersion = strconv.Itoa(len(s.history))
	for ref, data := range s.published {
		if selection.has(ref, data) {
			list.Items = append(list.Items, data)
		}
	}
	return list, nil
}

func (s server) create(c call) (any, error) {
	object := c.kind.decode(c.body)
	object.SetNamespace(c.ref.Namespace)
	object.SetCreationTimestamp(metav1.Now())
	object.SetGeneration(1)
	ref := snapshot.RefTo(object)
	if s.state[ref] != nil {
		return nil, apierrors.NewAlreadyExists(c.kind.resource(), ref.Name)
	}
	start(s.state, object)
	if s.Admit != nil {
		if err := s.Admit(s.state, object); err != nil {
			return nil, err
		}
	}
	// A review has no name, and like a dry run is only answered.
	if ref.Name != "" && !c.URL.Query().Has("dryRun") {
		s.state[ref] = object
		s.wrote(c.Method, ref)
	}
	return object, nil
}

func (s server) update(c call) (any, error) {
	before, data := s.published[c.ref], c.body
	if c.Method == http.MethodPatch {
		merged, err := jsonpatch.MergePatch(before, c.body)
		if err != nil {
			return nil, err
		}
		data = merged
	}
	object := c.kind.decode(data)
	if object.GetResourceVersion() != s.state[c.ref].GetResourceVersion() {
		return nil, apierrors.NewConflict(c.kind.resource(), c.ref.Name, errors.New("the object has been modified"))
	}
	if !bytes.Equal(specOf(before), specOf(encode(object))) {
		object.SetGeneration(object.GetGeneration() + 1)
	}
	s.state[c.ref] = object
	s.wrote(c.Method, c.ref)
	if s.faults.LosesAnswerTo == c.ref {
		s.faults.LosesAnswerTo = snapshot.Ref{}
		return nil, syscall.ECONNRESET
	}
	return object, nil
}

func specOf(object []byte) []byte {
	var parts struct{ Spec json.RawMessage }
	_ = json.Unmarshal(object, &parts) // the server has encoded it
	return parts.Spec
}

func (s server) remove(c call) snapshot.Object {
	removed := s.state[c.ref]
	delete(s.state, c.ref)
	for ref := range s.state {
		if c.ref.Kind == "Namespace" && ref.Namespace == c.ref.Name {
			delete(s.state, ref)
		}
	}
	s.wrote(c.Method, c.ref)
	return removed
}

func (s server) wrote(method string, ref snapshot.Ref) {
	s.writes = append(s.writes, method+" "+ref.String())
	// A Lease is renewed all the time, and changes nothing else.
	if ref.Kind == "Lease" {
		s.publish(ref)
	} else {
		s.publishAll()
	}
}
