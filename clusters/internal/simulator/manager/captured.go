package manager

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// AtRelease marks a twin's workload as being of a release, and leaves any other object as it is.
func AtRelease(object *unstructured.Unstructured, version string) *unstructured.Unstructured {
	if object.GroupVersionKind().Group == "apps" {
		_ = unstructured.SetNestedField(object.Object, version, "spec", "template",
			"metadata", "annotations", releaseAnnotation) // it came from a typed object
	}
	return object
}

// restart rolls a twin's workload to a release, and reports whether it has rolled out.
func (s *Manager) restart(ctx context.Context, ref snapshot.Ref, version string) (bool, error) {
	rollout, exists := platform.RolloutOf(s.Cluster.Find(ref))
	if !exists || rollout.Template.Annotations[releaseAnnotation] == version {
		return !exists || rollout.Done(), nil
	}
	workload := &metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: ref.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name},
	}
	return false, s.Client.Patch(ctx, workload, client.RawPatch(types.MergePatchType,
		fmt.Appendf(nil, `{"spec":{"template":{"metadata":{"annotations":{%q:%q}}}}}`, releaseAnnotation, version)))
}

// Overlay merges a manifest into its object, or creates that. Where the two do not mix, such as a
// PDB's minAvailable and maxUnavailable, the manifest replaces the object.
func (s *Manager) Overlay(ctx context.Context, manifest *unstructured.Unstructured) error {
	object := manifest.DeepCopy()
	object.SetResourceVersion("")
	object.SetUID("")
	object.SetManagedFields(nil)
	unstructured.RemoveNestedField(object.Object, "metadata", "creationTimestamp")
	if mapping, err := s.Client.RESTMapper().RESTMapping(object.GroupVersionKind().GroupKind()); err == nil {
		object.SetGroupVersionKind(mapping.GroupVersionKind)
	}
	namespaced, _ := s.Client.IsObjectNamespaced(object)
	if namespaced && object.GetNamespace() == "" { // the patch reports an unknown kind
		object.SetNamespace(metav1.NamespaceDefault)
	}
	err := s.Client.Patch(ctx, object.DeepCopy(), client.Merge)
	if existing := object.DeepCopy(); apierrors.IsInvalid(err) && s.Client.Get(ctx, client.ObjectKeyFromObject(object), existing) == nil {
		object.SetResourceVersion(existing.GetResourceVersion())
		err = s.Client.Update(ctx, object)
	} else if apierrors.IsNotFound(err) {
		err = s.Client.Create(ctx, object)
	}
	if err != nil {
		return fmt.Errorf("apply %s: %w", snapshot.RefTo(object), err)
	}
	return nil
}
