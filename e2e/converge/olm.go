package converge

import (
	"cmp"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/hopcheck/hopcheck/e2e/internal/lookup"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// olmReads puts first the kind that the goal is about. A cluster or a capture can have either OLM without the other.
func olmReads(cluster *snapshot.Snapshot) []string {
	v0 := []string{"Subscription", "ClusterServiceVersion", "InstallPlan"}
	v1 := cluster.Coverage("ClusterExtension")
	if !cluster.Coverage("Subscription").Seen() && (v1.Seen() || v1 == snapshot.Forbidden) {
		return append([]string{"ClusterExtension"}, v0...)
	}
	return append(v0, "ClusterExtension")
}

// olm checks Subscriptions, CSVs and ClusterExtensions. It ignores a Subscription's status.state, since AtLatestKnown only
// means that the CSV object exists.
func (j *judgement) olm() {
	for _, subscription := range snapshot.All[*olmv1alpha1.Subscription](j.cluster) {
		if !j.judged(subscription.Namespace) {
			continue
		}
		if fact := j.subscriptionFact(subscription); fact != "" {
			j.block(subscription, "%s", fact)
		}
	}
	for _, csv := range snapshot.All[*olmv1alpha1.ClusterServiceVersion](j.cluster) {
		if status := csv.Status; j.judged(csv.Namespace) && status.Phase != olmv1alpha1.CSVPhaseSucceeded {
			j.block(csv, "phase %s (%s): %s", status.Phase, status.Reason, redact.Line(status.Message, platform.MessageLimit))
		}
	}
	for _, extension := range snapshot.All[*platform.ClusterExtension](j.cluster) {
		if fact := extensionFact(extension); fact != "" && j.judged(extension.Spec.Namespace) {
			j.block(extension, "%s", fact)
		}
	}
	j.targetOperators()
}

func (j *judgement) subscriptionFact(subscription *olmv1alpha1.Subscription) string {
	for _, name := range []string{"InstallPlanFailed", "BundleUnpackFailed"} {
		if condition := platform.SubscriptionCondition(subscription, name); condition.True() {
			return condition.String()
		}
	}
	resolution := platform.SubscriptionCondition(subscription, "ResolutionFailed")
	if resolution.True() && !j.staleResolutionFailure(subscription, resolution) {
		return resolution.String()
	}
	status := subscription.Status
	plan := lookup.PlanOf(j.cluster, subscription)
	switch {
	case plan != nil && plan.Status.Phase == olmv1alpha1.InstallPlanPhaseFailed:
		return "its InstallPlan " + plan.Name + " has failed"
	case status.InstalledCSV == "":
		return "has installed nothing yet"
	case plan != nil && platform.AwaitsApproval(plan):
		return "" // an update that nobody has approved is an offer, and many clusters keep one open
	case status.CurrentCSV != "" && status.CurrentCSV != status.InstalledCSV && (plan != nil || !platform.ManualApproval(subscription)):
		return "is moving from " + status.InstalledCSV + " to " + status.CurrentCSV
	case j.cluster.Coverage("ClusterServiceVersion") == snapshot.Complete &&
		snapshot.Get[*olmv1alpha1.ClusterServiceVersion](j.cluster, subscription.Namespace, status.InstalledCSV) == nil:
		return "its installed CSV " + status.InstalledCSV + " does not exist"
	}
	return ""
}

// staleResolutionFailure reports the ResolutionFailed that every healthy hop raises while two CSVs coexist,
// and that OLM leaves standing after the old one is gone.
func (j *judgement) staleResolutionFailure(subscription *olmv1alpha1.Subscription, resolution platform.Condition) bool {
	named := platform.UnreferencedCSVs(resolution.Message)
	for _, name := range named {
		if lookup.Orphaned(j.cluster, subscription.Namespace, name) {
			return false
		}
	}
	return len(named) > 0 && j.cluster.Coverage("ClusterServiceVersion").Seen()
}

// extensionFact says how an extension has not converged, or gives "". One at rest is Progressing=True, with reason Succeeded.
func extensionFact(extension *platform.ClusterExtension) string {
	progressing := extension.Progressing()
	installed := platform.StandardCondition(extension.Status.Conditions, "Installed")
	switch {
	case extension.Outdated():
		return "its controller has not seen the latest spec"
	case progressing.Reason != "Succeeded":
		return progressing.String()
	case !installed.True():
		return installed.String()
	}
	return ""
}

func (j *judgement) targetOperators() {
	for _, operator := range j.target.Operators {
		switch installed := operator.Installation(j.cluster); {
		case !installed.Exists:
			j.blockRef(installed.Object, NotYetThere)
		case operator.Compare(installed.Version) != 0:
			j.blockRef(installed.Object, "at %s, not %s", cmp.Or(installed.Version, "no version"), operator.Wanted())
		case !installed.Running:
			j.blockRef(installed.Object, "%s is not running yet", cmp.Or(installed.Version, "its first version"))
		}
	}
}
