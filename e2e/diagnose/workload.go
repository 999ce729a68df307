package diagnose

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// A controller's retries are at most about 17 minutes apart, so an older event is history.
const eventLife = 20 * time.Minute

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
		cause = cause.graded(Suspect)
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
