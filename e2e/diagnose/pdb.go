package diagnose

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/hopcheck/hopcheck/e2e/internal/lookup"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// disruptionTimeout is how long the disruption controller counts an evicted pod that has not been deleted.
const disruptionTimeout = 2 * time.Minute

// pdbs explains a pod on a node that has been draining since a time, as the eviction API would.
func (w *walk) pdbs(pod *corev1.Pod, since time.Time) []Cause {
	covering := w.selectionsIn(pod.Namespace).pdbs[pod.Name]
	if pod.Status.Phase == corev1.PodPending || len(covering) == 0 {
		return nil
	}
	pdb := covering[0]
	ref, status := snapshot.RefTo(pdb), pdb.Status
	if len(covering) > 1 {
		return w.overlappingPDBs(pod, covering, since).list()
	}
	if status.DisruptionsAllowed > 0 || (!platform.PodReady(pod) && evictsUnhealthy(pdb)) {
		return nil
	}
	pods := w.livePods(pod.Namespace, pdb.Spec.Selector)
	if status.ExpectedPods > status.DesiredHealthy {
		// The PDB would allow the eviction if its pods were well, so the fault is theirs.
		var causes []Cause
		for _, other := range pods {
			causes = append(causes, w.through(snapshot.RefTo(other), platform.PodState(other), withoutSuspects(w.ownFault(other)))...)
		}
		if len(causes) > 0 {
			return w.through(ref, "allows no disruption while its pods are unhealthy", causes)
		}
		if causes := w.staleDisruptions(pdb); len(causes) > 0 {
			return causes
		}
	}
	k := w.operatorOfPDB(pdb, pod)
	if k.exists() {
		return w.operatorManagedPDB(pdb, k, pod, since)
	}
	remedy := pdbRemedy(pdb, k)
	if w.neverAllows(pdb, pods) && platform.RunsUntilDeleted(pod) {
		return found(rulePDB, Proven, ref, "the PDB needs %d of %d pods available, so pod %s can never be evicted",
			status.DesiredHealthy, status.ExpectedPods, pod.Name).fix("%s", remedy).list()
	}
	return found(rulePDB, w.byClock(since, platform.DrainDeadline), ref,
		"the PDB needs %d pods available and has %d, so pod %s cannot be evicted now",
		status.DesiredHealthy, status.CurrentHealthy, pod.Name).fix("bring its other pods up; or %s", remedy).list()
}

func (w *walk) overlappingPDBs(pod *corev1.Pod, covering []*policyv1.PodDisruptionBudget, since time.Time) Cause {
	kept := slices.ContainsFunc(covering, func(pdb *policyv1.PodDisruptionBudget) bool { return w.operatorOfPDB(pdb, pod).exists() })
	remedy := "change the selectors so that one PDB covers each pod"
	if kept {
		remedy = "narrow the selector of the PDB that no operator manages, so that one PDB covers each pod"
	}
	return found(rulePDBOverlap, w.provenOr(platform.RunsUntilDeleted(pod) && !kept, since, platform.DrainDeadline),
		snapshot.RefTo(covering[0]),
		"PDBs %s and %s both cover pod %s, and the eviction API refuses a pod with more than one",
		covering[0].Name, covering[1].Name, pod.Name).
		fix("%s", remedy)
}

// staleDisruptions explains a PDB that is closed only because it counts pods as evicted which never went.
func (w *walk) staleDisruptions(pdb *policyv1.PodDisruptionBudget) []Cause {
	for _, name := range slices.Sorted(maps.Keys(pdb.Status.DisruptedPods)) {
		evicted := pdb.Status.DisruptedPods[name].Time
		pod := snapshot.Get[*corev1.Pod](w.cluster, pdb.Namespace, name)
		if !w.past(evicted, disruptionTimeout) || (pod != nil && pod.DeletionTimestamp != nil) {
			continue
		}
		return found(rulePDBStale, w.byClock(evicted, platform.ProgressDeadline), snapshot.RefTo(pdb),
			"status.disruptedPods has counted pod %s as evicted%s, which uses up what the PDB allows; "+
				"the disruption controller should have dropped that entry after two minutes", name, w.forDuration(evicted)).
			fix("check that kube-controller-manager is running and read its log for this PDB; " +
				"then remove the entry from status.disruptedPods, on the status subresource").list()
	}
	return nil
}

func evictsUnhealthy(pdb *policyv1.PodDisruptionBudget) bool {
	return ptr.Deref(pdb.Spec.UnhealthyPodEvictionPolicy, policyv1.IfHealthyBudget) == policyv1.AlwaysAllow ||
		(pdb.Status.DesiredHealthy > 0 && pdb.Status.CurrentHealthy >= pdb.Status.DesiredHealthy)
}

// neverAllows reports whether a PDB has no slack although all that it could have is there and well.
func (w *walk) neverAllows(pdb *policyv1.PodDisruptionBudget, pods []*corev1.Pod) bool {
	status := pdb.Status
	if status.ObservedGeneration < pdb.Generation || status.ExpectedPods > status.DesiredHealthy {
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
