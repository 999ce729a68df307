package diagnose

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// toBeEvicted gives those of the pods that the hop will evict.
func (f *forecast) toBeEvicted(pods []*corev1.Pod) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool {
		return !platform.Evictable(pod) || pod.Spec.NodeName == "" || platform.PodFinished(pod) ||
			pod.DeletionTimestamp != nil || !f.drains(pod.Spec.NodeName)
	})
}

// whyConfined says what keeps a pod off every node but its own, or gives "".
func (f *forecast) whyConfined(pod *corev1.Pod) (why string, lasting bool) {
	var reasons []string
	lasting = !f.nodeMayJoin(pod)
	for _, node := range snapshot.All[*corev1.Node](f.cluster) {
		if node.Name == pod.Spec.NodeName {
			continue
		}
		constraint := f.lastingConstraint(pod, node)
		if constraint == "" {
			constraint, _, _ = f.presentConstraint(pod, node)
			if constraint == "" {
				return "", false
			}
			lasting = false
		}
		if !slices.Contains(reasons, constraint) {
			reasons = append(reasons, constraint)
		}
	}
	return listFirst(reasons, 3), lasting
}

func (f *forecast) podChecks() {
	seen := map[snapshot.Ref]bool{}
	for _, pod := range snapshot.All[*corev1.Pod](f.cluster) {
		if pod.DeletionTimestamp != nil && platform.Evictable(pod) && f.drains(pod.Spec.NodeName) {
			for _, cause := range withoutSuspects(f.terminating(pod)) {
				f.add(cause.Certainty == Proven, cause)
			}
		}
		if workload := f.cluster.WorkloadOf(pod); !seen[workload] {
			seen[workload] = true
			if pods := f.toBeEvicted(f.cluster.PodsOf(workload)); len(pods) > 0 {
				f.workloadChecks(workload, pods)
			}
		}
	}
}

func (f *forecast) workloadChecks(workload snapshot.Ref, pods []*corev1.Pod) {
	pod := pods[0]
	if finalizers := foreignFinalizers(pod); len(finalizers) > 0 {
		f.add(false, found(ruleTerminating, Suspect, snapshot.RefTo(pod),
			"its eviction will wait for finalizer %s", listFirst(finalizers, 3)).
			fix("check that the finalizer's controller is running"))
	}
	node := snapshot.Get[*corev1.Node](f.cluster, "", pod.Spec.NodeName)
	if node == nil || workload.Kind == "Pod" || !platform.RunsUntilDeleted(pod) {
		return
	}
	// Replicas on other nodes carry a workload while one waits for its own.
	home := f.lastingConstraint(pod, node)
	alone := !slices.ContainsFunc(f.cluster.PodsOf(workload), func(other *corev1.Pod) bool {
		return other.Spec.NodeName != node.Name && !platform.PodFinished(other)
	})
	if home == "" && !alone {
		return
	}
	switch why, lasting := f.whyConfined(pod); {
	case why == "":
	case home != "":
		f.add(lasting && platform.OwnsNamespace(pod.Namespace), found(ruleStranded, Proven, workload,
			"once evicted, pod %s fits no node, not even its own: %s", pod.Name, home).
			fix("restore the node's labels and taints, or change the workload's placement"))
	default:
		f.add(false, found(ruleStranded, Suspect, workload,
			"it will be down while node %s updates, since pod %s fits no other: %s", node.Name, pod.Name, why).
			fix("make room for it on a second node, or plan for the outage"))
	}
}

func (f *forecast) vmChecks() {
	for _, vm := range snapshot.All[*platform.VirtualMachineInstance](f.cluster) {
		if vm.Status.NodeName != "" && f.drains(vm.Status.NodeName) {
			f.add(true, unmovable(vm)...)
		}
	}
}
