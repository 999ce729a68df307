package lookup

import (
	"slices"
	"strings"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// Owns reports whether an object has another among its owners.
func Owns(owner, object snapshot.Object) bool {
	ref := snapshot.RefTo(owner)
	inReach := ref.Namespace == "" || ref.Namespace == object.GetNamespace()
	return inReach && slices.ContainsFunc(object.GetOwnerReferences(), func(named metav1.OwnerReference) bool {
		return named.Kind == ref.Kind && named.Name == ref.Name
	})
}

// OperatorOf gives the ClusterServiceVersion that brings an object's kind, or nil.
func OperatorOf(s *snapshot.Snapshot, operand *unstructured.Unstructured) *olmv1alpha1.ClusterServiceVersion {
	kind := operand.GroupVersionKind()
	for _, csv := range snapshot.All[*olmv1alpha1.ClusterServiceVersion](s) {
		for _, owned := range csv.Spec.CustomResourceDefinitions.Owned {
			if owned.Kind == kind.Kind && strings.HasSuffix(owned.Name, "."+kind.Group) {
				return csv
			}
		}
	}
	return nil
}
