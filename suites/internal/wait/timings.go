package wait

import (
	"cmp"
	"slices"
	"time"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// Timings fills in the defaults, which depend on the cluster and on what it is doing.
func Timings(given scenario.Timings, cluster *snapshot.Snapshot) scenario.Timings {
	nodes := snapshot.All[*corev1.Node](cluster)
	defaults := scenario.Timings{
		Settle: time.Minute, Confirm: 2 * time.Minute, Accept: platform.ProgressDeadline, Stall: platform.SlowOperator,
		Timeout: 3*time.Hour + time.Duration(len(nodes))*2*platform.ProgressDeadline,
	}
	if nodesUpdating(cluster) {
		defaults.Stall = platform.DrainDeadline
	}
	if cluster.Simulated() {
		defaults = scenario.Timings{
			Settle: time.Second, Confirm: platform.Simulate(defaults.Confirm), Accept: platform.Simulate(defaults.Accept),
			Stall: platform.Simulate(defaults.Stall), Timeout: 3 * platform.Simulate(defaults.Timeout),
		}
	}
	return scenario.Timings{
		Settle: cmp.Or(given.Settle, defaults.Settle), Confirm: cmp.Or(given.Confirm, defaults.Confirm),
		// Someone who asks for a longer confirmation means a refusal too.
		Accept: cmp.Or(given.Accept, max(defaults.Accept, given.Confirm)),
		Stall:  cmp.Or(given.Stall, defaults.Stall), Timeout: cmp.Or(given.Timeout, defaults.Timeout),
	}
}

func nodesUpdating(cluster *snapshot.Snapshot) bool {
	return slices.ContainsFunc(snapshot.All[*corev1.Node](cluster), func(node *corev1.Node) bool {
		return node.Spec.Unschedulable || platform.ConfigOf(node).Updating()
	}) || slices.ContainsFunc(snapshot.All[*hyperv1.NodePool](cluster.Management()), func(pool *hyperv1.NodePool) bool {
		return platform.NodePoolCondition(pool, hyperv1.NodePoolUpdatingVersionConditionType).True()
	})
}
