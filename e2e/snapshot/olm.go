package snapshot

import (
	"slices"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
)

// PlanOf gives the InstallPlan that a Subscription refers to, or nil.
func (s *Snapshot) PlanOf(subscription *olmv1alpha1.Subscription) *olmv1alpha1.InstallPlan {
	if ref := subscription.Status.InstallPlanRef; ref != nil {
		return Get[*olmv1alpha1.InstallPlan](s, subscription.Namespace, ref.Name)
	}
	return nil
}

// Orphaned reports whether a CSV exists that no Subscription refers to and that takes no part in a hop.
func (s *Snapshot) Orphaned(namespace, name string) bool {
	csv := Get[*olmv1alpha1.ClusterServiceVersion](s, namespace, name)
	if csv == nil || csv.Status.Phase == olmv1alpha1.CSVPhaseReplacing || csv.Status.Phase == olmv1alpha1.CSVPhaseDeleting {
		return false
	}
	return !slices.ContainsFunc(In[*olmv1alpha1.ClusterServiceVersion](s, namespace), func(other *olmv1alpha1.ClusterServiceVersion) bool {
		return other.Spec.Replaces == name
	}) && !slices.ContainsFunc(In[*olmv1alpha1.Subscription](s, namespace), func(subscription *olmv1alpha1.Subscription) bool {
		return subscription.Status.InstalledCSV == name || subscription.Status.CurrentCSV == name
	})
}
