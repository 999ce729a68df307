package lookup

import (
	"slices"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// PlanOf gives the InstallPlan that a Subscription refers to, or nil.
func PlanOf(s *snapshot.Snapshot, subscription *olmv1alpha1.Subscription) *olmv1alpha1.InstallPlan {
	if ref := subscription.Status.InstallPlanRef; ref != nil {
		return snapshot.Get[*olmv1alpha1.InstallPlan](s, subscription.Namespace, ref.Name)
	}
	return nil
}

// Orphaned reports whether a CSV exists that no Subscription refers to and that takes no part in a hop.
func Orphaned(s *snapshot.Snapshot, namespace, name string) bool {
	csv := snapshot.Get[*olmv1alpha1.ClusterServiceVersion](s, namespace, name)
	if csv == nil || csv.Status.Phase == olmv1alpha1.CSVPhaseReplacing || csv.Status.Phase == olmv1alpha1.CSVPhaseDeleting {
		return false
	}
	return !slices.ContainsFunc(snapshot.In[*olmv1alpha1.ClusterServiceVersion](s, namespace),
		func(other *olmv1alpha1.ClusterServiceVersion) bool {
			return other.Spec.Replaces == name
		}) && !slices.ContainsFunc(snapshot.In[*olmv1alpha1.Subscription](s, namespace), func(subscription *olmv1alpha1.Subscription) bool {
		return subscription.Status.InstalledCSV == name || subscription.Status.CurrentCSV == name
	})
}
