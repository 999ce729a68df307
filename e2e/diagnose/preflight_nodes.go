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
	meant := f.Hop.ControlPlaneOnly || slices.Contains(named, pool.Name) || slices.Contains(named, scenario.AllPools)
	return meant && !platform.RequiredForUpgrade(pool)
}

// drains reports whether the hop must empty a node, which may be one that was not captured.
func (f *forecast) drains(name string) bool {
	node := snapshot.Get[*corev1.Node](f.cluster, "", name)
	pools := snapshot.All[*mcfgv1.MachineConfigPool](f.cluster)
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
		f.pauseCheck(pool)
		f.quorumCheck(pool)
		if degraded := platform.PoolCondition(pool, "Degraded"); poolBroken(pool) {
			f.add(true, firstOf(func() []Cause { return f.explain(snapshot.RefTo(pool)) }, func() []Cause {
				return found(rulePoolUnfinished, Overdue, snapshot.RefTo(pool), "%s", degraded).fix("fix the pool first").list()
			})...)
		}
	}
}

func (f *forecast) pauseCheck(pool *mcfgv1.MachineConfigPool) {
	required := platform.RequiredForUpgrade(pool)
	switch {
	case pool.Status.MachineCount == 0 || f.staysBehind(pool):
	case pool.Spec.Paused:
		cause := f.pausedPool(pool, true)
		cause.Certainty = Proven
		if !required {
			cause = cause.fix("set spec.paused to false; if the pool is paused on purpose, use --control-plane-only")
		}
		f.add(true, cause)
	case required && slices.Contains(f.Hop.Pause, pool.Name):
		f.add(true, found(rulePaused, Proven, snapshot.RefTo(pool),
			"the hop would pause the pool, and no update can finish without its nodes").
			fix("leave the pool out of the hop's pause list"))
	}
}

// quorumCheck only warns, since etcd's PDB should hold the second drain back.
func (f *forecast) quorumCheck(pool *mcfgv1.MachineConfigPool) {
	masters := int(pool.Status.MachineCount)
	members := masters
	if lookup.HasArbiter(f.cluster) {
		members++
	}
	// One at a time is the least that an update can do. With two members, fencing covers for the one that is away.
	spare := max((members-1)/2, 1)
	if together := min(platform.MaxUnavailable(pool, masters), masters); pool.Name == platform.Master && together > spare {
		f.add(false, found(ruleQuorum, Suspect, snapshot.RefTo(pool), "it lets %d of etcd's %d members update at once", together, members).
			fix("remove spec.maxUnavailable"))
	}
}

func (f *forecast) nodeChecks() {
	nodes := snapshot.All[*corev1.Node](f.cluster)
	pools := snapshot.All[*mcfgv1.MachineConfigPool](f.cluster)
	out := func(node *corev1.Node) bool {
		return (nodeDown(node) || node.Spec.Unschedulable) && !platform.ConfigOf(node).Updating()
	}
	size := map[*mcfgv1.MachineConfigPool]int{}
	unavailable := map[*mcfgv1.MachineConfigPool]int{}
	for _, node := range nodes {
		pool := platform.PoolOf(node, pools)
		size[pool]++
		if out(node) {
			unavailable[pool]++
		}
	}
	for _, node := range nodes {
		if pool := platform.PoolOf(node, pools); out(node) {
			// A pool with no slot left never begins. With some, the other nodes still update.
			full := pool != nil && !f.staysBehind(pool) && unavailable[pool] >= platform.MaxUnavailable(pool, size[pool])
			f.add(full || lookup.InControlPlane(f.cluster, node), f.explain(snapshot.RefTo(node))...)
		}
		f.skewCheck(node)
	}
}

func (f *forecast) skewCheck(node *corev1.Node) {
	server, known := f.to.Minor().Kubernetes()
	if !known {
		server = f.to.Minor()
	}
	kubelet, err := release.Parse(node.Status.NodeInfo.KubeletVersion)
	// Kubernetes has allowed three minors since 1.28, and OpenShift supports two.
	if behind := server.Y - kubelet.Minor().Y; f.minor && err == nil && behind > 2 {
		f.add(behind > 3 || !server.AtLeast(1, 28), found(ruleSkew, Proven, snapshot.RefTo(node),
			"its kubelet %s would be %d minors behind the API server", kubelet.Minor(), behind).
			fix("update the node first"))
	}
}
