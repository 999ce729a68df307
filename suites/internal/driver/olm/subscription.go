package olm

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const (
	// Any change to a Subscription ends OLM's idling between two hops at once.
	nudgeAnnotation = "hopcheck.io/nudged"
	nudgeEvery      = 2 * time.Minute
)

// aimSubscription begins a hop, and gives the generation that a change of channel results in, or 0.
func (d *Driver) aimSubscription(
	ctx context.Context, cluster *snapshot.Snapshot, operator converge.OperatorTarget, subscription *olmv1alpha1.Subscription, channel string,
) (generation int64, err error) {
	// The approval comes first, since a plan keeps the one that it was made under.
	err = d.setApproval(ctx, cluster, operator, subscription)
	if err != nil || channel == "" {
		return 0, err
	}
	patched := subscription.DeepCopy()
	err = d.Client.Patch(ctx, patched, channel, "spec", "channel")
	return patched.Generation, err
}

// advance moves a Subscription one CSV on, once the present one and its operands have converged.
func (d *Driver) advance(
	ctx context.Context, cluster *snapshot.Snapshot, target converge.Target, operator converge.OperatorTarget, subscription *olmv1alpha1.Subscription,
) error {
	installed, status := operator.Installation(cluster), subscription.Status
	ready := installed.Running && operator.Compare(installed.Version) < 0 && len(operator.Unconverged(cluster)) == 0
	if status.InstalledCSV != "" && !ready {
		return nil
	}
	pending, offered := target.PendingPlan(cluster, operator)
	switch {
	case !offered && ready && status.CurrentCSV == status.InstalledCSV:
		return d.nudge(ctx, cluster, subscription)
	case !offered:
	case len(pending.Unwanted) > 0:
		d.sayOnce("not approving %s for %s: it would also %s", pending.Name, status.CurrentCSV, strings.Join(pending.Unwanted, ", and "))
	case operator.Overshoots(pending.Version):
		d.sayOnce("not approving %s for %s: the hop ends at %s", pending.Name, status.CurrentCSV, operator.Version)
	case !d.leavesOutNeighbour(cluster, target, pending):
		return d.approve(ctx, pending, subscription)
	}
	return nil
}

// leavesOutNeighbour reports a plan from before OLM had seen all the scenario's Subscriptions in its namespace.
// If that were approved, the plan for the others would hold this operator's next version too.
func (d *Driver) leavesOutNeighbour(cluster *snapshot.Snapshot, target converge.Target, pending converge.PendingPlan) bool {
	return slices.ContainsFunc(target.Operators, func(operator converge.OperatorTarget) bool {
		if operator.Extension || operator.Namespace != pending.Namespace {
			return false
		}
		subscription, _ := cluster.Find(operator.Installation(cluster).Object).(*olmv1alpha1.Subscription)
		if subscription == nil {
			return true
		}
		status := subscription.Status
		return status.InstalledCSV == "" && !slices.Contains(pending.Spec.ClusterServiceVersionNames, status.CurrentCSV)
	})
}

func (d *Driver) approve(ctx context.Context, pending converge.PendingPlan, subscription *olmv1alpha1.Subscription) error {
	// A plan that installs several operators comes up for each of them.
	plan := snapshot.RefTo(pending.InstallPlan)
	if d.approved[plan] {
		return nil
	}
	step := fmt.Sprintf("approve %s for %s", pending.Name, subscription.Status.CurrentCSV)
	if len(pending.Also) > 0 {
		step += ", which will also " + strings.Join(pending.Also, ", and ")
	}
	return d.takeOnce(step, 0, func() error {
		if err := d.noteDependencies(ctx, subscription, pending.Dependencies); err != nil {
			return err
		}
		err := d.Client.Patch(ctx, pending.DeepCopy(), true, "spec", "approved")
		d.approved[plan] = err == nil
		return err
	})
}

// noteDependencies writes on the cluster which operators came with this one, so that a resumed run knows them too.
func (d *Driver) noteDependencies(ctx context.Context, subscription *olmv1alpha1.Subscription, added []string) error {
	if len(added) == 0 {
		return nil
	}
	all := slices.Concat(platform.Dependencies(subscription), added)
	slices.Sort(all)
	return d.annotate(ctx, subscription, platform.DependenciesAnnotation, strings.Join(slices.Compact(all), ","))
}

func (d *Driver) nudge(ctx context.Context, cluster *snapshot.Snapshot, subscription *olmv1alpha1.Subscription) error {
	every := nudgeEvery
	if cluster.Simulated() {
		every = platform.Simulate(every)
	}
	return d.takeOnce("ask OLM what follows "+subscription.Status.InstalledCSV, every, func() error {
		return d.annotate(ctx, subscription, nudgeAnnotation, time.Now().Format(time.RFC3339Nano))
	})
}

func (d *Driver) annotate(ctx context.Context, subscription *olmv1alpha1.Subscription, key, value string) error {
	return d.Client.Patch(ctx, subscription.DeepCopy(), value, "metadata", "annotations", key)
}

// neighbours gives the other Subscriptions that OLM resolves together with a package's.
func neighbours(cluster *snapshot.Snapshot, namespace, pkg string) (others []*olmv1alpha1.Subscription) {
	for _, other := range snapshot.In[*olmv1alpha1.Subscription](cluster, namespace) {
		if other.Spec != nil && other.Spec.Package != pkg {
			others = append(others, other)
		}
	}
	return others
}

// heldBack gives the other packages in an operator's namespace that its plans may not move.
func heldBack(cluster *snapshot.Snapshot, operator converge.OperatorTarget) (packages []string) {
	for _, other := range neighbours(cluster, operator.Namespace, operator.Package) {
		if !operator.MayMove(cluster, other) {
			packages = append(packages, other.Spec.Package)
		}
	}
	return packages
}
