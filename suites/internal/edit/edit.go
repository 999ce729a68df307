// Package edit changes a cluster's objects for a scenario, and puts them back. Each change is in the
// run's memory before it is sent, so that no kill can hide one.
package edit

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/suites/internal/memory"
)

// OwnerLabel marks what a run made. Nothing without it is removed.
const OwnerLabel = "hopcheck.io/workloads"

// A mistyped field would otherwise be dropped in silence, and the upgrade be blamed for losing it.
const strict = client.FieldValidation(metav1.FieldValidationStrict)

// Editor is safe for concurrent use.
type Editor struct {
	client apicall.Client
	memory *memory.Store
	// owner is the value of the OwnerLabel, and begins the names of the namespaces that go when the run ends.
	owner string
	// outageLimit is how long the API server may be away.
	outageLimit time.Duration

	mutex   sync.Mutex
	changes []change
}

// New takes over the changes that an earlier process of the run has made.
func New(ctx context.Context, client apicall.Client, store *memory.Store, owner string, outageLimit time.Duration) (*Editor, error) {
	e := &Editor{client: client, memory: store, owner: owner, outageLimit: outageLimit}
	_, err := store.Get(ctx, changesKey, &e.changes)
	return e, err
}

// finalError is one that no retry can change, though it does not come from the API server.
type finalError struct{ error }

func (e *Editor) retry(ctx context.Context, call func(context.Context) error) error {
	var final finalError
	err := apicall.RetryThroughOutage(ctx, e.outageLimit, func(ctx context.Context) error {
		err := call(ctx)
		if errors.As(err, &final) {
			return nil
		}
		return err
	})
	return errors.Join(err, final.error)
}

// read gives an object as it is now, or nil.
func (e *Editor) read(ctx context.Context, apiVersion string, ref snapshot.Ref) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(schema.FromAPIVersionAndKind(apiVersion, ref.Kind))
	if err := e.client.Once.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, object); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	object.SetManagedFields(nil)
	return object, nil
}

// isOurs reports an object that goes when the run ends, and so need not be put back.
func (e *Editor) isOurs(object *unstructured.Unstructured) bool {
	return object.GetLabels()[OwnerLabel] == e.owner || e.inOwnNamespace(object)
}

func (e *Editor) inOwnNamespace(object *unstructured.Unstructured) bool {
	return strings.HasPrefix(object.GetNamespace(), e.owner+"-")
}

// Apply creates an object, or merges it into the one that exists, as `oc apply` does. By names who asks for it.
// The manifest must have its namespace, if its kind has namespaces.
func (e *Editor) Apply(ctx context.Context, by string, manifest *unstructured.Unstructured) error {
	manifest = clean(manifest)
	write := e.newWrite(by, manifest, mergeManifest(manifest))
	err := e.retry(ctx, func(ctx context.Context) error {
		current, err := e.read(ctx, manifest.GetAPIVersion(), snapshot.RefTo(manifest))
		switch {
		case err != nil:
			return err
		case current == nil:
			return write.create(ctx, manifest.DeepCopy())
		case current.GetDeletionTimestamp() != nil:
			// The run before this one does not wait for what it removes.
			return errors.New("an earlier object of that name is still being deleted")
		}
		return write.update(ctx, current)
	})
	if err != nil {
		return err
	}
	return e.AwaitServed(ctx, manifest)
}

// Patch changes an object that exists.
func (e *Editor) Patch(ctx context.Context, by string, object *unstructured.Unstructured, patch Patch) error {
	write := e.newWrite(by, object, patch)
	return e.retry(ctx, func(ctx context.Context) error {
		current, err := e.read(ctx, object.GetAPIVersion(), snapshot.RefTo(object))
		switch {
		case err != nil:
			return err
		case current == nil:
			return finalError{errors.New("it is gone")}
		}
		return write.update(ctx, current)
	})
}

// Delete deletes an object, and not one that has taken its name since it was read.
func (e *Editor) Delete(ctx context.Context, by string, object *unstructured.Unstructured) error {
	write := e.newWrite(by, object, nil)
	// A controller makes its objects again by itself.
	if !e.isOurs(object) && metav1.GetControllerOf(object) == nil {
		if err := write.record(ctx, deleted, original{Object: object.Object}); err != nil {
			return err
		}
	}
	return e.retry(ctx, func(ctx context.Context) error { return write.noteAnswer(e.remove(ctx, object)) })
}

func (e *Editor) remove(ctx context.Context, object *unstructured.Unstructured) error {
	same := client.Preconditions{UID: new(object.GetUID())}
	err := e.client.Once.Delete(ctx, object, same, client.PropagationPolicy(metav1.DeletePropagationBackground))
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}

// AwaitServed returns at once unless the object is a CRD. Its kind can then be used when this returns.
func (e *Editor) AwaitServed(ctx context.Context, object *unstructured.Unstructured) error {
	for _, kind := range KindsDefinedBy(object) {
		err := e.retry(ctx, func(context.Context) error {
			_, err := e.client.Once.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
			return err
		})
		if err != nil {
			return fmt.Errorf("wait for its kind to be served: %w", err)
		}
	}
	return nil
}
