package converge

import (
	"fmt"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"

	"github.com/hopcheck/hopcheck/e2e/internal/lookup"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// HostedTarget names the HostedCluster whose guest is judged.
type HostedTarget struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Requested is the image that its spec must hold, or "" for any.
	Requested string `json:"requested,omitempty"`
	// NodePools is true if they must reach the release too, and not only their own spec.
	NodePools bool `json:"nodePools,omitempty"`
}

// HostedCluster gives the target's HostedCluster, or nil.
func (t Target) HostedCluster(cluster *snapshot.Snapshot) *hyperv1.HostedCluster {
	if t.Hosted == nil {
		return nil
	}
	return snapshot.Get[*hyperv1.HostedCluster](cluster.Management(), t.Hosted.Namespace, t.Hosted.Name)
}

// NodePools gives those of the target's HostedCluster, by name.
func (t Target) NodePools(cluster *snapshot.Snapshot) []*hyperv1.NodePool {
	hosted := t.HostedCluster(cluster)
	if hosted == nil {
		return nil
	}
	return lookup.NodePools(cluster, hosted)
}

// judgeHosted checks the target's HostedCluster or, when no release is asked after, all that a
// management cluster holds.
func (j *judgement) judgeHosted(asked Target) Result {
	management := j.cluster.Management()
	all := snapshot.All[*hyperv1.HostedCluster](management)
	if asked.Hosted == nil && (len(all) == 0 || asked.Version+asked.Image != "") {
		return Result{Goal: Hosted, State: NotApplicable, Reason: "no hosted cluster is being upgraded"}
	}
	return j.judge(management, definition{Hosted, []string{"HostedCluster", "NodePool", "Deployment", "Pod"}, func(*judgement) {
		if asked.Hosted == nil {
			for _, hosted := range all {
				j.hosted(hosted, "")
			}
			return
		}
		hosted := asked.HostedCluster(j.cluster)
		if hosted == nil {
			j.blockRef(snapshot.Ref{Kind: "HostedCluster", Namespace: asked.Hosted.Namespace, Name: asked.Hosted.Name}, "does not exist")
			return
		}
		j.hosted(hosted, platform.ReleaseName(j.target.release()))
		// The management snapshot holds only the control plane's namespace.
		plane := &judgement{cluster: management, judged: func(string) bool { return true }}
		plane.workloads()
		j.blockers = append(j.blockers, plane.blockers...)
	}})
}

func (j *judgement) hosted(hosted *hyperv1.HostedCluster, version string) {
	if fact := hostedFact(hosted, version); fact != "" {
		j.block(hosted, "%s", fact)
	}
	if j.target.Hosted == nil || !j.target.Hosted.NodePools {
		version = ""
	}
	for _, pool := range lookup.NodePools(j.cluster, hosted) {
		if fact := nodePoolFact(pool, version); fact != "" {
			j.block(pool, "%s", fact)
		}
	}
}

// hostedFact says how a HostedCluster has not converged, or gives "". It compares versions and not images, since HyperShift
// may have resolved the image to a digest.
func hostedFact(hosted *hyperv1.HostedCluster, version string) string {
	if refusal, refused := platform.HostedRefusal(hosted); refused {
		return refusal.String()
	}
	newest, completed := platform.HostedNewest(hosted)
	switch {
	case version != "" && newest.Version != version:
		return fmt.Sprintf("has not accepted the update to %s, and is at %s", version, newest.Version)
	case !completed:
		return fmt.Sprintf("%s is Partial; %s",
			newest.Version, platform.StandardCondition(hosted.Status.Conditions, "ClusterVersionProgressing"))
	}
	if available := platform.StandardCondition(hosted.Status.Conditions, "Available"); !available.True() {
		return available.String()
	}
	for _, name := range []string{"Degraded", "Progressing"} {
		if condition := platform.StandardCondition(hosted.Status.Conditions, name); condition.True() {
			return condition.String()
		}
	}
	return ""
}

func nodePoolFact(pool *hyperv1.NodePool, version string) string {
	if refusal, refused := platform.NodePoolRefusal(pool); refused {
		return refusal.String()
	}
	for _, name := range []string{
		hyperv1.NodePoolUpdatingVersionConditionType, hyperv1.NodePoolUpdatingConfigConditionType,
		hyperv1.NodePoolUpdatingPlatformMachineTemplateConditionType,
	} {
		// A failed in-place update is False too.
		updating := platform.NodePoolCondition(pool, name)
		if updating.True() || updating.Reason == hyperv1.NodePoolInplaceUpgradeFailedReason {
			return updating.String()
		}
	}
	switch {
	case version != "" && pool.Status.Version != version:
		return fmt.Sprintf("at %s, not %s", pool.Status.Version, version)
	case !platform.NodePoolObserved(pool):
		return "its controller has not seen the latest spec"
	case pool.Spec.Replicas != nil && pool.Status.Replicas != *pool.Spec.Replicas:
		return fmt.Sprintf("has %d of %d nodes", pool.Status.Replicas, *pool.Spec.Replicas)
	case pool.Status.Replicas == 0:
		return "" // an empty pool reports no healthy machines
	}
	for _, name := range []string{
		hyperv1.NodePoolAllMachinesReadyConditionType, hyperv1.NodePoolAllNodesHealthyConditionType, hyperv1.NodePoolReadyConditionType,
	} {
		if condition := platform.NodePoolCondition(pool, name); !condition.True() {
			return condition.String()
		}
	}
	return ""
}

// NodePoolDone reports whether a NodePool has finished its rollout of a version.
func NodePoolDone(pool *hyperv1.NodePool, version string) bool {
	return nodePoolFact(pool, version) == ""
}
