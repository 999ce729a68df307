package steps

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/apicall"
)

// selection is a step's objects on this cluster. Its Namespace has its default.
type selection struct {
	scenario.Objects
	api dynamic.ResourceInterface
}

func kindOf(objects scenario.Objects) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(objects.APIVersion, objects.Kind)
}

func (r *Runner) mapping(ctx context.Context, kind schema.GroupVersionKind) (*meta.RESTMapping, error) {
	return r.Client.Mapping(ctx, r.Timings.Stall, kind)
}

// namespaceFor gives "" for a kind that has no namespaces, whatever the step says.
func (r *Runner) namespaceFor(mapping *meta.RESTMapping, given string) string {
	switch {
	case mapping.Scope.Name() == meta.RESTScopeNameRoot:
		return ""
	case given == "":
		return r.Namespace()
	}
	return given
}

func (r *Runner) selectionOf(ctx context.Context, objects scenario.Objects) (selection, error) {
	mapping, err := r.mapping(ctx, kindOf(objects))
	if err != nil {
		return selection{Objects: objects}, err
	}
	if !objects.AllNamespaces {
		objects.Namespace = r.namespaceFor(mapping, objects.Namespace)
	}
	client, err := dynamic.NewForConfig(r.Config)
	if err != nil {
		return selection{}, err
	}
	return selection{Objects: objects, api: client.Resource(mapping.Resource).Namespace(objects.Namespace)}, nil
}

// ref names the one object, or else the selector in place of a name.
func (s selection) ref() snapshot.Ref {
	ref := snapshot.Ref{Kind: s.Kind, Namespace: s.Namespace, Name: s.Name}
	if s.Selector != nil {
		ref.Name = cmp.Or(string(*s.Selector), "*")
	}
	return ref
}

// none gives the failure of a selection that is empty, or nil if the step allows that.
func (s selection) none() *failure {
	switch {
	case s.AllowNone:
		return nil
	case s.Selector == nil:
		return failf(s.ref(), "does not exist")
	}
	return failf(s.ref(), "the selector matches no %s; if that is no fault, set allowNone", s.Kind)
}

func (s selection) listOptions() metav1.ListOptions {
	if s.Selector == nil {
		return metav1.SingleObject(metav1.ObjectMeta{Name: s.Name})
	}
	return metav1.ListOptions{LabelSelector: string(*s.Selector)}
}

// list gives the objects in the order of their names, and the resource version to watch from.
func (s selection) list(ctx context.Context) (objects []*unstructured.Unstructured, resourceVersion string, err error) {
	listed, err := s.api.List(ctx, s.listOptions())
	if err != nil {
		return nil, "", err
	}
	for i := range listed.Items {
		objects = append(objects, &listed.Items[i])
	}
	sortByName(objects)
	return objects, listed.GetResourceVersion(), nil
}

func nameOf(object *unstructured.Unstructured) string { return snapshot.RefTo(object).String() }

func sortByName(objects []*unstructured.Unstructured) {
	slices.SortFunc(objects, func(a, b *unstructured.Unstructured) int { return cmp.Compare(nameOf(a), nameOf(b)) })
}

// read gives the objects as the API server has them now. A kind that the hop has removed has none.
func (r *Runner) read(ctx context.Context, s selection) (objects []*unstructured.Unstructured, err error) {
	err = apicall.RetryThroughOutage(ctx, r.Timings.Stall, func(ctx context.Context) (err error) {
		if s.Selector != nil {
			objects, _, err = s.list(ctx)
			return err
		}
		// A role may allow getting an object, and not listing its kind.
		object, err := s.api.Get(ctx, s.Name, metav1.GetOptions{})
		objects = []*unstructured.Unstructured{object}
		return err
	})
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("read %s: %w", s.ref(), err)
	}
	for _, object := range objects {
		object.SetManagedFields(nil)
	}
	return objects, nil
}
