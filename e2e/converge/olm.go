package converge

import (
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/hopcheck/hopcheck/e2e/internal/lookup"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// olm trusts no Subscription's state: AtLatestKnown only means that the CSV object exists.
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
	if resolution := platform.SubscriptionCondition(subscription, "ResolutionFailed"); resolution.True() && !j.leftover(subscription, resolution) {
		return resolution.String()
	}
	status := subscription.Status
	plan := lookup.PlanOf(j.cluster, subscription)
	switch {
	case plan != nil && plan.Status.Phase == olmv1alpha1.InstallPlanPhaseFailed:
		return "its InstallPlan " + plan.Name + " has failed"
	case status.InstalledCSV == "":
		return "has installed nothing yet"
	case plan != nil && plan.Status.Phase == olmv1alpha1.InstallPlanPhaseRequiresApproval:
		return "" // an update that nobody has approved is an offer, and many clusters keep one open
	case status.CurrentCSV != "" && status.CurrentCSV != status.InstalledCSV && (plan != nil || !manual(subscription)):
		return "is moving from " + status.InstalledCSV + " to " + status.CurrentCSV
	case j.cluster.Coverage("ClusterServiceVersion") == snapshot.Complete &&
		snapshot.Get[*olmv1alpha1.ClusterServiceVersion](j.cluster, subscription.Namespace, status.InstalledCSV) == nil:
		return "its installed CSV " + status.InstalledCSV + " does not exist"
	}
	return ""
}

func manual(subscription *olmv1alpha1.Subscription) bool {
	return subscription.Spec != nil && subscription.Spec.InstallPlanApproval == olmv1alpha1.ApprovalManual
}

// leftover reports the ResolutionFailed that every healthy hop raises while two CSVs coexist,
// and that OLM leaves standing after the old one is gone.
func (j *judgement) leftover(subscription *olmv1alpha1.Subscription, resolution platform.Condition) bool {
	named := platform.UnreferencedCSVs(resolution.Message)
	for _, name := range named {
		if lookup.Orphaned(j.cluster, subscription.Namespace, name) {
			return false
		}
	}
	return len(named) > 0 && j.cluster.Coverage("ClusterServiceVersion").Seen()
}
