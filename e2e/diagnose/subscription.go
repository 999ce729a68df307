package diagnose

import (
	"regexp"
	"slices"
	"strings"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/internal/lookup"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

var (
	missingCatalog = regexp.MustCompile(`targeted catalogsource (\S+)/(\S+) missing`)
	failedCatalog  = regexp.MustCompile(`(?:from source|using catalogsource|using catalog) ([a-z0-9.-]+)/([a-z0-9.-]*[a-z0-9])`)
	noSuchOperator = regexp.MustCompile(`no operators found (?:in channel|in package|with name) .*? subscription ([a-z0-9.-]*[a-z0-9])`)
)

func (w *walk) subscription(subscription *olmv1alpha1.Subscription) []Cause {
	ref := snapshot.RefTo(subscription)
	if w.unconverged[ref] == "" {
		return nil
	}
	return firstOf(
		func() []Cause { return w.failedPlanOf(subscription) },
		func() []Cause { return w.unpack(subscription) },
		func() []Cause { return w.resolution(subscription) },
		func() []Cause {
			return w.explain(snapshot.Ref{Kind: "ClusterServiceVersion", Namespace: ref.Namespace, Name: subscription.Status.CurrentCSV})
		},
		func() []Cause { return w.catalog(subscription) },
		func() []Cause { return w.shortOfTarget(subscription) },
		func() []Cause { return w.unfinishedSubscription(subscription).list() },
	)
}

func (w *walk) unfinishedSubscription(subscription *olmv1alpha1.Subscription) Cause {
	ref := snapshot.RefTo(subscription)
	byClock := w.byClock(latest(subscription.Status.LastUpdated.Time, subscription.CreationTimestamp.Time), platform.SlowOperator)
	if plan := lookup.PlanOf(w.cluster, subscription); plan != nil && plan.Status.Phase == olmv1alpha1.InstallPlanPhaseRequiresApproval {
		return found(ruleInstallUnfinished, byClock, snapshot.RefTo(plan), "it waits for approval of %s", some(plan.Spec.ClusterServiceVersionNames, 3)).
			fix("set spec.approved to true")
	}
	return found(ruleInstallUnfinished, byClock, ref, "%s", w.unconverged[ref]).fix("read the catalog operator's log").
		seeing(oc("openshift-operator-lifecycle-manager", "logs", "deployment/catalog-operator"))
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
	return failedPlan(plan, failed).wanting(getCommand(plan)).list()
}

func (w *walk) unpack(subscription *olmv1alpha1.Subscription) []Cause {
	failed := platform.SubscriptionCondition(subscription, "BundleUnpackFailed")
	if !failed.True() || subscription.Spec == nil {
		return nil
	}
	return w.unpackJobs(snapshot.RefTo(subscription), subscription.Spec.CatalogSourceNamespace, failed)
}

// unpackJobs finds the failed unpack Jobs beside a catalog, or blames the object that reports them.
func (w *walk) unpackJobs(reporter snapshot.Ref, catalogNamespace string, failed platform.Condition) []Cause {
	var causes []Cause
	for _, job := range snapshot.In[*batchv1.Job](w.cluster, catalogNamespace) {
		if isUnpackJob(job) && platform.JobCondition(job, "Failed").True() {
			causes = append(causes, w.explain(snapshot.RefTo(job))...)
		}
	}
	if len(causes) > 0 {
		return causes
	}
	cause := failedUnpack(reporter, failed.String()).wanting(oc(catalogNamespace, "get", "jobs,pods", "-o", "yaml"))
	if w.complete("Job") {
		cause.Certainty = w.byClock(failed.Since, platform.OLMResync) // someone has deleted the Job, so OLM will try again
	}
	return cause.list()
}

func isUnpackJob(job *batchv1.Job) bool {
	return job.Labels[platform.UnpackLabel] != "" || slices.ContainsFunc(job.Spec.Template.Spec.Containers, func(container corev1.Container) bool {
		return platform.UnpacksBundle(container.Command)
	})
}

func failedUnpack(root snapshot.Ref, state string) Cause {
	return found(ruleUnpack, Proven, root, "the bundle was not unpacked, and OLM does not try again: %s", state).
		fix("make sure that the bundle's image can be pulled and its pod scheduled, then delete the unpack Job and its ConfigMap")
}

func (w *walk) resolution(subscription *olmv1alpha1.Subscription) []Cause {
	failed := platform.SubscriptionCondition(subscription, "ResolutionFailed")
	if !failed.True() {
		return nil
	}
	if unreferenced := platform.UnreferencedCSVs(failed.Message); len(unreferenced) > 0 {
		return w.orphans(subscription, unreferenced, failed)
	}
	if causes := w.catalog(subscription); len(causes) > 0 {
		return causes
	}
	if match := failedCatalog.FindStringSubmatch(failed.Message); match != nil {
		// The resolver writes name/namespace.
		catalog := snapshot.Ref{Kind: "CatalogSource", Namespace: match[2], Name: match[1]}
		if swapped := (snapshot.Ref{Kind: catalog.Kind, Namespace: match[1], Name: match[2]}); w.cluster.Find(swapped) != nil {
			catalog = swapped
		}
		return found(ruleCatalog, w.byClock(failed.Since, platform.OLMResync), catalog, "%s", failed.Message).fix(catalogRemedy).list()
	}
	// Resolution is per namespace, so the Subscription at fault may be another.
	root, match := snapshot.RefTo(subscription), noSuchOperator.FindStringSubmatch(failed.Message)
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
			cause.Certainty = w.byClock(failed.Since, platform.OLMResync)
			causes = append(causes, cause.wanting(oc(csv.Namespace, "get", "clusterserviceversions", "-o", "yaml")))
		} else if lookup.Orphaned(w.cluster, csv.Namespace, name) {
			causes = append(causes, cause)
		}
	}
	return causes
}

const catalogRemedy = "restore the catalog: check its pod, and that its image can be pulled"

func (w *walk) catalog(subscription *olmv1alpha1.Subscription) []Cause {
	unhealthy := platform.SubscriptionCondition(subscription, "CatalogSourcesUnhealthy")
	if match := missingCatalog.FindStringSubmatch(unhealthy.Message); unhealthy.True() && match != nil {
		if missing := (snapshot.Ref{Kind: "CatalogSource", Namespace: match[1], Name: match[2]}); w.cluster.Find(missing) == nil {
			return found(ruleCatalog, w.provenOr(!w.updating(), unhealthy.Since, platform.OLMResync), missing, "Subscription %s names it, and it does not exist", subscription.Name).
				fix("create the catalog, or correct the Subscription's source").list()
		}
	}
	if subscription.Spec == nil {
		return nil
	}
	catalog := snapshot.Get[*olmv1alpha1.CatalogSource](w.cluster, subscription.Spec.CatalogSourceNamespace, subscription.Spec.CatalogSource)
	if catalog == nil || catalog.Status.GRPCConnectionState == nil || strings.EqualFold(catalog.Status.GRPCConnectionState.LastObservedState, "READY") {
		return nil
	}
	since := platform.SubscriptionCondition(subscription, "ResolutionFailed").Since
	return found(ruleCatalog, w.byClock(since, platform.OLMResync), snapshot.RefTo(catalog), "its connection is %s", catalog.Status.GRPCConnectionState.LastObservedState).
		fix(catalogRemedy).list()
}
