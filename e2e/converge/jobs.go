package converge

import (
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

func (j *judgement) jobs() {
	for _, job := range snapshot.All[*batchv1.Job](j.cluster) {
		if !j.judged(job.Namespace) || platform.JobCondition(job, "Complete").True() || ptr.Deref(job.Spec.Suspend, false) {
			continue
		}
		failed := platform.JobCondition(job, "Failed")
		pods := j.cluster.PodsOf(snapshot.RefTo(job))
		troubled := slices.IndexFunc(pods, func(pod *corev1.Pod) bool {
			_, waiting := platform.Troubled(pod)
			return !platform.PodFinished(pod) && (waiting || platform.Unschedulable(pod))
		})
		switch {
		case failed.True():
			j.failedJob(job, failed)
		case troubled >= 0:
			j.block(job, "has not finished; pod %s: %s", pods[troubled].Name, platform.PodState(pods[troubled]))
		case !platform.Periodic(job):
			j.block(job, "has not finished; %d pods active, %d succeeded", job.Status.Active, job.Status.Succeeded)
		case len(pods) == 0 && len(j.cluster.Warnings(job, job.CreationTimestamp.Time)) > 0:
			j.block(job, "has no pod")
		}
		// A periodic run that is going well holds nothing up: on some clusters one is always running.
	}
}

func (j *judgement) failedJob(job *batchv1.Job, failed platform.Condition) {
	switch {
	case j.laterRunSucceeded(job):
	case j.awaited(job):
		j.block(job, "%s", failed)
	default:
		j.note("%s has failed, but its operator is not Degraded and nothing waits on it: %s", snapshot.RefTo(job), failed)
	}
}

// awaited reports whether anything may be waiting on a Job that has failed. The release's operators keep the failed runs
// of work that they repeat, and go Degraded when it matters. Work that is done only once is always awaited.
func (j *judgement) awaited(job *batchv1.Job) bool {
	switch version := j.cluster.Version(); {
	case version == nil || platform.JobSeries(job) == "" || !platform.OwnsNamespace(job.Namespace):
		return true
	case platform.DownloadsRelease(job):
		return !platform.Accepted(version, j.target.release())
	case job.Labels[platform.UnpackLabel] != "" && j.bundleAwaited():
		return true
	}
	operators := j.operatorsOf(job.Namespace)
	return len(operators) == 0 || slices.ContainsFunc(operators, func(operator *configv1.ClusterOperator) bool {
		return platform.OperatorCondition(operator, "Degraded").True()
	})
}

// operatorsOf gives the operators that answer for a namespace. A trimmed capture has only their names to go by.
func (j *judgement) operatorsOf(namespace string) []*configv1.ClusterOperator {
	var operators []*configv1.ClusterOperator
	for _, operator := range snapshot.All[*configv1.ClusterOperator](j.cluster) {
		named := strings.TrimSuffix(namespace, "-operator") == "openshift-"+strings.TrimPrefix(operator.Name, "openshift-")
		related := slices.ContainsFunc(operator.Status.RelatedObjects, func(object configv1.ObjectReference) bool {
			return object.Resource == "namespaces" && object.Name == namespace
		})
		if named || related {
			operators = append(operators, operator)
		}
	}
	return operators
}

// bundleAwaited reports whether some Subscription may be waiting for a bundle to be unpacked.
func (j *judgement) bundleAwaited() bool {
	for _, subscription := range snapshot.All[*olmv1alpha1.Subscription](j.cluster) {
		for _, name := range []string{"BundleUnpacking", "BundleUnpackFailed", "InstallPlanFailed"} {
			if platform.SubscriptionCondition(subscription, name).True() {
				return true
			}
		}
	}
	return !j.cluster.Coverage("Subscription").Seen()
}

// laterRunSucceeded reports whether a later run of the same work has succeeded.
func (j *judgement) laterRunSucceeded(failed *batchv1.Job) bool {
	series := platform.JobSeries(failed)
	return series != "" && slices.ContainsFunc(snapshot.In[*batchv1.Job](j.cluster, failed.Namespace), func(other *batchv1.Job) bool {
		return platform.JobSeries(other) == series && platform.JobCondition(other, "Complete").True() &&
			!other.CreationTimestamp.Before(&failed.CreationTimestamp)
	})
}
