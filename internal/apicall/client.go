package apicall

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/openshift/api"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	olmv1 "github.com/operator-framework/api/pkg/operators/v1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/e2e-framework/klient"
)

// klient knows only the types in client-go's own scheme, which cannot be changed safely once it is in use.
func init() {
	utilruntime.Must(api.Install(scheme.Scheme))
	utilruntime.Must(mcfgv1.Install(scheme.Scheme))
	utilruntime.Must(hyperv1.AddToScheme(scheme.Scheme))
	utilruntime.Must(olmv1.AddToScheme(scheme.Scheme))
	utilruntime.Must(olmv1alpha1.AddToScheme(scheme.Scheme))
}

// Klient makes an e2e-framework client that knows OpenShift's, HyperShift's and OLM's types.
func Klient(config *rest.Config) (klient.Client, error) { return klient.New(config) }

// Client reads and writes objects of any kind. Its own methods retry, and those of Once do not.
type Client struct {
	Once client.Client

	config *rest.Config
}

// New makes a Client. It sends no request yet.
func New(config *rest.Config) (Client, error) {
	config = rest.CopyConfig(config)
	config.Timeout = AttemptLimit // the RESTMapper's discovery takes no context
	made, err := Klient(config)
	if err != nil {
		return Client{}, err
	}
	return Client{Once: made.Resources().GetControllerRuntimeClient(), config: config}, nil
}

// Serves reports whether the cluster has a kind in a version.
func (c Client) Serves(ctx context.Context, kind schema.GroupVersionKind) (served bool, err error) {
	err = Retry(ctx, func(context.Context) error {
		_, err := c.Once.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
		served = err == nil
		if meta.IsNoMatchError(err) {
			return nil
		}
		return err
	})
	return served, err
}

// place puts an object that needs a namespace, and has none, in the given one.
func (c Client) place(object client.Object, namespace string) error {
	namespaced, err := c.Once.IsObjectNamespaced(object)
	if namespaced {
		object.SetNamespace(cmp.Or(object.GetNamespace(), namespace))
	}
	return err
}

// Get fills in an object from its name, and reports whether it exists. Namespace is the default for one that needs it.
func (c Client) Get(ctx context.Context, object client.Object, namespace string) (exists bool, err error) {
	err = Retry(ctx, func(ctx context.Context) error {
		err := c.place(object, namespace)
		if err == nil {
			err = c.Once.Get(ctx, client.ObjectKeyFromObject(object), object)
		}
		exists = err == nil
		if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
			return nil
		}
		return err
	})
	return exists, err
}

// Create leaves an object that exists as it is. It waits out a new CRD that is not served yet, and
// a new operator's webhook that does not answer yet. Namespace is the default for an object that needs one.
func (c Client) Create(ctx context.Context, object client.Object, namespace string) error {
	return Retry(ctx, func(ctx context.Context) error {
		if err := c.place(object, namespace); err != nil {
			return err
		}
		return client.IgnoreAlreadyExists(c.Once.Create(ctx, object))
	})
}

// Patch sets one field of a named object with a JSON merge patch, and fills the object in with the result.
func (c Client) Patch(ctx context.Context, object client.Object, value any, path ...string) error {
	for i := len(path) - 1; i >= 0; i-- {
		value = map[string]any{path[i]: value}
	}
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return Retry(ctx, func(ctx context.Context) error {
		return c.Once.Patch(ctx, object, client.RawPatch(types.MergePatchType, body))
	})
}
