package diagnose

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

func (w *walk) job(job *batchv1.Job) []Cause {
	ref, failed := snapshot.RefTo(job), platform.JobCondition(job, "Failed")
	switch {
	case platform.JobCondition(job, "Complete").True():
		return nil
	case failed.True() && isUnpackJob(job):
		return failedUnpackJob(job).list()
	case failed.True():
		return w.failedJob(job, failed).list()
	}
	return firstOf(
		func() []Cause { return slices.Concat(w.uncreatedPods(job), w.podsOf(ref)) },
		func() []Cause {
			usual := w.byClock(job.CreationTimestamp.Time, platform.DrainDeadline)
			cause := found(ruleRolloutUnfinished, usual, ref, "it has been running%s", w.forDuration(job.CreationTimestamp.Time))
			return w.applyAllowances(cause.fix("read its pods' logs"), usual, deadlineOf(job)).list()
		},
	)
}

func (w *walk) failedJob(job *batchv1.Job, failed platform.Condition) Cause {
	ref := snapshot.RefTo(job)
	// A CronJob will try again, and so do the operators that make their Jobs by the series.
	final := platform.JobSeries(job) == "" && len(job.OwnerReferences) == 0 && !platform.AppliedByOperator(job)
	cause := found(ruleJobFailed, w.provenOr(final, failed.Since, platform.SlowOperator), ref, "%s", failed).
		fix("fix what its pods' logs say, and delete the Job").withCommands(oc(ref.Namespace, "logs", "job/"+ref.Name))
	pods := w.cluster.PodsOf(ref)
	if len(pods) == 0 {
		return cause
	}
	last := slices.MaxFunc(pods, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	for _, container := range platform.Containers(last) {
		lastError, _ := w.exitErrors(last, container.Name)
		cause = cause.quote("the log of pod "+last.Name+" ends with", lastError)
		if ended := container.State.Terminated; ended != nil && ended.Reason == "OOMKilled" {
			cause = cause.fix("%s; then delete the Job", w.memoryRemedy(last, container.Name))
		}
	}
	return cause.needingLogs(snapshot.RefTo(last))
}
