package openshift

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
)

// CheckPauses refuses a path that names a pool to pause which its update would then wait for.
func CheckPauses(cluster *snapshot.Snapshot, path []scenario.Hop) error {
	for _, hop := range path {
		for _, name := range hop.Pause {
			pool := snapshot.Get[*mcfgv1.MachineConfigPool](cluster, "", name)
			if pool != nil && platform.RequiredForUpgrade(pool) {
				return usage.Errorf("no update completes while pool %s is paused, since it is labelled %s; take it out of \"pause\"",
					name, platform.RequiredForUpgradeLabel)
			}
		}
	}
	return nil
}

// PoolsToPause gives the pools that are to be paused during a hop: those that the run has paused, and the hop's own.
// A pool that the update waits for, such as the masters' or the arbiter's, is never among them.
func PoolsToPause(cluster *snapshot.Snapshot, hop scenario.Hop, paused []string) ([]string, error) {
	names := pausable(cluster)
	for _, name := range hop.Pause {
		if name != scenario.AllPools && !slices.Contains(names, name) {
			return nil, usage.Errorf("the cluster has no pool %q to pause; %s", name, usage.Suggest(name, append(names, scenario.AllPools)))
		}
	}
	paused = slices.Clone(paused)
	for _, name := range names {
		if hop.ControlPlaneOnly || slices.Contains(hop.Pause, name) || slices.Contains(hop.Pause, scenario.AllPools) {
			paused = append(paused, name)
		}
	}
	slices.Sort(paused)
	return slices.Compact(paused), nil
}

func pausable(cluster *snapshot.Snapshot) (names []string) {
	for _, pool := range snapshot.All[*mcfgv1.MachineConfigPool](cluster) {
		if !platform.RequiredForUpgrade(pool) {
			names = append(names, pool.Name)
		}
	}
	return names
}

// setPaused changes those of the pools that need it, and returns once snapshots show that.
func setPaused(ctx context.Context, c driver.Cluster, names []string, paused bool, grace time.Duration) error {
	pending := func(cluster *snapshot.Snapshot) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			pool := snapshot.Get[*mcfgv1.MachineConfigPool](cluster, "", name)
			return pool == nil || pool.Spec.Paused == paused
		})
	}
	for _, name := range pending(c.Source.Snapshot()) {
		pool := &mcfgv1.MachineConfigPool{ObjectMeta: metav1.ObjectMeta{Name: name}}
		if err := c.Client.Patch(ctx, pool, paused, "spec", "paused"); err != nil {
			return fmt.Errorf("set paused on pool %s: %w", name, err)
		}
		c.Progress(fmt.Sprintf("set paused: %t on pool %s", paused, name))
	}
	return c.Await(ctx, "the pools to show the change", grace, func(cluster *snapshot.Snapshot) bool { return len(pending(cluster)) == 0 })
}

type unpauser struct {
	driver.RequestOnly
	driver.Cluster
}

// NewUnpauser makes the driver for the hops that unpause pools.
func NewUnpauser(cluster driver.Cluster) driver.Driver { return unpauser{Cluster: cluster} }

func (d unpauser) Request(ctx context.Context, hop scenario.Hop, from converge.Target, grace time.Duration) (converge.Target, error) {
	target := from
	var freed []string
	freed, target.Paused = splitUnpaused(from.Paused, hop)
	if len(freed) == 0 {
		return from, usage.Errorf("the run has paused no pool named %s; correct the hop", strings.Join(hop.Unpause, " or "))
	}
	return target, setPaused(ctx, d.Cluster, freed, false, grace)
}

// splitUnpaused divides the paused pools into those that a hop unpauses, and those that it leaves.
func splitUnpaused(paused []string, hop scenario.Hop) (freed, left []string) {
	for _, name := range paused {
		if slices.Contains(hop.Unpause, name) || slices.Contains(hop.Unpause, scenario.AllPools) {
			freed = append(freed, name)
		} else {
			left = append(left, name)
		}
	}
	return freed, left
}
