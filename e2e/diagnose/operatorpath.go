package diagnose

import (
	"cmp"
	"strings"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// askedOf gives the target's operator that a Subscription is for.
func (w *walk) askedOf(subscription *olmv1alpha1.Subscription) (converge.OperatorTarget, bool) {
	for _, operator := range w.asked.Operators {
		if operator.Installation(w.cluster).Object == snapshot.RefTo(subscription) {
			return operator, true
		}
	}
	return converge.OperatorTarget{}, false
}

// withheldPlan explains an operator whose only way on is a plan that the run must not approve.
func (w *walk) withheldPlan(subscription *olmv1alpha1.Subscription) []Cause {
	operator, asked := w.askedOf(subscription)
	if !asked {
		return nil
	}
	due := subscription.Status.InstalledCSV == "" || operator.Compare(operator.Installation(w.cluster).Version) < 0
	pending, offered := w.asked.PendingPlan(w.cluster, operator)
	if !due || !offered || len(pending.Unwanted) == 0 {
		return nil
	}
	plan := snapshot.RefTo(pending.InstallPlan)
	return w.through(plan, "waits for approval", found(rulePlanWithheld, Proven, plan,
		"it is not approved, because with %s it would also %s", subscription.Status.CurrentCSV, strings.Join(pending.Unwanted, ", and ")).
		fix("OLM makes one InstallPlan for a whole namespace: give %s a namespace of its own, "+
			"or list the other package under its alsoUpgrade, "+
			"and remove any later hop to a version that this InstallPlan would skip", operator.Package).
		withCommands(oc(plan.Namespace, "get", snapshot.Resource("Subscription"))).list())
}

// pastTarget explains a Subscription that OLM has taken beyond the version asked for, or would with its next step.
func (w *walk) pastTarget(subscription *olmv1alpha1.Subscription) []Cause {
	operator, asked := w.askedOf(subscription)
	if !asked || operator.Version == "" {
		return nil
	}
	ref, installed := snapshot.RefTo(subscription), operator.Installation(w.cluster)
	const remedy = "ask for a version that is on the channel's upgrade path, or only for a minor version"
	pending, offered := w.asked.PendingPlan(w.cluster, operator)
	switch position := operator.Compare(installed.Version); {
	case position > 0 && !platform.ManualApproval(subscription):
		return found(ruleNoEdge, Proven, ref, "automatic approval has taken it to %s, past %s", installed.Version, operator.Version).
			fix("put the Subscription under manual approval, or %s", remedy).list()
	case position > 0:
		return found(ruleNoEdge, Proven, ref, "it has gone to %s, past %s", installed.Version, operator.Version).fix(remedy).list()
	case position == 0 || !offered || !operator.Overshoots(pending.Version):
		return nil
	case pending.Version == "":
		return found(ruleNoEdge, Proven, ref, "OLM offers %s, whose version is unknown and may be past %s",
			subscription.Status.CurrentCSV, operator.Version).fix("ask for the next version, whichever that is, with `to: next`").list()
	}
	return found(ruleNoEdge, Proven, ref, "the catalog leads to %s, past %s", pending.Version, operator.Version).fix(remedy).list()
}

// shortOfTarget explains a Subscription that OLM finds in good order, below the version asked for.
func (w *walk) shortOfTarget(subscription *olmv1alpha1.Subscription) []Cause {
	operator, asked := w.askedOf(subscription)
	installed, status := operator.Installation(w.cluster), subscription.Status
	if !asked || !installed.Running || operator.Compare(installed.Version) >= 0 || status.CurrentCSV != status.InstalledCSV {
		return nil
	}
	channel := cmp.Or(subscription.Spec.Channel, "the default")
	// OLM is silent about both faults, and just as silent while it idles between two hops.
	return found(ruleNoEdge, w.byClock(status.LastUpdated.Time, platform.SlowOperator), snapshot.RefTo(subscription),
		"OLM offers nothing after %s: channel %s has no edge from it, or the next bundle needs a package that no catalog holds",
		installed.Version, channel).
		fix("check the channel's entries for one that replaces or skips this version, and that bundle's dependencies").
		withCommands(oc(subscription.Namespace, "get", "packagemanifest/"+operator.Package, "-o", "yaml")).list()
}
