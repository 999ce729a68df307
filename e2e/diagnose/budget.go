package diagnose

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/hopcheck/hopcheck/e2e/internal/lookup"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const budgetRemedy = "add a replica, relax the PDB, or delete the pod"

// budgets explains a pod on a draining node as the eviction API would.
func (w *walk) budgets(pod *corev1.Pod, node *corev1.Node) []Cause {
	if pod.Status.Phase == corev1.PodPending {
		return nil
	}
	covering := w.selectionsIn(pod.Namespace).budgets[pod.Name]
	if len(covering) == 0 {
		return nil
	}
	budget, since := covering[0], cordonedSince(node)
	ref, status := snapshot.RefTo(budget), budget.Status
	if len(covering) > 1 {
		proven := endless(pod) && !slices.ContainsFunc(covering, managed)
		return found(ruleBudgetOverlap, w.provenOr(proven, since, platform.DrainDeadline), ref,
			"PDBs %s and %s both cover pod %s, and the eviction API refuses a pod with more than one", budget.Name, covering[1].Name, pod.Name).
			fix("change the selectors so that one PDB covers each pod").list()
	}
	if status.DisruptionsAllowed > 0 || (!platform.PodReady(pod) && evictsUnhealthy(budget)) {
		return nil
	}
	pods := w.livePods(pod.Namespace, budget.Spec.Selector)
	if status.ExpectedPods > status.DesiredHealthy {
		// The budget would allow the eviction if its pods were well, so the fault is theirs.
		var causes []Cause
		for _, other := range pods {
			causes = append(causes, w.through(snapshot.RefTo(other), platform.PodState(other), firm(w.ownFault(other)))...)
		}
		if len(causes) > 0 {
			return w.through(ref, "allows no disruption while its pods are unwell", causes)
		}
	}
	if w.neverAllows(budget, pods) && endless(pod) {
		return found(ruleBudget, Proven, ref, "the PDB needs %d of %d pods available, so pod %s can never be evicted",
			status.DesiredHealthy, status.ExpectedPods, pod.Name).fix(budgetRemedy).list()
	}
	return found(ruleBudget, w.byClock(since, platform.DrainDeadline), ref, "the PDB needs %d pods available and has %d, so pod %s cannot be evicted now",
		status.DesiredHealthy, status.CurrentHealthy, pod.Name).fix("bring its other pods up; or " + budgetRemedy).list()
}

func evictsUnhealthy(budget *policyv1.PodDisruptionBudget) bool {
	return ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, policyv1.IfHealthyBudget) == policyv1.AlwaysAllow ||
		(budget.Status.DesiredHealthy > 0 && budget.Status.CurrentHealthy >= budget.Status.DesiredHealthy)
}

// endless is false for a pod that will finish by itself, such as a CI job's under its budget.
func endless(pod *corev1.Pod) bool {
	return pod.Spec.RestartPolicy != corev1.RestartPolicyNever && pod.Spec.RestartPolicy != corev1.RestartPolicyOnFailure
}

// managed reports a budget that an operator owns. Storage and database operators hold theirs
// at 0 while they move data or a leader, and then open them.
func managed(budget *policyv1.PodDisruptionBudget) bool { return len(budget.OwnerReferences) > 0 }

// neverAllows reports whether a budget has no slack although all that it could have is there and well.
func (w *walk) neverAllows(budget *policyv1.PodDisruptionBudget, pods []*corev1.Pod) bool {
	status := budget.Status
	if managed(budget) || status.ObservedGeneration < budget.Generation || status.ExpectedPods > status.DesiredHealthy {
		return false
	}
	for _, pod := range pods {
		if !platform.PodServing(pod) {
			return false
		}
		// A whole-number minAvailable counts only the pods that exist, and more may be on their way.
		if rollout, known := platform.RolloutOf(w.cluster.Find(w.cluster.WorkloadOf(pod))); known && !rollout.Done() {
			return false
		}
		if metav1.GetControllerOfNoCopy(pod) == nil && w.guardMayReturn(pods) {
			return false
		}
	}
	return true
}

// guardMayReturn reports a master or an arbiter that is out of service and has none of the pods. Operators
// keep an ownerless guard pod on each, and make it again when the node is back.
func (w *walk) guardMayReturn(pods []*corev1.Pod) bool {
	return slices.ContainsFunc(snapshot.All[*corev1.Node](w.cluster), func(node *corev1.Node) bool {
		away := platform.Unavailable(node) || !w.past(platform.NodeCondition(node, "Ready").Since, platform.ProgressDeadline)
		return lookup.InControlPlane(w.cluster, node) && away &&
			!slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node.Name })
	}) && slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
		node := snapshot.Get[*corev1.Node](w.cluster, "", pod.Spec.NodeName)
		return node != nil && lookup.InControlPlane(w.cluster, node)
	})
}
