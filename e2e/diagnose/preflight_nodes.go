package diagnose

import (
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/internal/lookup"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// staysBehind reports a pool, which may be nil, that is meant not to update.
func (f *forecast) staysBehind(pool *mcfgv1.MachineConfigPool) bool {
	if pool == nil {
		return f.Hop.ControlPlaneOnly
	}
	named := slices.Concat(f.Paused, f.Hop.Pause)
	return pool.Name != platform.Master && (f.Hop.ControlPlaneOnly || slices.Contains(named, pool.Name) || slices.Contains(named, scenario.AllPools))
}

// drains reports whether the hop must empty a node, which may be one that was not captured.
func (f *forecast) drains(name string) bool {
	node, pools := snapshot.Get[*corev1.Node](f.cluster, "", name), snapshot.All[*mcfgv1.MachineConfigPool](f.cluster)
	switch {
	case lookup.SingleNode(f.cluster):
		return false
	case node == nil:
		return !f.Hop.ControlPlaneOnly
	}
	pool := platform.PoolOf(node, pools)
	return !f.staysBehind(pool) && (pool != nil || len(pools) == 0) && !f.drainIsBounded(node)
}

func (f *forecast) poolChecks() {
	for _, pool := range snapshot.All[*mcfgv1.MachineConfigPool](f.cluster) {
		if pool.Spec.Paused && pool.Status.MachineCount > 0 && !f.staysBehind(pool) {
			cause := f.pausedPool(pool, true)
			cause.Certainty = Proven
			f.add(true, cause.fix("set spec.paused to false, or mean it, with --control-plane-only"))
		}
		if degraded := platform.PoolCondition(pool, "Degraded"); degraded.True() || pool.Status.DegradedMachineCount > 0 {
			f.add(true, firstOf(func() []Cause { return f.explain(snapshot.RefTo(pool)) }, func() []Cause {
				return found(rulePoolUnfinished, Overdue, snapshot.RefTo(pool), "%s", degraded).fix("fix the pool first").list()
			})...)
		}
	}
}

func (f *forecast) nodeChecks() {
	nodes, pools := snapshot.All[*corev1.Node](f.cluster), snapshot.All[*mcfgv1.MachineConfigPool](f.cluster)
	out := func(node *corev1.Node) bool {
		return (down(node) || node.Spec.Unschedulable) && !platform.ConfigOf(node).Updating()
	}
	size, unavailable := map[*mcfgv1.MachineConfigPool]int{}, map[*mcfgv1.MachineConfigPool]int{}
	for _, node := range nodes {
		pool := platform.PoolOf(node, pools)
		if size[pool]++; out(node) {
			unavailable[pool]++
		}
	}
	for _, node := range nodes {
		if pool := platform.PoolOf(node, pools); out(node) {
			// A pool with no slot left never begins. With some, the other nodes still update.
			halts := platform.IsMaster(node) || (pool != nil && !f.staysBehind(pool) && unavailable[pool] >= platform.MaxUnavailable(pool, size[pool]))
			f.add(halts, f.explain(snapshot.RefTo(node))...)
		}
		f.skew(node)
	}
}

func (f *forecast) skew(node *corev1.Node) {
	server, known := f.to.Minor().Kubernetes()
	if !known {
		server = f.to.Minor()
	}
	kubelet, err := release.Parse(node.Status.NodeInfo.KubeletVersion)
	// Kubernetes has allowed three minors since 1.28, and OpenShift supports two.
	if behind := server.Y - kubelet.Minor().Y; f.minor && err == nil && behind > 2 {
		f.add(behind > 3 || !server.AtLeast(1, 28), found(ruleSkew, Proven, snapshot.RefTo(node), "its kubelet %s would be %d minors behind the API server", kubelet.Minor(), behind).
			fix("update the node first"))
	}
}
