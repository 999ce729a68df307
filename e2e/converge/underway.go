package converge

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// Underway gives the last release that a cluster wholly reached, and whether it has been asked to
// leave it. An update is under way until the pools have it, which is after it is Completed.
func Underway(cluster *snapshot.Snapshot) (last configv1.Release, leaving bool) {
	cv := cluster.Version()
	if cv == nil {
		return last, false
	}
	for i, entry := range cv.Status.History {
		if entry.State != configv1.CompletedUpdate || (i == 0 && len(cv.Status.History) > 1 && poolsLag(cluster, entry)) {
			continue
		}
		last = configv1.Release{Version: entry.Version, Image: entry.Image}
		aim := Target{}.Release(cluster)
		return last, i > 0 || (aim.Image != "" && !platform.SameRelease(aim, last))
	}
	return cv.Status.Desired, false
}

func poolsLag(cluster *snapshot.Snapshot, update configv1.UpdateHistory) bool {
	return slices.ContainsFunc(snapshot.All[*mcfgv1.MachineConfigPool](cluster), func(pool *mcfgv1.MachineConfigPool) bool {
		if pool.Status.UpdatedMachineCount == pool.Status.MachineCount {
			return false
		}
		config := snapshot.Get[*mcfgv1.MachineConfig](cluster, "", pool.Status.Configuration.Name)
		if config != nil && config.Annotations[platform.ReleaseVersionAnnotation] != "" {
			return config.Annotations[platform.ReleaseVersionAnnotation] != update.Version
		}
		// A pool that began to move after the update was over is busy with something else.
		updated := platform.PoolCondition(pool, "Updated")
		return updated.False() && update.CompletionTime != nil && !updated.Since.After(update.CompletionTime.Time)
	})
}
