package diagnose

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/internal/health"
	"github.com/hopcheck/hopcheck/e2e/internal/lookup"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// operand explains an operator's own object that has not converged.
func (w *walk) operand(ref snapshot.Ref) []Cause {
	if w.unconverged[ref] == "" {
		return nil
	}
	for _, operator := range w.asked.Operators {
		named := func(operand scenario.Operand) bool { return operand.Kind == ref.Kind && operand.Name == ref.Name }
		if slices.ContainsFunc(operator.Operands, named) {
			return w.scenarioOperand(ref, operator)
		}
	}
	if object, untyped := w.cluster.Find(ref).(*unstructured.Unstructured); untyped {
		return w.unhealthyOperand(object)
	}
	return nil
}

// scenarioOperand explains an object that the scenario's expression finds unconverged, by its operator's namespace.
func (w *walk) scenarioOperand(ref snapshot.Ref, operator converge.OperatorTarget) []Cause {
	installed := operator.Installation(w.cluster)
	if !installed.Running {
		return w.explain(installed.Object)
	}
	return firstOf(
		func() []Cause { return slices.Concat(w.namespace(operator.Namespace), w.namespace(ref.Namespace)) },
		func() []Cause {
			general := found(ruleOperandUnfinished, Suspect, ref, "%s", w.unconverged[ref]).
				fix("read its status and its operator's log, and check the scenario's expression")
			pods := w.runningPods(operator.Namespace, "")
			return w.orDenied(w.quoteLogs(general, time.Time{}, pods...), pods).list()
		},
	)
}

func (w *walk) unhealthyOperand(object *unstructured.Unstructured) []Cause {
	ref, state := snapshot.RefTo(object), w.health.Of(object)
	failed := state.State == health.Failed
	pods := w.operatorPodsOf(object)
	c := w.complaintOf(platform.Condition{Message: state.Message, Since: state.Since},
		w.operatorSettled(pods), w.operandNamespaces(object)...)
	causes := slices.Concat(w.fromMessage(c), w.explainAll(w.ownedBy(object)))
	for _, namespace := range c.namespaces {
		causes = append(causes, w.namespace(namespace)...)
	}
	// A pod that is only starting does not explain an object that has failed.
	if len(withoutSuspects(causes)) > 0 || (len(causes) > 0 && !failed) {
		return causes
	}
	since := w.faultSince(state.Since)
	if !failed {
		since = latest(state.Since, w.lastReady(object))
	}
	general := found(ruleOperandUnfinished, w.byClock(since, graceForCount(state.Grace, state.Message)), ref, "%s", state.Message).
		fix("%s", cmp.Or(state.Remedy, "act on its message, and read its operator's log"))
	general.specificRemedy = state.Remedy != ""
	if general.Certainty == Suspect && !failed && !w.past(since, platform.ProgressDeadline/2) {
		return general.list() // an operator at work is no reason to read logs
	}
	c.final = c.final && (failed || general.Certainty != Suspect)
	return append(causes, w.byItsLogs(general, c, pods)...)
}

func (w *walk) customObjects() []*unstructured.Unstructured {
	if w.custom == nil {
		w.custom = append([]*unstructured.Unstructured{}, w.cluster.Custom()...)
	}
	return w.custom
}

// ownedBy gives the workloads, the pods and the further objects that an operand owns.
func (w *walk) ownedBy(operand *unstructured.Unstructured) (owned []snapshot.Ref) {
	candidates := w.cluster.Workloads()
	for _, pod := range snapshot.In[*corev1.Pod](w.cluster, operand.GetNamespace()) {
		if !platform.PodFinished(pod) {
			candidates = append(candidates, pod)
		}
	}
	for _, object := range w.customObjects() {
		candidates = append(candidates, object)
	}
	for _, object := range candidates {
		if lookup.Owns(operand, object) {
			owned = append(owned, snapshot.RefTo(object))
		}
	}
	return owned
}

// lastReady gives when a pod of an operand's last came up. An operator that replaces them one by one is making progress.
func (w *walk) lastReady(operand *unstructured.Unstructured) (last time.Time) {
	for _, workload := range append(w.ownedBy(operand), snapshot.RefTo(operand)) {
		for _, pod := range w.cluster.PodsOf(workload) {
			if platform.PodServing(pod) {
				last = latest(last, platform.PodCondition(pod, "Ready").Since)
			}
		}
	}
	return last
}

// operandNamespaces gives an operand's namespace, and that of the operator which OLM has installed for its kind.
func (w *walk) operandNamespaces(operand *unstructured.Unstructured) []string {
	homes := []string{operand.GetNamespace()}
	if csv := lookup.OperatorOf(w.cluster, operand); csv != nil {
		homes = append(homes, csv.Namespace)
	}
	return slices.DeleteFunc(slices.Compact(homes), func(namespace string) bool { return namespace == "" })
}

func (w *walk) operatorPodsOf(operand *unstructured.Unstructured) (pods []snapshot.Ref) {
	for _, namespace := range w.operandNamespaces(operand) {
		pods = slices.Concat(pods, w.runningPods(namespace, "operator"), w.runningPods(namespace, "controller-manager"))
	}
	return pods
}

// operatorSettled reports that OLM is not about to replace the operator whose pods these are.
func (w *walk) operatorSettled(pods []snapshot.Ref) bool {
	for _, pod := range pods {
		for ref := range w.unconverged {
			if ref.Namespace == pod.Namespace && (ref.Kind == "Subscription" || ref.Kind == "ClusterServiceVersion") {
				return false
			}
		}
	}
	return w.ranAWhile(pods)
}
