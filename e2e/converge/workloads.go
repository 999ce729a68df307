package converge

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// workloads leaves out pods that no workload keeps running: failed installer pods and catalog
// pods that cannot pull their image lie about on healthy clusters.
func (j *judgement) workloads() {
	for _, workload := range j.cluster.Workloads() {
		if rollout, _ := platform.RolloutOf(workload); j.judged(workload.GetNamespace()) && !rollout.Done() {
			j.block(workload, "%s", rollout)
		}
	}
	for _, pod := range snapshot.All[*corev1.Pod](j.cluster) {
		if !j.judged(pod.Namespace) || (platform.PodFinished(pod) && pod.DeletionTimestamp == nil) || platform.PodServing(pod) {
			continue
		}
		owner := j.cluster.WorkloadOf(pod).Kind
		if platform.IsMirror(pod) || slices.Contains([]string{"Deployment", "ReplicaSet", "DaemonSet", "StatefulSet"}, owner) {
			j.block(pod, "%s", platform.PodState(pod))
		}
	}
}
