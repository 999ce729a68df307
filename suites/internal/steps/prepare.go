package steps

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/expression"
	"github.com/hopcheck/hopcheck/internal/mask"
	"github.com/hopcheck/hopcheck/suites/internal/edit"
)

const oldSelfKey = "oldSelf"

// Prepare comes just before a hop is requested. It remembers each oldSelf, and finds a kind that the
// cluster does not serve before the hop's hours have been spent.
func (r *Runner) Prepare(ctx context.Context, test scenario.Test) {
	var coming []schema.GroupVersionKind
	for _, s := range slices.Concat(numbered(During, test.During), numbered(After, test.After)) {
		coming = append(coming, s.kindsAwaited()...)
		err := r.checkKinds(ctx, s, coming)
		if err == nil {
			err = r.saveOldSelf(ctx, s)
		}
		if err != nil {
			r.reportIn(Before, s, err)
			return
		}
	}
}

// assertion gives what the step asserts, or nil.
func (s step) assertion() *scenario.Assert {
	switch {
	case s.Wait != nil:
		return &s.Wait.Assert
	case s.Always != nil:
		return s.Always
	}
	return s.Assert
}

// objects gives those that the step names, or nil.
func (s step) objects() *scenario.Objects {
	switch {
	case s.assertion() != nil:
		return &s.assertion().Objects
	case s.Patch != nil:
		return &s.Patch.Objects
	case s.Delete != nil:
		return &s.Delete.Objects
	}
	return nil
}

// manifests leaves it to the step itself to report a file that cannot be read.
func (s step) manifests() []*unstructured.Unstructured {
	if s.Apply == nil {
		return nil
	}
	objects, _ := manifestsOf(*s.Apply)
	return objects
}

// kindsAwaited gives the kinds that need not be served yet: those that the step defines, or waits for.
func (s step) kindsAwaited() (kinds []schema.GroupVersionKind) {
	if s.Wait != nil && !s.Wait.Absent && s.followsRequest() {
		kinds = append(kinds, kindOf(s.Wait.Objects))
	}
	for _, object := range s.manifests() {
		kinds = append(kinds, edit.KindsDefinedBy(object)...)
	}
	return kinds
}

func (r *Runner) checkKinds(ctx context.Context, s step, coming []schema.GroupVersionKind) error {
	var used []schema.GroupVersionKind
	if objects := s.objects(); objects != nil {
		used = append(used, kindOf(*objects))
	}
	for _, object := range s.manifests() {
		used = append(used, object.GroupVersionKind())
	}
	for _, kind := range used {
		if slices.Contains(coming, kind) {
			continue
		}
		if _, err := r.mapping(ctx, kind); err != nil {
			return err
		}
	}
	return nil
}

// saveOldSelf keeps only the fields that the step reads of oldSelf.
func (r *Runner) saveOldSelf(ctx context.Context, s step) error {
	given := s.assertion()
	if given == nil || given.Absent {
		return nil
	}
	assertion, err := expression.CompileAssertion(given.Expression)
	if err != nil || !assertion.ReadsOldSelf() {
		return err
	}
	_, objects, err := r.choose(ctx, given.Objects, 0)
	if err != nil {
		return err
	}
	identity := []expression.Path{{"apiVersion"}, {"kind"}, {"metadata", "namespace"}, {"metadata", "name"}}
	kept := []map[string]any{}
	for _, object := range objects {
		expression.Prune(object.Object, slices.Concat(identity, assertion.OldReads))
		kept = append(kept, object.Object)
	}
	if slices.ContainsFunc(kept, mask.MayHoldSecret) {
		return r.Memory.PutPrivate(ctx, r.key(s, oldSelfKey), kept)
	}
	return r.Memory.Put(r.key(s, oldSelfKey), kept)
}

func (r *Runner) loadOldSelf(ctx context.Context, s step) (objects []*unstructured.Unstructured, err error) {
	var kept []map[string]any
	known, err := r.Memory.Get(ctx, r.key(s, oldSelfKey), &kept)
	if err != nil {
		return nil, fmt.Errorf("recall oldSelf: %w", err)
	}
	if !known {
		return nil, missed("the run does not have oldSelf from before the hop")
	}
	for _, fields := range kept {
		objects = append(objects, &unstructured.Unstructured{Object: fields})
	}
	return objects, nil
}
