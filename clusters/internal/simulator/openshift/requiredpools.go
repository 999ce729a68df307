package openshift

import (
	"fmt"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// checkPools makes machine-config wait for the required pools, and from 4.7 for any degraded pool.
func (s *Simulator) checkPools(state *health, version release.Version, updating bool) {
	var unfinished *mcfgv1.MachineConfigPool
	for _, pool := range snapshot.All[*mcfgv1.MachineConfigPool](s.Cluster) {
		if platform.RequiredForUpgrade(pool) && updating && !s.renderedBy(version, pool.Status.Configuration.Name) {
			unfinished = pool
		}
	}
	if degraded := s.degradedPool(); unfinished == nil && version.Minor().AtLeast(4, 7) {
		unfinished = degraded
	}
	waited := s.Timers.Held("required pools", unfinished != nil)
	if unfinished == nil {
		return
	}
	state.rolledOut = false
	if status := unfinished.Status; waited > platform.Simulate(platform.ProgressDeadline*time.Duration(s.spec.Masters())) {
		state.degraded = complaint{"RequiredPoolsFailed", fmt.Sprintf(
			"Unable to apply %s: error during syncRequiredMachineConfigPools: "+
				"pool %s is not ready, retrying. Status: (total: %d, ready %d, updated: %d, unavailable: %d)",
			version, unfinished.Name, status.MachineCount, status.ReadyMachineCount,
			status.UpdatedMachineCount, status.UnavailableMachineCount)}
		if !version.Minor().AtLeast(4, 6) {
			state.unavailable = complaint{"RequiredPoolsFailed", "Cluster not available for " + version.String()}
		}
	}
}

func (s *Simulator) degradedPool() *mcfgv1.MachineConfigPool {
	for _, pool := range snapshot.All[*mcfgv1.MachineConfigPool](s.Cluster) {
		if platform.PoolCondition(pool, "Degraded").True() {
			return pool
		}
	}
	return nil
}
