package diagnose

import (
	"slices"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

func (w *walk) unpack(subscription *olmv1alpha1.Subscription) []Cause {
	failed := platform.SubscriptionCondition(subscription, "BundleUnpackFailed")
	if !failed.True() || subscription.Spec == nil {
		return nil
	}
	return w.unpackJobs(snapshot.RefTo(subscription), subscription.Spec.CatalogSourceNamespace, failed)
}

// unpacking explains a Subscription for which OLM has found a next bundle, and makes no plan until a Job has unpacked it.
func (w *walk) unpacking(subscription *olmv1alpha1.Subscription) []Cause {
	unpacking := platform.SubscriptionCondition(subscription, "BundleUnpacking")
	status := subscription.Status
	// OLM leaves the condition standing after it has made the plan.
	if !unpacking.True() || status.CurrentCSV != status.InstalledCSV || subscription.Spec == nil {
		return nil
	}
	namespace := subscription.Spec.CatalogSourceNamespace
	if causes := w.explainAll(w.unpackJobsIn(namespace, false)); len(causes) > 0 {
		return causes
	}
	return found(ruleInstallUnfinished, w.byClock(status.LastUpdated.Time, platform.SlowOperator), snapshot.RefTo(subscription),
		"OLM is unpacking the next bundle: %s", unpacking).fix("read the unpack Job's events, and the catalog operator's log").
		withCommands(oc(namespace, "get", "jobs,pods", "-l", platform.UnpackLabel)).list()
}

// unpackJobsIn gives either the unpack Jobs that have failed, or those that have not.
func (w *walk) unpackJobsIn(namespace string, failed bool) (jobs []snapshot.Ref) {
	for _, job := range snapshot.In[*batchv1.Job](w.cluster, namespace) {
		if isUnpackJob(job) && platform.JobCondition(job, "Failed").True() == failed {
			jobs = append(jobs, snapshot.RefTo(job))
		}
	}
	return jobs
}

// unpackJobs finds the failed unpack Jobs beside a catalog, or blames the object that reports them.
func (w *walk) unpackJobs(reporter snapshot.Ref, catalogNamespace string, failed platform.Condition) []Cause {
	if causes := w.explainAll(w.unpackJobsIn(catalogNamespace, true)); len(causes) > 0 {
		return causes
	}
	cause := failedUnpack(reporter, failed.String()).withCollect(oc(catalogNamespace, "get", "jobs,pods", "-o", "yaml"))
	if w.sawAll("Job") {
		cause = cause.graded(w.byClock(failed.Since, platform.OLMResync)) // the Job has been deleted, so OLM will try again
	}
	return cause.list()
}

func isUnpackJob(job *batchv1.Job) bool {
	unpacks := func(container corev1.Container) bool { return platform.UnpacksBundle(container.Command) }
	return job.Labels[platform.UnpackLabel] != "" || slices.ContainsFunc(job.Spec.Template.Spec.Containers, unpacks)
}

// failedUnpackJob is proven only where the Job stays. Newer OLM has it removed after some minutes, and then tries again.
func failedUnpackJob(job *batchv1.Job) Cause {
	ref, failed := snapshot.RefTo(job), platform.JobCondition(job, "Failed")
	if job.Spec.TTLSecondsAfterFinished == nil {
		return failedUnpack(ref, failed.String())
	}
	return found(ruleUnpack, Overdue, ref, "the bundle was not unpacked, and OLM will try again once this Job has expired: %s", failed).
		fix("make sure that the bundle's image can be pulled and its pod scheduled")
}

func failedUnpack(root snapshot.Ref, state string) Cause {
	return found(ruleUnpack, Proven, root, "the bundle was not unpacked, and OLM does not try again: %s", state).
		fix("make sure that the bundle's image can be pulled and its pod scheduled, then delete the unpack Job and its ConfigMap")
}
