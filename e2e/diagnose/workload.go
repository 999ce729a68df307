package diagnose

import (
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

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
		func() []Cause { return slices.Concat(w.uncreatedPods(workload), w.podsOf(ref)) },
		func() []Cause { return w.unfinishedRollout(workload, rollout).list() },
	)
}

// podsOf explains the pods of a workload that have not finished.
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
		progressing := platform.DeploymentCondition(deployment, "Progressing")
		if deployment.Spec.Paused && rollout.Updated < rollout.Wanted {
			cause = found(ruleRolloutUnfinished, Proven, ref, "its rollout is paused: %s", rollout).fix("run `oc rollout resume` on it")
		} else if progressing.False() {
			cause.Certainty, cause.Summary = Overdue, progressing.String()
		}
	}
	if !w.sawAll("Pod") && len(w.cluster.PodsOf(ref)) == 0 {
		return cause.withCollect(inspectCommand(ref.Namespace))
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

func (w *walk) workloadsIn(namespace string) (workloads []snapshot.Object) {
	for _, deployment := range snapshot.In[*appsv1.Deployment](w.cluster, namespace) {
		workloads = append(workloads, deployment)
	}
	for _, set := range snapshot.In[*appsv1.DaemonSet](w.cluster, namespace) {
		workloads = append(workloads, set)
	}
	for _, set := range snapshot.In[*appsv1.StatefulSet](w.cluster, namespace) {
		workloads = append(workloads, set)
	}
	return workloads
}

// workloadKind gives "Deployment" for a word such as "deployments", and "" for one that names no kind of workload.
func workloadKind(word string) string {
	return map[string]string{
		"deployment": "Deployment", "daemonset": "DaemonSet", "statefulset": "StatefulSet",
	}[strings.TrimSuffix(strings.ToLower(word), "s")]
}

// namespace explains whatever is unconverged in a namespace.
func (w *walk) namespace(name string) []Cause {
	var refs []snapshot.Ref
	for _, workload := range w.workloadsIn(name) {
		refs = append(refs, snapshot.RefTo(workload))
	}
	for _, job := range snapshot.In[*batchv1.Job](w.cluster, name) {
		refs = append(refs, snapshot.RefTo(job))
	}
	for _, pod := range snapshot.In[*corev1.Pod](w.cluster, name) {
		refs = append(refs, snapshot.RefTo(pod))
	}
	return w.explainAll(slices.DeleteFunc(refs, func(ref snapshot.Ref) bool { return w.unconverged[ref] == "" }))
}

// keepsOldPods reports a rolling update that removes no pod before a new one is available.
func keepsOldPods(deployment *appsv1.Deployment) bool {
	strategy := deployment.Spec.Strategy
	if strategy.Type == appsv1.RecreateDeploymentStrategyType {
		return false
	}
	limit := intstr.FromString("25%")
	if strategy.RollingUpdate != nil {
		limit = ptr.Deref(strategy.RollingUpdate.MaxUnavailable, limit)
	}
	unavailable, err := intstr.GetScaledValueFromIntOrPercent(&limit, int(ptr.Deref(deployment.Spec.Replicas, 1)), false)
	return err == nil && unavailable == 0
}
