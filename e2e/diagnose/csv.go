package diagnose

import (
	"regexp"
	"slices"
	"time"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/hopcheck/hopcheck/e2e/internal/lookup"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

var (
	immutableSelector = regexp.MustCompile(`Deployment\.apps "([^"]+)" is invalid: spec\.selector.*immutable`)
)

func (w *walk) csv(csv *olmv1alpha1.ClusterServiceVersion) []Cause {
	ref, status := snapshot.RefTo(csv), csv.Status
	if status.Phase == olmv1alpha1.CSVPhaseSucceeded {
		return nil
	}
	for _, next := range snapshot.In[*olmv1alpha1.ClusterServiceVersion](w.cluster, csv.Namespace) {
		if next.Spec.Replaces == csv.Name {
			return w.explain(snapshot.RefTo(next))
		}
	}
	// OLM loops through three phases several times a second, so the last few conditions count.
	const loop = 3
	for _, condition := range status.Conditions[max(len(status.Conditions)-loop, 0):] {
		if match := immutableSelector.FindStringSubmatch(condition.Message); match != nil &&
			status.Phase != olmv1alpha1.CSVPhaseInstalling {
			return immutable(ref, match[1]).list()
		}
	}
	if match := immutableSelector.FindStringSubmatch(status.Message); match != nil {
		return immutable(ref, match[1]).list()
	}
	return firstOf(
		func() []Cause { return w.plansOf(csv) },
		func() []Cause {
			var deployments []snapshot.Ref
			for _, deployment := range csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs {
				deployments = append(deployments, snapshot.Ref{Kind: "Deployment", Namespace: csv.Namespace, Name: deployment.Name})
			}
			return w.explainAll(deployments)
		},
		func() []Cause {
			reported := platform.Condition{Message: status.Message, Since: unwellSince(csv)}
			return w.refusalIn(w.complaintOf(reported, true, csv.Namespace))
		},
		func() []Cause { return w.unmetRequirements(csv, w.unfinishedCSV(csv)) },
	)
}

func immutable(csv snapshot.Ref, deployment string) Cause {
	return found(ruleImmutableSelector, Proven, csv, "it changes the selector of Deployment %s, which cannot be changed", deployment).
		fix("delete Deployment %s, and OLM recreates it", deployment)
}

// plansOf explains the plans that Subscriptions still refer to, and that install this CSV.
func (w *walk) plansOf(csv *olmv1alpha1.ClusterServiceVersion) []Cause {
	var causes []Cause
	for _, subscription := range snapshot.In[*olmv1alpha1.Subscription](w.cluster, csv.Namespace) {
		if plan := lookup.PlanOf(w.cluster, subscription); plan != nil && slices.Contains(plan.Spec.ClusterServiceVersionNames, csv.Name) {
			causes = append(causes, w.explain(snapshot.RefTo(plan))...)
		}
	}
	return causes
}

// unwellSince gives the end of a CSV's last success. Its phase starts over every five minutes, so that dates nothing.
func unwellSince(csv *olmv1alpha1.ClusterServiceVersion) time.Time {
	status := csv.Status
	since := csv.CreationTimestamp.Time
	for i, condition := range status.Conditions {
		if condition.Phase == olmv1alpha1.CSVPhaseSucceeded && i+1 < len(status.Conditions) &&
			status.Conditions[i+1].LastTransitionTime != nil {
			since = status.Conditions[i+1].LastTransitionTime.Time
		}
	}
	return since
}

func (w *walk) unfinishedCSV(csv *olmv1alpha1.ClusterServiceVersion) Cause {
	status, since := csv.Status, unwellSince(csv)
	var unmet []string
	for _, requirement := range status.RequirementStatus {
		if requirement.Status != olmv1alpha1.RequirementStatusReasonPresent {
			unmet = append(unmet, requirement.Kind+" "+requirement.Name)
		}
	}
	summary := string(status.Phase) + " (" + string(status.Reason) + "): " + status.Message
	if len(unmet) > 0 {
		summary += "; unmet: " + listFirst(unmet, 4)
	}
	final := slices.Contains([]olmv1alpha1.ConditionReason{
		olmv1alpha1.CSVReasonNoOperatorGroup, olmv1alpha1.CSVReasonTooManyOperatorGroups, olmv1alpha1.CSVReasonUnsupportedOperatorGroup,
	}, status.Reason)
	if final {
		return found(ruleInstallUnfinished, Proven, snapshot.RefTo(csv), "%s", summary).
			fix("keep exactly one OperatorGroup in the namespace, with an install mode that the operator supports")
	}
	return found(ruleInstallUnfinished, w.byClock(since, platform.SlowOperator), snapshot.RefTo(csv), "%s", summary).
		fix("fix what the message names")
}

// unmetRequirements moves a general cause to the first object that OLM waits for. It does not make the cause more certain,
// since every install begins with unmet requirements.
func (w *walk) unmetRequirements(csv *olmv1alpha1.ClusterServiceVersion, general Cause) []Cause {
	for _, requirement := range csv.Status.RequirementStatus {
		if general.Certainty == Proven || requirement.Status == olmv1alpha1.RequirementStatusReasonPresent ||
			requirement.Kind == "ClusterServiceVersion" {
			continue
		}
		root := snapshot.Ref{Kind: requirement.Kind, Name: requirement.Name}
		if requirement.Kind == "ServiceAccount" {
			root.Namespace = csv.Namespace
		} else if api := w.cluster.Find(root); api != nil && requirement.Kind == "APIService" {
			if causes := w.explain(root); len(causes) > 0 {
				return causes
			}
		}
		cause := general.quote("OLM says of it", string(requirement.Status)+": "+requirement.Message)
		cause.Rule, cause.Object = ruleNamedObject, safeRef(root)
		cause = cause.fix("change it to meet the CSV's requirement")
		if requirement.Status == olmv1alpha1.RequirementStatusReasonNotPresent {
			cause.Rule = ruleMissingObject
			cause = cause.fix("install the operator that provides it, or restore it from this operator's bundle")
		}
		for _, dependent := range requirement.Dependents {
			if dependent.Status != olmv1alpha1.DependentStatusReasonSatisfied {
				return cause.quote("it lacks", dependent.Message).
					fix("restore the roles and bindings that the CSV's permissions ask for").list()
			}
		}
		return cause.list()
	}
	return general.list()
}
