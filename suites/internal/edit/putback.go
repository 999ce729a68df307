package edit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// PutBack undoes the changes of those for whom wanted is true, newest first. It does not wait for
// the cluster to act on that. What it cannot undo stays Outstanding, with the reason.
func (e *Editor) PutBack(ctx context.Context, wanted func(by string) bool, progress func(step string)) {
	for _, c := range slices.Backward(e.list()) {
		if !wanted(c.By) {
			continue
		}
		err := e.retry(ctx, func(ctx context.Context) error { return e.putBack(ctx, c) })
		if err == nil {
			progress(fmt.Sprintf("put back %s, which %s had %s", c.Object, c.By, c.Action))
			e.drop(c.ID)
			continue
		}
		c.Obstacle = err.Error()
		if _, said := errors.AsType[obstacle](err); !said {
			c.Obstacle = "it could not be put back: " + c.Obstacle
		}
		_ = e.saveChange(c) // the result's notes get it even if the file does not
	}
}

// obstacle is a reason to leave a change, or a part of it.
type obstacle string

func (o obstacle) Error() string { return string(o) }

func leave(format string, args ...any) error {
	return finalError{obstacle(fmt.Sprintf(format, args...))}
}

func (e *Editor) putBack(ctx context.Context, c change) error {
	current, err := e.read(ctx, c.APIVersion, c.Object)
	if err != nil {
		return err
	}
	if c.Action == created {
		return e.removeCreated(ctx, current)
	}
	var was original
	known, err := e.memory.Get(ctx, c.ID, &was)
	switch {
	case err != nil:
		return err
	case !known:
		return leave("what it was before is no longer known")
	case c.Action == deleted:
		return e.createAgain(ctx, current, &unstructured.Unstructured{Object: was.Object})
	case current == nil:
		return nil
	}
	return e.restore(ctx, current, was.Fields)
}

func (e *Editor) removeCreated(ctx context.Context, current *unstructured.Unstructured) error {
	switch {
	case current == nil:
		return nil
	case !e.isOurs(current):
		return leave("it has lost hopcheck's label, so someone else has taken it over")
	case current.GetKind() == "MachineConfigPool":
		// Its rendered configs would go with it, and a node that is still on one of them would degrade.
		return leave("delete it once its nodes are back on their own pool's config")
	}
	return e.remove(ctx, current)
}

func (e *Editor) createAgain(ctx context.Context, current, was *unstructured.Unstructured) error {
	// Each of these stands for more than its manifest.
	beyondCopying := []string{"Namespace", "Node", "Pod", "PersistentVolume", "PersistentVolumeClaim", "CustomResourceDefinition"}
	switch {
	case current != nil && current.GetDeletionTimestamp() == nil && current.GetUID() == was.GetUID():
		return nil
	case current != nil && current.GetDeletionTimestamp() == nil:
		return leave("something else has created it again, and that one is kept")
	case current != nil || slices.Contains(beyondCopying, was.GetKind()):
		return leave("it has not been created again")
	}
	if err := e.client.Once.Create(ctx, clean(was)); err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	return leave("it has been created again from a copy, without its status and the objects that it owned")
}

// restore leaves a field that has changed again since. The old value of a list could otherwise bring back an old release's image.
func (e *Editor) restore(ctx context.Context, current *unstructured.Unstructured, fields []field) error {
	wanted := current.DeepCopy()
	var overtaken []string
	restored := false
	for _, f := range fields {
		switch {
		case f.isOld(current):
		case !f.isNew(current) || f.set(wanted, f.Old) != nil:
			overtaken = append(overtaken, f.String())
		default:
			restored = true
		}
	}
	if restored {
		if err := e.send(ctx, current, wanted); err != nil {
			return err
		}
	}
	if len(overtaken) > 0 {
		return leave("something else has changed %s since, so that is left as it is", strings.Join(overtaken, ", "))
	}
	return nil
}
