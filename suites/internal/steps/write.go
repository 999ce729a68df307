package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/manifest"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/edit"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

func manifestsOf(apply scenario.Apply) (objects []*unstructured.Unstructured, err error) {
	if apply.File != "" {
		return manifest.Read(apply.File)
	}
	for _, data := range apply.Manifests {
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(data); err != nil {
			return nil, errors.New("a manifest is not a Kubernetes object") // the decoder's error quotes it
		}
		objects = append(objects, object)
	}
	return objects, nil
}

func (r *Runner) apply(ctx context.Context, apply scenario.Apply) error {
	objects, err := manifestsOf(apply)
	if err != nil {
		return err
	}
	for _, object := range objects {
		mapping, err := r.mapping(ctx, object.GroupVersionKind())
		if err != nil {
			return err
		}
		object.SetNamespace(r.namespaceFor(mapping, object.GetNamespace()))
		if err := r.write(ctx, "apply", object, func() error { return r.Editor.Apply(ctx, Label(r.Test), object) }); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) patch(ctx context.Context, given scenario.Patch) error {
	patch := edit.MergePatch(given.Merge)
	if given.Strategic != nil {
		patch = edit.StrategicPatch(given.Strategic)
	} else if given.JSON != nil {
		patch = edit.JSONPatch(given.JSON)
	}
	_, objects, err := r.choose(ctx, given.Objects, given.Limit)
	if err != nil {
		return err
	}
	for _, object := range objects {
		if err := r.write(ctx, "patch", object, func() error { return r.Editor.Patch(ctx, Label(r.Test), object, patch) }); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) delete(ctx context.Context, given scenario.Delete) error {
	chosen, objects, err := r.choose(ctx, given.Objects, given.Limit)
	if err != nil {
		return err
	}
	for _, object := range objects {
		if err := r.write(ctx, "delete", object, func() error { return r.Editor.Delete(ctx, Label(r.Test), object) }); err != nil {
			return err
		}
	}
	limit := cmp.Or(given.Timeout, r.Timings.Accept)
	defer wait.Announce(r.Progress, limit, chosen.ref().String()+" to go")()
	return r.poll(ctx, limit, func(ctx context.Context) error {
		left, err := r.read(ctx, chosen)
		for _, object := range left {
			if slices.ContainsFunc(objects, func(deleted *unstructured.Unstructured) bool { return deleted.GetUID() == object.GetUID() }) {
				return failf(snapshot.RefTo(object), "is still there after it was deleted; its finalizers are %v", object.GetFinalizers())
			}
		}
		return err
	})
}

// choose gives the objects that a step is to change: the first by name, if it has a limit.
func (r *Runner) choose(ctx context.Context, given scenario.Objects, limit int) (selection, []*unstructured.Unstructured, error) {
	chosen, err := r.selectionOf(ctx, given)
	if err != nil {
		return chosen, nil, err
	}
	objects, err := r.read(ctx, chosen)
	if err != nil {
		return chosen, nil, err
	}
	if none := chosen.none(); len(objects) == 0 && none != nil {
		return chosen, nil, none
	}
	return chosen, objects[:min(cmp.Or(limit, len(objects)), len(objects))], nil
}

// write sends a change. If the API server refuses it the test fails, since that is how a release that has broken a kind shows.
func (r *Runner) write(ctx context.Context, verb string, object *unstructured.Unstructured, send func() error) error {
	ref := snapshot.RefTo(object)
	r.Progress(fmt.Sprintf("%s: %s %s", Label(r.Test), verb, ref))
	defer wait.Announce(r.Progress, r.Timings.Stall, "the API server to accept "+ref.String())()
	switch err := send(); {
	case err == nil:
		return nil
	case ctx.Err() != nil, apicall.IsOutage(err), apierrors.IsUnauthorized(err):
		return fmt.Errorf("%s %s: %w", verb, ref, err)
	case apierrors.IsBadRequest(err):
		// This is the answer to a field that the kind does not have.
		return usage.Errorf("%s %s: %w", verb, ref, err)
	default:
		return failf(ref, "the %s was refused: %v", verb, err)
	}
}
