package replay

import (
	"encoding/json"
	"maps"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/internal/platform"
)

// PoolsLeftBehind names the pools that a file of watch events shows being paused for its update, as in a
// control-plane-only hop. It gives none if any pool was paused from the start, since that may be an oversight.
func (r *Recording) PoolsLeftBehind() ([]string, error) {
	if r.header != nil || !slices.Contains(r.kinds, "MachineConfigPool") {
		return nil, nil
	}
	history := pauses{running: map[string]bool{}, paused: map[string]bool{}}
	if err := eachLine(r.Path, history.read); err != nil {
		return nil, err
	}
	if !history.requested || history.unexplained {
		return nil, nil
	}
	return slices.Sorted(maps.Keys(history.paused)), nil
}

// pauses follows pools through a file, before and after the request for an update.
type pauses struct {
	// running holds the pools that have been seen unpaused, and paused those that are paused now.
	running, paused map[string]bool
	// aim is the first that the ClusterVersion showed, and requested is true once it has asked for another.
	aim       *configv1.Release
	requested bool
	// unexplained is true once a pool has been paused in a way that no control-plane-only hop would.
	unexplained bool
}

func (p *pauses) read(next line) error {
	var head metav1.TypeMeta
	if err := json.Unmarshal(next.Object, &head); err != nil {
		return err
	}
	switch head.Kind {
	case "ClusterVersion":
		var cv configv1.ClusterVersion
		err := json.Unmarshal(next.Object, &cv)
		p.noteVersion(&cv)
		return err
	case "MachineConfigPool":
		var pool mcfgv1.MachineConfigPool
		err := json.Unmarshal(next.Object, &pool)
		p.notePool(&pool)
		return err
	}
	return nil
}

func (p *pauses) noteVersion(cv *configv1.ClusterVersion) {
	aim, asked := platform.Requested(cv)
	if !asked {
		aim = cv.Status.Desired
	}
	if p.aim == nil {
		p.aim = &aim
	}
	p.requested = p.requested || (asked && !platform.SameRelease(aim, *p.aim))
}

func (p *pauses) notePool(pool *mcfgv1.MachineConfigPool) {
	switch {
	case !pool.Spec.Paused:
		// A pool that is unpaused again was meant to follow.
		p.unexplained = p.unexplained || (p.paused[pool.Name] && p.requested)
		p.running[pool.Name] = true
		delete(p.paused, pool.Name)
	case !p.paused[pool.Name]:
		p.unexplained = p.unexplained || !p.running[pool.Name] || p.requested || platform.RequiredForUpgrade(pool)
		p.paused[pool.Name] = true
	}
}
