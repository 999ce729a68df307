// Package edit changes a cluster's objects for a scenario, and puts them back. Each change is in the
// run's memory before it is sent, so that no kill can hide one.
package edit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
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
	// patience is how long the API server may be away.
	patience time.Duration

	mutex   sync.Mutex
	changes []change
}

// New takes over the changes that an earlier process of the run has made.
func New(ctx context.Context, client apicall.Client, store *memory.Store, owner string, patience time.Duration) (*Editor, error) {
	e := &Editor{client: client, memory: store, owner: owner, patience: patience}
	_, err := store.Get(ctx, changesKey, &e.changes)
	return e, err
}

// finalError is one that no retry can change, though it does not come from the API server.
type finalError struct{ error }

func (e *Editor) retry(ctx context.Context, call func(context.Context) error) error {
	var final finalError
	err := apicall.RetryThroughOutage(ctx, e.patience, func(ctx context.Context) error {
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
		if err := write.note(ctx, deleted, original{Object: object.Object}); err != nil {
			return err
		}
	}
	return e.retry(ctx, func(ctx context.Context) error { return write.settle(e.remove(ctx, object)) })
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

// write is one change to one object, over all the attempts that it takes.
type write struct {
	*Editor
	change change
	patch  Patch
	// unsure is true once a request has got no clear answer, and so may have been carried out.
	unsure bool
	// sent is what the last request was to change.
	sent []field
}

func (e *Editor) newWrite(by string, object *unstructured.Unstructured, patch Patch) *write {
	return &write{Editor: e, patch: patch, change: change{By: by, APIVersion: object.GetAPIVersion(), Object: snapshot.RefTo(object)}}
}

func (w *write) create(ctx context.Context, object *unstructured.Unstructured) error {
	if !w.inOwnNamespace(object) {
		object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{OwnerLabel: w.owner}))
		if err := w.note(ctx, created, original{}); err != nil {
			return err
		}
	}
	err := w.settle(w.client.Once.Create(ctx, object, strict))
	if apierrors.IsAlreadyExists(err) {
		return errors.New("it was created by someone else at the same time") // the next attempt merges
	}
	return err
}

// update works the patch out here and sends the difference, so that it is known what to put back.
func (w *write) update(ctx context.Context, current *unstructured.Unstructured) error {
	// A JSON patch that adds to a list must not do so twice.
	if w.unsure && len(w.sent) > 0 && !slices.ContainsFunc(w.sent, func(f field) bool { return !f.isNew(current) }) {
		return nil
	}
	if w.unsure {
		// What that request may have changed keeps its own entry.
		w.change.ID, w.unsure = "", false
	}
	wanted, err := w.patch.on(current)
	if err != nil {
		return finalError{err}
	}
	w.sent = differences(nil, current.Object, wanted.Object)
	if len(w.sent) == 0 {
		return nil
	}
	noted := !w.isOurs(current)
	if noted {
		if err := w.note(ctx, changed, original{Fields: w.sent}); err != nil {
			return err
		}
	}
	if err := w.settle(w.send(ctx, current, wanted, strict)); err != nil || !noted {
		return err
	}
	// The API server fills in defaults, and those are no change by someone else.
	return w.note(ctx, changed, original{Fields: asStored(w.sent, wanted)})
}

// send fills wanted in with the result. It is refused if the object has changed since current was read.
func (e *Editor) send(ctx context.Context, current, wanted *unstructured.Unstructured, options ...client.PatchOption) error {
	return e.client.Once.Patch(ctx, wanted, client.MergeFromWithOptions(current, client.MergeFromWithOptimisticLock{}), options...)
}

// settle takes a request's error, and forgets a change that the API server has refused.
func (w *write) settle(err error) error {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case err == nil:
	case !answered || status.Status().Code >= 500:
		w.unsure = true
	case !w.unsure:
		w.drop(w.change.ID)
	}
	return err
}
