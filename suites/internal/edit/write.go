package edit

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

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
		if err := w.record(ctx, created, original{}); err != nil {
			return err
		}
	}
	err := w.noteAnswer(w.client.Once.Create(ctx, object, strict))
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
		if err := w.record(ctx, changed, original{Fields: w.sent}); err != nil {
			return err
		}
	}
	if err := w.noteAnswer(w.send(ctx, current, wanted, strict)); err != nil || !noted {
		return err
	}
	// The API server fills in defaults, and those are no change by someone else.
	return w.record(ctx, changed, original{Fields: asStored(w.sent, wanted)})
}

// send fills wanted in with the result. It is refused if the object has changed since current was read.
func (e *Editor) send(ctx context.Context, current, wanted *unstructured.Unstructured, options ...client.PatchOption) error {
	return e.client.Once.Patch(ctx, wanted, client.MergeFromWithOptions(current, client.MergeFromWithOptimisticLock{}), options...)
}

// noteAnswer takes a request's error, and forgets a change that the API server has refused.
func (w *write) noteAnswer(err error) error {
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
