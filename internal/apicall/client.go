package apicall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// ErrNotServed marks a kind that the cluster lacks.
var ErrNotServed = errors.New("the cluster does not serve")

// Client writes objects of any kind.
type Client struct {
	dynamic.Interface
	discovery discovery.DiscoveryInterface
}

// New makes a Client.
func New(config *rest.Config) (Client, error) {
	client, dynamicErr := dynamic.NewForConfig(config)
	served, err := discovery.NewDiscoveryClientForConfig(config)
	return Client{Interface: client, discovery: served}, errors.Join(dynamicErr, err)
}

// For finds where an object is served. It puts one that needs a namespace and has none in the given one.
func (c Client) For(object *unstructured.Unstructured, namespace string) (dynamic.ResourceInterface, error) {
	kind := object.GroupVersionKind()
	served, err := c.discovery.ServerResourcesForGroupVersion(object.GetAPIVersion())
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	i := -1
	if err == nil {
		i = slices.IndexFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Kind == kind.Kind && !strings.Contains(r.Name, "/") })
	}
	if i < 0 {
		return nil, fmt.Errorf("%w %s of %s", ErrNotServed, kind.Kind, object.GetAPIVersion())
	}
	if served.APIResources[i].Namespaced {
		object.SetNamespace(cmp.Or(object.GetNamespace(), namespace))
	}
	return c.Resource(kind.GroupVersion().WithResource(served.APIResources[i].Name)).Namespace(object.GetNamespace()), nil
}

// Create leaves an object that exists as it is. It waits out a new CRD that is not served yet, and
// a new operator's webhook that does not answer yet.
func (c Client) Create(ctx context.Context, object *unstructured.Unstructured, namespace string) error {
	return Retry(ctx, func(ctx context.Context) error {
		resource, err := c.For(object, namespace)
		if err == nil {
			_, err = resource.Create(ctx, object, metav1.CreateOptions{})
		}
		if apierrors.IsAlreadyExists(err) {
			return nil
		}
		return err
	})
}
