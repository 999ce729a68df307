package converge

import (
	"cmp"
	"fmt"
	"slices"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// PendingPlan is an InstallPlan that waits for approval, and that would install an operator or take it one version on.
// OLM makes one plan for a whole namespace, so it can do more than that.
type PendingPlan struct {
	*olmv1alpha1.InstallPlan
	// Version is the operator's own in the plan, or "" if that cannot be told.
	Version string
	// Dependencies are the packages that the plan installs because a bundle needs them.
	Dependencies []string
	// Also says what else the plan does that the target allows, like "upgrade spare from 1.0.0 to 1.1.0".
	Also []string
	// Unwanted says what else it does that the target does not allow. Such a plan must not be approved.
	Unwanted []string
}

// PendingPlan finds the plan for an operator's next version. OLM leaves earlier plans for the same version
// standing, so it gives the newest that does nothing unwanted, or else the newest.
func (t Target) PendingPlan(cluster *snapshot.Snapshot, operator OperatorTarget) (pending PendingPlan, found bool) {
	subscription, _ := cluster.Find(operator.Installation(cluster).Object).(*olmv1alpha1.Subscription)
	if subscription == nil || subscription.Status.CurrentCSV == subscription.Status.InstalledCSV {
		return pending, false
	}
	plans := slices.Clone(snapshot.In[*olmv1alpha1.InstallPlan](cluster, subscription.Namespace))
	slices.SortStableFunc(plans, func(a, b *olmv1alpha1.InstallPlan) int { return cmp.Compare(b.Spec.Generation, a.Spec.Generation) })
	for _, plan := range plans {
		// installPlanRef can still name an earlier plan, so the plan is found by its CSV.
		if !platform.AwaitsApproval(plan) || !slices.Contains(plan.Spec.ClusterServiceVersionNames, subscription.Status.CurrentCSV) {
			continue
		}
		reviewed := t.review(cluster, operator, subscription, plan)
		if len(reviewed.Unwanted) == 0 {
			return reviewed, true
		}
		if !found {
			pending, found = reviewed, true
		}
	}
	return pending, found
}

func (t Target) review(
	cluster *snapshot.Snapshot, operator OperatorTarget, own *olmv1alpha1.Subscription, plan *olmv1alpha1.InstallPlan,
) PendingPlan {
	pending := PendingPlan{InstallPlan: plan}
	for _, bundle := range platform.PlannedBundles(plan) {
		subscriber := subscriberOf(cluster, plan.Namespace, bundle)
		switch {
		case bundle.CSV == own.Status.CurrentCSV:
			pending.Version = bundle.Version
		case snapshot.Get[*olmv1alpha1.ClusterServiceVersion](cluster, plan.Namespace, bundle.CSV) != nil:
			// A later plan has installed it already.
		case subscriber == nil && bundle.Subscribes:
			pending.Dependencies = append(pending.Dependencies, bundle.Package)
			pending.Also = append(pending.Also, fmt.Sprintf("install the dependency %s at %s", bundle.Package, versionOrName(bundle)))
		case subscriber == nil:
			pending.Unwanted = append(pending.Unwanted, "install "+bundle.CSV+", to which nothing subscribes")
		default:
			move, allowed := t.reviewMove(cluster, operator, subscriber, bundle)
			if allowed {
				pending.Also = append(pending.Also, move)
			} else {
				pending.Unwanted = append(pending.Unwanted, move)
			}
		}
	}
	return pending
}

// reviewMove describes what a plan does to another Subscription's operator, and reports whether the target allows that.
func (t Target) reviewMove(
	cluster *snapshot.Snapshot, operator OperatorTarget, subscriber *olmv1alpha1.Subscription, bundle platform.PlannedBundle,
) (move string, allowed bool) {
	other := OperatorTarget{Namespace: subscriber.Namespace, Package: subscriber.Spec.Package}
	i := slices.IndexFunc(t.Operators, func(listed OperatorTarget) bool {
		return listed.Namespace == other.Namespace && listed.Package == other.Package
	})
	if subscriber.Status.InstalledCSV == "" {
		// The scenario's own operators are installed together.
		return fmt.Sprintf("install %s at %s", other.Package, versionOrName(bundle)), i >= 0 || operator.MayMove(cluster, subscriber)
	}
	from := other.Installation(cluster).Version
	move = fmt.Sprintf("upgrade %s from %s to %s", other.Package, cmp.Or(from, subscriber.Status.InstalledCSV), versionOrName(bundle))
	if i >= 0 {
		other.Version = t.Operators[i].nextStop(from)
	}
	if other.Overshoots(bundle.Version) {
		return move + ", past its target " + other.Version, false
	}
	return move, operator.MayMove(cluster, subscriber)
}

// MayMove reports whether another Subscription in the operator's namespace may be upgraded along with the operator.
// A dependency that was installed for it may, unless someone has since put that under manual approval.
func (o OperatorTarget) MayMove(cluster *snapshot.Snapshot, other *olmv1alpha1.Subscription) bool {
	if other.Spec == nil {
		return false
	}
	own, _ := cluster.Find(o.Installation(cluster).Object).(*olmv1alpha1.Subscription)
	dependency := own != nil && slices.Contains(platform.Dependencies(own), other.Spec.Package) && !platform.ManualApproval(other)
	return dependency || slices.Contains(o.AlsoUpgrade, other.Spec.Package)
}

// subscriberOf goes by the package too, since OLM makes a plan before it sets any currentCSV.
func subscriberOf(cluster *snapshot.Snapshot, namespace string, bundle platform.PlannedBundle) *olmv1alpha1.Subscription {
	for _, subscription := range snapshot.In[*olmv1alpha1.Subscription](cluster, namespace) {
		if subscription.Spec != nil && (subscription.Status.CurrentCSV == bundle.CSV || subscription.Spec.Package == bundle.Package) {
			return subscription
		}
	}
	return nil
}

func versionOrName(bundle platform.PlannedBundle) string { return cmp.Or(bundle.Version, bundle.CSV) }
