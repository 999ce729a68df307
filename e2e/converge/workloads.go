package converge

import (
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// workloads leaves out pods that no workload keeps running: failed installer pods and catalog
// pods that cannot pull their image lie about on healthy clusters.
func (j *judgement) workloads() {
	proxy := snapshot.Get[*configv1.Proxy](j.cluster, "", platform.ConfigName)
	version, _ := release.Parse(j.target.Version) // with no version, only annotated workloads need the proxy
	for _, workload := range j.cluster.Workloads() {
		if !j.judged(workload.GetNamespace()) {
			continue
		}
		rollout, _ := platform.RolloutOf(workload)
		lacking := platform.LackingProxy(workload, proxy, version.Minor())
		switch {
		case !rollout.Done():
			j.block(workload, "%s", rollout)
		case platform.StoppedOperator(workload):
			j.block(workload, "is scaled to zero, so what it reports is stale")
		case len(lacking) > 0:
			j.block(workload, "lacks the cluster Proxy's %s", strings.Join(lacking, ", "))
		}
	}
	for _, pod := range snapshot.All[*corev1.Pod](j.cluster) {
		// A workload replaces a pod that has ended, and nothing replaces a static one.
		ended := platform.PodFinished(pod) && pod.DeletionTimestamp == nil
		if (!ended && platform.PodServing(pod)) || (ended && !platform.IsMirror(pod)) || !j.judged(pod.Namespace) {
			continue
		}
		owner := j.cluster.WorkloadOf(pod).Kind
		if platform.IsMirror(pod) || slices.Contains([]string{"Deployment", "ReplicaSet", "DaemonSet", "StatefulSet"}, owner) {
			j.block(pod, "%s", platform.PodState(pod))
		}
	}
	j.services()
}
