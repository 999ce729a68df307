package converge

import (
	"slices"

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
			if !j.madeGood(job) {
				j.block(job, "%s", failed)
			}
		case troubled >= 0:
			j.block(job, "has not finished; pod %s: %s", pods[troubled].Name, platform.PodState(pods[troubled]))
		case platform.CronJobOf(job) == "":
			j.block(job, "has not finished; %d pods active, %d succeeded", job.Status.Active, job.Status.Succeeded)
		case len(pods) == 0 && len(j.cluster.Warnings(job, job.CreationTimestamp.Time)) > 0:
			j.block(job, "has no pod")
		}
		// A CronJob's run that is going well holds nothing up: on some clusters one is always running.
	}
}

// madeGood reports whether a later run of the same work has succeeded.
func (j *judgement) madeGood(failed *batchv1.Job) bool {
	series := platform.JobSeries(failed)
	return series != "" && slices.ContainsFunc(snapshot.In[*batchv1.Job](j.cluster, failed.Namespace), func(other *batchv1.Job) bool {
		return platform.JobSeries(other) == series && platform.JobCondition(other, "Complete").True() &&
			!other.CreationTimestamp.Before(&failed.CreationTimestamp)
	})
}
