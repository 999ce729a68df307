package diagnose

import (
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/internal/platform"
)

// placementRemedy says how to place a pod that asks for a control-plane node, on a cluster that has none.
func (w *walk) placementRemedy(pod *corev1.Pod) string {
	const (
		reason = "a hosted cluster has no control-plane nodes: "
		// HyperConverged's operator overwrites whatever is set on the KubeVirt that it owns.
		field = "set spec.infra.nodePlacement, even to {}, on the HyperConverged " +
			"(spec.deployment.nodePlacements.infra in its v1 API), or on the KubeVirt if there is no HyperConverged"
	)
	job, _ := w.cluster.Find(w.cluster.WorkloadOf(pod)).(*batchv1.Job)
	_, ofKubeVirt := pod.Labels[platform.KubeVirtLabel]
	switch {
	case job != nil && platform.WritesInstallStrategy(job):
		// The placement is no part of what the Job is known by, so virt-operator goes on waiting for the old one.
		return reason + field + "; then delete Job " + job.Name + ", which virt-operator does not replace by itself"
	case ofKubeVirt:
		return reason + field + "; then delete any Pending install-strategy Job, which virt-operator does not replace by itself"
	}
	return reason + "change the workload's placement"
}
