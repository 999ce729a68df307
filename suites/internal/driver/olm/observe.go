package olm

import (
	"slices"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// Begun reports whether something else has asked for an installed operator's upgrade between two snapshots.
// That is a change of its channel or of its version range, or the approval of a plan for another of its versions.
func Begun(before, now *snapshot.Snapshot, target converge.Target, pkg string) bool {
	i := indexOf(target, pkg)
	if i < 0 || before == nil {
		return false
	}
	installed := target.Operators[i].Installation(before)
	if installed.Version == "" {
		return false
	}
	switch earlier := before.Find(installed.Object).(type) {
	case *olmv1alpha1.Subscription:
		later, _ := now.Find(installed.Object).(*olmv1alpha1.Subscription)
		switchedChannel := later != nil && later.Spec != nil && later.Spec.Channel != earlier.Spec.Channel
		return switchedChannel || newlyApproved(before, now, earlier, installed.Version)
	case *platform.ClusterExtension:
		later, _ := now.Find(installed.Object).(*platform.ClusterExtension)
		return later != nil && later.Spec.Source.Catalog.Version != earlier.Spec.Source.Catalog.Version
	}
	return false
}

func newlyApproved(before, now *snapshot.Snapshot, subscription *olmv1alpha1.Subscription, installed string) bool {
	upgrades := func(bundle platform.PlannedBundle) bool {
		own := bundle.Package == subscription.Spec.Package || bundle.CSV == subscription.Status.CurrentCSV
		return own && bundle.Version != installed
	}
	return slices.ContainsFunc(snapshot.In[*olmv1alpha1.InstallPlan](now, subscription.Namespace),
		func(plan *olmv1alpha1.InstallPlan) bool {
			earlier := snapshot.Get[*olmv1alpha1.InstallPlan](before, plan.Namespace, plan.Name)
			return plan.Spec.Approved && (earlier == nil || !earlier.Spec.Approved) &&
				slices.ContainsFunc(platform.PlannedBundles(plan), upgrades)
		})
}
