package display

import (
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

// nodeCounter counts the nodes that a hop is done with. The nodes goal cannot tell: it has nothing
// against a node until its pool has a new config, which comes late in a hop.
type nodeCounter struct {
	// title names the hop, and before has its nodes as they were first seen.
	title  string
	before map[string]installation
}

// installation is what an update of a node changes.
type installation struct {
	uid             types.UID
	config, kubelet string
}

func installationOf(node *corev1.Node) installation {
	return installation{uid: node.UID, config: platform.ConfigOf(node).Current, kubelet: node.Status.NodeInfo.KubeletVersion}
}

func (c *nodeCounter) count(title string, status wait.Status) (nodes tally) {
	all := snapshot.All[*corev1.Node](status.Cluster)
	if c.before == nil || c.title != title {
		c.title, c.before = title, map[string]installation{}
		for _, node := range all {
			c.before[node.Name] = installationOf(node)
		}
	}
	blocked := map[snapshot.Ref]bool{}
	for _, blocker := range status.Goals.Of(converge.Nodes).Blockers {
		blocked[blocker.Object] = true
	}
	rolledOut := !slices.ContainsFunc([]converge.Goal{converge.Version, converge.Pools, converge.Hosted}, func(goal converge.Goal) bool {
		return len(status.Goals.Of(goal).Blockers) > 0
	})
	pools := snapshot.All[*mcfgv1.MachineConfigPool](status.Cluster)
	for _, node := range all {
		if len(status.Target.Paused) > 0 && inPools(node, pools, status.Target.Paused) {
			continue
		}
		nodes.total++
		updated := rolledOut || c.before[node.Name] != installationOf(node) || hasTargetConfig(node, status)
		if updated && !blocked[snapshot.RefTo(node)] {
			nodes.done++
		}
	}
	return nodes
}

func inPools(node *corev1.Node, pools []*mcfgv1.MachineConfigPool, names []string) bool {
	pool := platform.PoolOf(node, pools)
	return pool != nil && slices.Contains(names, pool.Name)
}

// hasTargetConfig knows the nodes that were updated before the run first saw them.
func hasTargetConfig(node *corev1.Node, status wait.Status) bool {
	config := snapshot.Get[*mcfgv1.MachineConfig](status.Cluster, "", platform.ConfigOf(node).Current)
	return config != nil && status.Target.Version != "" && !slices.Contains(status.Target.Superseded, config.Name) &&
		config.Annotations[platform.ReleaseVersionAnnotation] == status.Target.Version
}
