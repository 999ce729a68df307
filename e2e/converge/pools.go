package converge

import (
	"fmt"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/hopcheck/hopcheck/e2e/internal/lookup"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

func (j *judgement) pools() {
	pools := snapshot.All[*mcfgv1.MachineConfigPool](j.cluster)
	if len(pools) == 0 && !j.cluster.Hosted() {
		j.missing(snapshot.Ref{Kind: "MachineConfigPool", Name: platform.Master})
	}
	arbiter := snapshot.Ref{Kind: "MachineConfigPool", Name: platform.Arbiter}
	if len(pools) > 0 && lookup.HasArbiter(j.cluster) && j.cluster.Find(arbiter) == nil {
		j.missing(arbiter)
	}
	for _, pool := range pools {
		if fact := j.poolFact(pool); fact != "" {
			if pool.Spec.Paused {
				fact = "paused; " + fact
			}
			j.block(pool, "%s", fact)
		} else if behind := pool.Status.MachineCount - pool.Status.UpdatedMachineCount; behind > 0 {
			j.note("%s is paused on purpose, so %d of its nodes are not updated", snapshot.RefTo(pool), behind)
		}
	}
}

func (j *judgement) poolFact(pool *mcfgv1.MachineConfigPool) string {
	status := pool.Status
	counts := fmt.Sprintf("%d of %d nodes updated", status.UpdatedMachineCount, status.MachineCount)
	if status.DegradedMachineCount > 0 {
		return fmt.Sprintf("%s, %d degraded", counts, status.DegradedMachineCount)
	}
	for _, name := range []string{"RenderDegraded", "ImageBuildDegraded", "Degraded", "NodeDegraded"} {
		if degraded := platform.PoolCondition(pool, name); degraded.True() {
			return degraded.String()
		}
	}
	// spec.configuration is missing in 4.1.
	moving := pool.Spec.Configuration.Name != "" && pool.Spec.Configuration.Name != status.Configuration.Name
	switch updated := platform.PoolCondition(pool, "Updated"); {
	case status.ObservedGeneration < pool.Generation:
		return "its controller has not seen the latest spec"
	case status.MachineCount < lookup.FewestNodes(j.cluster, pool.Name):
		return fmt.Sprintf("has %d nodes, and the cluster's topology needs %d",
			status.MachineCount, lookup.FewestNodes(j.cluster, pool.Name))
	case status.MachineCount == 0 && pool.Spec.Paused, j.heldBack(pool):
		return ""
	case moving || status.UpdatedMachineCount != status.MachineCount:
		return counts
	case status.ReadyMachineCount != status.MachineCount || status.UnavailableMachineCount > 0:
		return fmt.Sprintf("%d of %d nodes ready", status.ReadyMachineCount, status.MachineCount)
	case !updated.True():
		return updated.String()
	case slices.Contains(j.target.Superseded, status.Configuration.Name):
		return "its rendered config is still the previous release's"
	}
	return j.outdatedConfig(status.Configuration.Name)
}

// outdatedConfig catches a pool that is Updated only because its new config is not rendered yet.
func (j *judgement) outdatedConfig(name string) string {
	config := snapshot.Get[*mcfgv1.MachineConfig](j.cluster, "", name)
	if config == nil {
		if j.cluster.Coverage("MachineConfig") == snapshot.Complete {
			return fmt.Sprintf("its config %q does not exist", name)
		}
		return ""
	}
	if rendered := config.Annotations[platform.ReleaseVersionAnnotation]; rendered != "" {
		if target := platform.ReleaseName(j.target.release()); target != "" && rendered != target {
			return fmt.Sprintf("its config is for %s, not %s", rendered, target)
		}
		return ""
	}
	// Old releases name only the controller's build. The version goal vouches for the masters'.
	master := snapshot.Get[*mcfgv1.MachineConfigPool](j.cluster, "", platform.Master)
	if master == nil {
		return ""
	}
	reference := snapshot.Get[*mcfgv1.MachineConfig](j.cluster, "", master.Status.Configuration.Name)
	if reference != nil &&
		reference.Annotations[platform.ControllerBuildAnnotation] != config.Annotations[platform.ControllerBuildAnnotation] {
		return "its config and the masters' config were rendered by different releases"
	}
	return ""
}

// heldBack reports a pool, which may be nil, that the run has paused. Its nodes need only be healthy.
func (j *judgement) heldBack(pool *mcfgv1.MachineConfigPool) bool {
	return pool != nil && pool.Spec.Paused && !platform.RequiredForUpgrade(pool) && slices.Contains(j.target.Paused, pool.Name)
}
