package diagnose

import (
	"regexp"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/hopcheck/hopcheck/e2e/internal/lookup"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

var noSuchOperator = regexp.MustCompile(`no operators found (?:in channel|in package|with name) .*? subscription ([a-z0-9.-]*[a-z0-9])`)

func (w *walk) subscription(subscription *olmv1alpha1.Subscription) []Cause {
	ref := snapshot.RefTo(subscription)
	if w.unconverged[ref] == "" {
		return nil
	}
	return firstOf(
		func() []Cause { return w.failedPlanOf(subscription) },
		func() []Cause { return w.withheldPlan(subscription) },
		func() []Cause { return w.pastTarget(subscription) },
		func() []Cause { return w.unpack(subscription) },
		func() []Cause { return w.resolution(subscription) },
		func() []Cause {
			return w.explain(snapshot.Ref{Kind: "ClusterServiceVersion", Namespace: ref.Namespace, Name: subscription.Status.CurrentCSV})
		},
		func() []Cause { return w.catalog(subscription) },
		func() []Cause { return w.unpacking(subscription) },
		func() []Cause { return w.shortOfTarget(subscription) },
		func() []Cause { return w.unfinishedSubscription(subscription).list() },
	)
}

func (w *walk) unfinishedSubscription(subscription *olmv1alpha1.Subscription) Cause {
	ref := snapshot.RefTo(subscription)
	byClock := w.byClock(latest(subscription.Status.LastUpdated.Time, subscription.CreationTimestamp.Time), platform.SlowOperator)
	if plan := lookup.PlanOf(w.cluster, subscription); plan != nil && platform.AwaitsApproval(plan) {
		return found(ruleInstallUnfinished, byClock, snapshot.RefTo(plan),
			"it waits for approval of %s", listFirst(plan.Spec.ClusterServiceVersionNames, 3)).
			fix("set spec.approved to true, if every operator that the plan names may be installed or upgraded")
	}
	return found(ruleInstallUnfinished, byClock, ref, "%s", w.unconverged[ref]).fix("read the catalog operator's log").
		withCommands(oc("openshift-operator-lifecycle-manager", "logs", "deployment/catalog-operator"))
}

func (w *walk) failedPlanOf(subscription *olmv1alpha1.Subscription) []Cause {
	if plan := lookup.PlanOf(w.cluster, subscription); plan != nil {
		return w.explain(snapshot.RefTo(plan))
	}
	failed := platform.SubscriptionCondition(subscription, "InstallPlanFailed")
	if !failed.True() {
		return nil
	}
	plan := snapshot.RefTo(subscription)
	if named := subscription.Status.InstallPlanRef; named != nil {
		plan.Kind, plan.Name = "InstallPlan", named.Name
	}
	return failedPlan(plan, failed).withCollect(getCommand(plan)).list()
}

func (w *walk) resolution(subscription *olmv1alpha1.Subscription) []Cause {
	failed := platform.SubscriptionCondition(subscription, "ResolutionFailed")
	if !failed.True() {
		return nil
	}
	if unreferenced := platform.UnreferencedCSVs(failed.Message); len(unreferenced) > 0 {
		return w.orphans(subscription, unreferenced, failed)
	}
	causes := firstOf(func() []Cause { return w.catalog(subscription) }, func() []Cause { return w.catalogInMessage(failed) })
	if len(causes) > 0 {
		return causes
	}
	// Resolution is per namespace, so the Subscription at fault may be another.
	root := snapshot.RefTo(subscription)
	match := noSuchOperator.FindStringSubmatch(failed.Message)
	if match != nil {
		root.Name = match[1]
	}
	// During an update the default catalogs are replaced by the next release's.
	return found(ruleUnresolvable, w.provenOr(match != nil && !w.updating(), failed.Since, platform.OLMResync), root, "%s", failed.Message).
		fix("choose a package, channel and startingCSV that the catalog holds, and that the other operators here allow").list()
}

// orphans gives none while a CSV is merely being replaced, which every healthy hop reports this way.
func (w *walk) orphans(subscription *olmv1alpha1.Subscription, names []string, failed platform.Condition) []Cause {
	var causes []Cause
	for _, name := range names {
		csv := snapshot.Ref{Kind: "ClusterServiceVersion", Namespace: subscription.Namespace, Name: name}
		cause := found(ruleOrphan, Proven, csv, "no Subscription refers to it, and it conflicts with what %s needs", subscription.Name).
			fix("delete this CSV; OLM then installs the Subscription's own")
		if !w.cluster.Coverage(csv.Kind).Seen() {
			cause = cause.graded(w.byClock(failed.Since, platform.OLMResync))
			causes = append(causes, cause.withCollect(oc(csv.Namespace, "get", "clusterserviceversions", "-o", "yaml")))
		} else if lookup.Orphaned(w.cluster, csv.Namespace, name) {
			causes = append(causes, cause)
		}
	}
	return causes
}
