package diagnose

import (
	"cmp"
	"slices"
	"time"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// operand explains an object that the scenario's expression finds unconverged, by its operator's namespace.
func (w *walk) operand(ref snapshot.Ref) []Cause {
	i := slices.IndexFunc(w.asked.Operators, func(operator converge.OperatorTarget) bool {
		return slices.ContainsFunc(operator.Operands, func(operand scenario.Operand) bool { return operand.Kind == ref.Kind && operand.Name == ref.Name })
	})
	if i < 0 || w.unconverged[ref] == "" {
		return nil
	}
	operator := w.asked.Operators[i]
	installed := operator.Installation(w.cluster)
	if !installed.Running {
		return w.explain(installed.Object)
	}
	return firstOf(
		func() []Cause { return slices.Concat(w.namespace(operator.Namespace), w.namespace(ref.Namespace)) },
		func() []Cause {
			return w.orDenied(operator.Namespace, "", found(ruleOperandUnfinished, Suspect, ref, "%s", w.unconverged[ref]).
				fix("read its status and its operator's log, and check the scenario's expression")).list()
		},
	)
}

// shortOfTarget explains a Subscription that OLM finds in good order, at another version than the one asked for.
func (w *walk) shortOfTarget(subscription *olmv1alpha1.Subscription) []Cause {
	ref := snapshot.RefTo(subscription)
	for _, operator := range w.asked.Operators {
		installed := operator.Installation(w.cluster)
		if installed.Object != ref || operator.Version == "" || !installed.Running {
			continue
		}
		next := cmp.Or(platform.CSVVersion(subscription.Status.CurrentCSV), installed.Version)
		switch {
		case operator.Compare(installed.Version) > 0 || (operator.Compare(installed.Version) < 0 && operator.Compare(next) > 0):
			return found(ruleNoEdge, Proven, ref, "the catalog leads to %s, past %s", next, operator.Version).
				fix("ask for a version that the channel stops at, or for its minor").list()
		case operator.Compare(installed.Version) < 0 && subscription.Status.CurrentCSV == subscription.Status.InstalledCSV:
			// OLM is silent about both faults, and just as silent while it idles between two hops.
			return found(ruleNoEdge, w.byClock(subscription.Status.LastUpdated.Time, platform.SlowOperator), ref,
				"OLM offers nothing after %s: channel %s has no edge from it, or the next bundle needs a package that no catalog holds", installed.Version, subscription.Spec.Channel).
				fix("check the channel's entries for one that replaces or skips this version, and that bundle's dependencies").
				seeing(oc(subscription.Namespace, "get", "packagemanifest/"+operator.Package, "-o", "yaml")).list()
		}
	}
	return nil
}

func (w *walk) extension(extension *platform.ClusterExtension) []Cause {
	ref, progressing := snapshot.RefTo(extension), platform.StandardCondition(extension.Status.Conditions, "Progressing")
	if w.unconverged[ref] == "" {
		return nil
	}
	if progressing.Reason == "Blocked" {
		return found(ruleExtension, Proven, ref, "%s", progressing).fix("fix what the message names; OLM does not try again by itself").list()
	}
	// The condition stays True from Succeeded to Retrying, so its time is that of the last success.
	return firstOf(
		func() []Cause { return w.denied(progressing.Message, time.Time{}) },
		func() []Cause { return w.namespace(extension.Spec.Namespace) },
		func() []Cause {
			return found(ruleExtension, Suspect, ref, "%s", progressing).fix("ask for a version that a catalog holds and that succeeds the installed one").list()
		},
	)
}
