package converge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/internal/lookup"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/redact"
)

func (j *judgement) nodes() {
	pools := snapshot.All[*mcfgv1.MachineConfigPool](j.cluster)
	masters, workers := 0, 0
	for _, node := range snapshot.All[*corev1.Node](j.cluster) {
		if lookup.InControlPlane(j.cluster, node) {
			masters++
		} else {
			workers++
		}
		pool := platform.PoolOf(node, pools)
		facts := j.nodeFacts(node, pool)
		if pool == nil && j.needsPool(node, pools) {
			facts = append(facts, "in no MachineConfigPool")
		}
		if len(facts) > 0 {
			j.block(node, "%s", strings.Join(facts, "; "))
		}
	}
	j.expectEveryNode(masters+workers, pools)
	j.blockOnLostNodes(j.target.Masters, masters)
	if !lookup.Autoscaled(j.cluster) {
		j.blockOnLostNodes(j.target.Workers, workers)
	}
}

// expectEveryNode makes the goal unknown if a capture has fewer nodes than the pools count. A missing one may be at fault.
func (j *judgement) expectEveryNode(listed int, pools []*mcfgv1.MachineConfigPool) {
	counted := 0
	for _, pool := range pools {
		counted += int(pool.Status.MachineCount)
	}
	switch {
	case j.cluster.Coverage("Node") != snapshot.Partial:
	case listed < counted:
		j.unseen = fmt.Sprintf("the pools count %d nodes, and the capture lists %d", counted, listed)
	case listed == 0:
		j.unseen = "the capture lists no node"
	}
}

// needsPool reports whether it is a fault that none of the pools selects a node. No update would reach such a CoreOS node.
func (j *judgement) needsPool(node *corev1.Node, pools []*mcfgv1.MachineConfigPool) bool {
	trimmed := len(node.Labels) == 0 || slices.ContainsFunc(pools, func(pool *mcfgv1.MachineConfigPool) bool {
		return pool.Spec.NodeSelector == nil
	})
	if !platform.RunsCoreOS(node) || len(pools) == 0 || j.cluster.Hosted() || trimmed {
		return false
	}
	if j.cluster.Coverage("MachineConfigPool") == snapshot.Complete {
		return true
	}
	// A node's config is named for the pool that it was last in. A capture may lack that pool, or the one that takes new nodes.
	config := platform.ConfigOf(node).Current
	if config == "" {
		return slices.ContainsFunc(pools, func(pool *mcfgv1.MachineConfigPool) bool { return pool.Name == platform.Worker })
	}
	if !slices.ContainsFunc(pools, func(pool *mcfgv1.MachineConfigPool) bool {
		return strings.HasPrefix(config, "rendered-"+pool.Name+"-")
	}) {
		j.unseen = "the capture lacks the pool of node " + node.Name
		return false
	}
	return true
}

// blockOnLostNodes blocks on the nodes that are gone, unless as many others have taken their place.
func (j *judgement) blockOnLostNodes(before []string, now int) {
	for _, name := range before {
		if ref := (snapshot.Ref{Kind: "Node", Name: name}); now < len(before) && j.cluster.Find(ref) == nil {
			j.blockRef(ref, "was there before the hop, and is gone without a replacement")
		}
	}
}

func (j *judgement) nodeFacts(node *corev1.Node, pool *mcfgv1.MachineConfigPool) []string {
	var facts []string
	ready := platform.NodeCondition(node, "Ready")
	// People trim the status off nodes that they hand over. The pool's counts still cover those.
	if !ready.True() && (ready.Present() || j.cluster.Coverage("Node") == snapshot.Complete) {
		facts = append(facts, ready.String())
	}
	if node.Spec.Unschedulable {
		facts = append(facts, "cordoned")
	}
	if impairment, impaired := platform.Impairment(node); impaired {
		facts = append(facts, impairment.String())
	}
	config := platform.ConfigOf(node)
	switch {
	case config.Failed():
		facts = append(facts, redact.Line(config.State+": "+config.Reason, platform.MessageLimit))
	case config.Updating():
		facts = append(facts, "updating to "+config.Desired)
	case j.heldBack(pool):
		return facts
	case pool != nil && (config.Current != "" || j.cluster.Coverage("Node") == snapshot.Complete):
		if wanted := cmp.Or(pool.Spec.Configuration.Name, pool.Status.Configuration.Name); config.Current != wanted {
			facts = append(facts, fmt.Sprintf("on %s, not %s", cmp.Or(config.Current, "no config"), wanted))
		}
	}
	if fact := j.kubeletFact(node); fact != "" {
		facts = append(facts, fact)
	}
	return facts
}

func (j *judgement) kubeletFact(node *corev1.Node) string {
	info := node.Status.NodeInfo
	if release.IsKubernetes(j.target.Version) {
		if info.KubeletVersion == "v"+j.target.Version {
			return ""
		}
		return fmt.Sprintf("kubelet %s, not %s", info.KubeletVersion, j.target.Version)
	}
	// An update replaces the kubelet only on CoreOS.
	if info.OSImage != "" && !platform.RunsCoreOS(node) {
		return ""
	}
	version := j.target.Version
	if j.cluster.Hosted() && !j.target.WithNodes && (j.target.Hosted == nil || !j.target.Hosted.NodePools) {
		// The node follows its NodePool, which may lag the control plane.
		version = ""
		if pool := lookup.NodePoolOf(j.cluster, node); pool != nil {
			version = pool.Status.Version
		}
	}
	target, err := release.Parse(version)
	if err != nil {
		return ""
	}
	wanted, known := target.Minor().Kubernetes()
	kubelet, err := release.Parse(info.KubeletVersion)
	if !known || err != nil || kubelet.Minor() == wanted {
		return ""
	}
	// Early builds of a minor still ship the previous Kubernetes.
	if target.Prerelease() && kubelet.Minor() == (release.Minor{X: wanted.X, Y: wanted.Y - 1}) {
		return ""
	}
	return fmt.Sprintf("kubelet %s, not %s", info.KubeletVersion, wanted)
}
