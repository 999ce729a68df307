package workload

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/edit"
)

// own gives the scenario's manifests. They stay untyped, so that fields which are newer than our types are kept.
func (s *Set) own() []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	for _, manifest := range s.settings.Manifests {
		object := &unstructured.Unstructured{}
		if object.UnmarshalJSON(manifest) == nil { // the scenario has been validated
			objects = append(objects, object)
		}
	}
	return objects
}

func (s *Set) installManifests(ctx context.Context, editor *edit.Editor, progress func(string)) (refs []snapshot.Ref, err error) {
	for i, object := range s.own() {
		if err := s.installManifest(ctx, object, editor, progress); err != nil {
			err = fmt.Errorf("workloads.manifests[%d]: %w", i, err)
			if _, notServed := errors.AsType[*apicall.NotServed](err); notServed {
				return nil, usage.Mark(err)
			}
			return nil, err
		}
		refs = append(refs, snapshot.RefTo(object))
	}
	return refs, nil
}

func (s *Set) installManifest(ctx context.Context, object *unstructured.Unstructured, editor *edit.Editor, progress func(string)) error {
	if _, err := s.client.Mapping(ctx, 0, object.GroupVersionKind()); err != nil {
		return err
	}
	existing, err := s.Get(ctx, object.GetAPIVersion(), snapshot.RefTo(object))
	if err != nil {
		return fmt.Errorf("find out whether %s exists: %w", snapshot.RefTo(object), err)
	}
	if existing == nil || existing.GetLabels()[OwnerLabel] == s.Namespace {
		if _, err := s.create(ctx, []client.Object{object}, progress); err != nil {
			return err
		}
		return editor.AwaitServed(ctx, object)
	}
	object.SetNamespace(existing.GetNamespace())
	progress(fmt.Sprintf("%s exists, so its manifest is merged into it", snapshot.RefTo(object)))
	if err := editor.Apply(ctx, "workloads.manifests", object); err != nil {
		return fmt.Errorf("merge it into %s: %w", snapshot.RefTo(object), err)
	}
	return nil
}
