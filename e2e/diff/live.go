package diff

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/redact"
)

const (
	requestsAtOnce = 6
	// pageSize is small because one CRD can be a megabyte.
	pageSize      = 100
	problemLength = 200
)

// liveReader reads one live cluster.
type liveReader struct {
	cluster   *Cluster
	discovery rest.Interface
	objects   dynamic.Interface
}

// ReadLive lists a cluster once, and changes nothing. A kind that cannot be read is no error: Compare tells of it.
func ReadLive(ctx context.Context, config *rest.Config) (*Cluster, error) {
	config = rest.CopyConfig(config)
	// The number of requests in flight limits the load. The usual rate would make a hundred small lists take seconds.
	config.QPS = -1
	config.Timeout = apicall.AttemptLimit
	groups, groupsErr := discovery.NewDiscoveryClientForConfig(config)
	objects, objectsErr := dynamic.NewForConfig(config)
	if err := errors.Join(groupsErr, objectsErr); err != nil {
		return nil, err
	}
	r := liveReader{cluster: newCluster(redact.Address(config.Host)), discovery: groups.RESTClient(), objects: objects}
	r.cluster.read = time.Now().UTC()
	r.checkReady(ctx)
	var served metav1.APIGroupList
	if err := r.discovery.Get().AbsPath("/apis").Do(ctx).Into(&served); err != nil {
		return nil, fmt.Errorf("list the API groups of %s: %w", r.cluster.source, err)
	}
	core := metav1.APIGroup{Versions: []metav1.GroupVersionForDiscovery{{GroupVersion: "v1", Version: "v1"}}}
	var finders, listers errgroup.Group
	finders.SetLimit(requestsAtOnce / 2)
	listers.SetLimit(requestsAtOnce)
	for _, group := range append(served.Groups, core) {
		if comparedInFull(group.Name) || namedKinds(group.Name) != nil {
			finders.Go(func() error { return r.readGroup(ctx, group, &listers) })
		}
	}
	if err := errors.Join(finders.Wait(), listers.Wait()); err != nil {
		return nil, err
	}
	return r.cluster, nil
}

// checkReady keeps an API server that is starting from passing for a cluster without the kinds that it does not serve yet.
func (r liveReader) checkReady(ctx context.Context) {
	err := r.discovery.Get().AbsPath("/readyz").Do(ctx).Error()
	r.cluster.exhaustive = !apierrors.IsInternalError(err)
	if !r.cluster.exhaustive {
		r.cluster.addGap(gap{What: "which kinds are served", Problem: "the API server is not ready"})
	}
}

// readGroup lists each kind in the first version that has it. The API server gives the preferred version first.
func (r liveReader) readGroup(ctx context.Context, group metav1.APIGroup, listers *errgroup.Group) error {
	found := sets.New[string]()
	for _, version := range group.Versions {
		root := "/apis"
		if group.Name == "" {
			root = "/api"
		}
		var served metav1.APIResourceList
		if err := r.discovery.Get().AbsPath(path.Join(root, version.GroupVersion)).Do(ctx).Into(&served); err != nil {
			r.cluster.addGap(gap{Group: group.Name, What: version.GroupVersion, Problem: problemOf(err)})
		}
		for _, resource := range served.APIResources {
			kind := schema.GroupVersionKind{Group: group.Name, Version: version.Version, Kind: resource.Kind}
			if strings.Contains(resource.Name, "/") || found.Has(kind.Kind) || areaOf(kind.GroupKind()) == "" {
				continue
			}
			found.Insert(kind.Kind)
			listers.Go(func() error {
				r.readKind(ctx, kind, kind.GroupVersion().WithResource(resource.Name))
				return ctx.Err()
			})
		}
	}
	return ctx.Err()
}

func (r liveReader) readKind(ctx context.Context, kind schema.GroupVersionKind, resource schema.GroupVersionResource) {
	// A CRD may have been deleted since discovery.
	if err := r.list(ctx, kind, resource); err != nil && !apierrors.IsNotFound(err) {
		r.cluster.addGap(gap{Group: kind.Group, Kind: kind.Kind, What: resource.GroupResource().String(), Problem: problemOf(err)})
	}
}

func (r liveReader) list(ctx context.Context, kind schema.GroupVersionKind, resource schema.GroupVersionResource) error {
	options := metav1.ListOptions{Limit: pageSize}
	if kind.Kind == olmv1alpha1.ClusterServiceVersionKind {
		options.LabelSelector = "!" + olmv1alpha1.CopiedLabelKey
	}
	for {
		page, err := r.objects.Resource(resource).List(ctx, options)
		if err != nil {
			return err
		}
		for _, object := range page.Items {
			object.SetGroupVersionKind(kind)
			if err := r.cluster.add(&object); err != nil {
				return err
			}
		}
		options.Continue = page.GetContinue()
		if options.Continue == "" {
			return nil
		}
	}
}

// problemOf gives all refusals the same words, so that they make one note.
func problemOf(err error) string {
	if apierrors.IsForbidden(err) {
		return "forbidden"
	}
	return redact.Line(err.Error(), problemLength)
}
