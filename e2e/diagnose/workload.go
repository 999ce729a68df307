package diagnose

import (
	"regexp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// A controller's retries are at most about 17 minutes apart, so an older event is history.
const eventLife = 20 * time.Minute

var (
	exceededQuota  = regexp.MustCompile(`(exceeded|failed) quota: ([a-z0-9.-]*[a-z0-9])`)
	missingAccount = regexp.MustCompile(`serviceaccount "([^"]+)" not found`)
)

func (w *walk) workload(workload snapshot.Object) []Cause {
	ref := snapshot.RefTo(workload)
	rollout, _ := platform.RolloutOf(workload)
	if platform.StoppedOperator(workload) {
		return w.stoppedOperator(ref).list()
	}
	if rollout.Done() {
		if w.updating() {
			return nil // the update may be about to pass the proxy on
		}
		return w.unproxied(workload, Overdue)
	}
	return firstOf(
		func() []Cause { return slices.Concat(w.uncreated(workload), w.podsOf(ref)) },
		func() []Cause { return w.unfinishedRollout(workload, rollout).list() },
	)
}

func (w *walk) podsOf(workload snapshot.Ref) []Cause {
	var causes []Cause
	for _, pod := range w.cluster.PodsOf(workload) {
		if !platform.PodFinished(pod) {
			causes = append(causes, w.explain(snapshot.RefTo(pod))...)
		}
	}
	return causes
}

// creationFailure gives why a workload's controller cannot create a pod, and the object that says so.
func (w *walk) creationFailure(workload snapshot.Object) (platform.Condition, snapshot.Ref) {
	ref := snapshot.RefTo(workload)
	if deployment, ok := workload.(*appsv1.Deployment); ok {
		for _, set := range snapshot.In[*appsv1.ReplicaSet](w.cluster, ref.Namespace) {
			failure := platform.ReplicaSetCondition(set, "ReplicaFailure")
			if owner := metav1.GetControllerOfNoCopy(set); failure.True() && owner != nil && owner.Name == ref.Name && set.Status.Replicas < ptr.Deref(set.Spec.Replicas, 1) {
				return failure, snapshot.RefTo(set)
			}
		}
		if failure := platform.DeploymentCondition(deployment, "ReplicaFailure"); failure.True() {
			return failure, ref
		}
		return platform.Condition{}, ref
	}
	// The other controllers only leave events. One from before the newest pod is history too.
	since := w.cluster.Time().Add(-eventLife)
	for _, pod := range w.cluster.PodsOf(ref) {
		since = latest(since, pod.CreationTimestamp.Time)
	}
	for _, event := range w.cluster.Warnings(workload, since) {
		if event.Reason == "FailedCreate" {
			return platform.Condition{Type: "ReplicaFailure", Status: "True", Reason: event.Reason, Message: event.Message, Since: event.CreationTimestamp.Time}, ref
		}
	}
	return platform.Condition{}, ref
}

func (w *walk) uncreated(workload snapshot.Object) []Cause {
	failure, reporter := w.creationFailure(workload)
	if !failure.True() {
		return nil
	}
	ref, byClock := snapshot.RefTo(workload), w.byClock(failure.Since, platform.ProgressDeadline)
	causes := w.webhook(failure.Message, failure.Since)
	quota, account := exceededQuota.FindStringSubmatch(failure.Message), missingAccount.FindStringSubmatch(failure.Message)
	switch {
	case len(causes) > 0:
	case quota != nil:
		causes = found(ruleQuota, byClock, snapshot.Ref{Kind: "ResourceQuota", Namespace: ref.Namespace, Name: quota[2]}, "%s", failure.Message).
			fix("raise or remove the quota; a rollout needs room for its surge").list()
	case account != nil:
		causes = found(ruleMissingObject, byClock, snapshot.Ref{Kind: "ServiceAccount", Namespace: ref.Namespace, Name: account[1]}, "%s", failure.Message).
			fix("create the ServiceAccount").list()
	default:
		causes = found(ruleRolloutUnfinished, byClock, ref, "its pods cannot be created: %s", failure.Message).fix("fix what the message names").list()
	}
	if reporter == ref {
		return causes
	}
	return w.through(reporter, "cannot create pods: "+failure.Message, causes)
}

func (w *walk) unfinishedRollout(workload snapshot.Object, rollout platform.Rollout) Cause {
	ref := snapshot.RefTo(workload)
	var since time.Time
	if rollout.Observed {
		for _, pod := range w.cluster.PodsOf(ref) {
			// Nothing records when a rollout began, but its operator's conditions changed then.
			since = latest(since, platform.PodCondition(pod, "Ready").Since, w.lastOperatorChange())
		}
	}
	cause := found(ruleRolloutUnfinished, w.byClock(since, platform.SlowOperator), ref, "%s%s", rollout, w.lastWarning(workload)).
		fix("read the workload's conditions and events")
	if deployment, ok := workload.(*appsv1.Deployment); ok {
		// A Deployment keeps its own clock.
		cause.Certainty = Suspect
		if progressing := platform.DeploymentCondition(deployment, "Progressing"); deployment.Spec.Paused && rollout.Updated < rollout.Wanted {
			cause = found(ruleRolloutUnfinished, Proven, ref, "its rollout is paused: %s", rollout).fix("run `oc rollout resume` on it")
		} else if progressing.False() {
			cause.Certainty, cause.Summary = Overdue, progressing.String()
		}
	}
	if !w.complete("Pod") && len(w.cluster.PodsOf(ref)) == 0 {
		return cause.wanting(inspectCommand(ref.Namespace))
	}
	return cause
}

func (w *walk) job(job *batchv1.Job) []Cause {
	ref, failed := snapshot.RefTo(job), platform.JobCondition(job, "Failed")
	switch {
	case platform.JobCondition(job, "Complete").True():
		return nil
	case failed.True() && isUnpackJob(job):
		return failedUnpackJob(job).list()
	case failed.True():
		// A CronJob will try again, and so do the operators that make their Jobs by the series.
		final := platform.JobSeries(job) == "" && len(job.OwnerReferences) == 0 && !platform.AppliedByOperator(job)
		return found(ruleJobFailed, w.provenOr(final, failed.Since, platform.SlowOperator), ref, "%s", failed).
			fix("read its pods' logs, fix the fault, and delete the Job").seeing(oc(ref.Namespace, "logs", "job/"+ref.Name)).list()
	}
	return firstOf(
		func() []Cause { return slices.Concat(w.uncreated(job), w.podsOf(ref)) },
		func() []Cause {
			return found(ruleRolloutUnfinished, w.byClock(job.CreationTimestamp.Time, platform.DrainDeadline), ref, "it has been running%s", w.lasting(job.CreationTimestamp.Time)).
				fix("read its pods' logs").list()
		},
	)
}

// lastWarning gives "; <reason>: <message>" of an object's newest Warning event, or "".
func (w *walk) lastWarning(object snapshot.Object) string {
	if events := w.recentWarnings(object); len(events) > 0 {
		return "; " + events[0].Reason + ": " + events[0].Message
	}
	return ""
}

func (w *walk) recentWarnings(object snapshot.Object) []*corev1.Event {
	return w.cluster.Warnings(object, w.cluster.Time().Add(-eventLife))
}
