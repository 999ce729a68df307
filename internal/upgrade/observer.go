package upgrade

import (
	"context"
	"fmt"
	"time"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

type observer struct {
	passive
	live     *snapshot.Live
	progress func(step string)
}

// NewObserver makes a driver that changes nothing, and waits for something else to ask for each hop.
func NewObserver(live *snapshot.Live, progress func(step string)) Driver {
	return observer{live: live, progress: progress}
}

func (o observer) Request(ctx context.Context, hop scenario.Hop, from converge.Target, grace time.Duration) (converge.Target, error) {
	o.progress(fmt.Sprintf("waiting up to %s for something else to ask for an update", grace))
	asked := func(cluster *snapshot.Snapshot) bool {
		return cluster.Version() != nil && !platform.SameRelease(converge.Target{}.Release(cluster), from.Release(cluster))
	}
	if err := await(ctx, o.live, grace, asked); err != nil {
		return from, err
	}
	cluster := o.live.Snapshot()
	aim := converge.Target{}.Release(cluster)
	wanted, _ := hop.Release() // the scenario has been validated
	switch {
	case !asked(cluster):
		return from, fmt.Errorf("nothing asked for an update within %s", grace)
	case !matches(wanted, aim) && (aim.Version != "" || wanted.Image != ""):
		return from, fmt.Errorf("the cluster was asked for %s, and the scenario expects %s", platform.ReleaseName(aim), hop.To)
	}
	target := from
	target.Version, target.Image, target.WithNodes = aim.Version, aim.Image, !hop.ControlPlaneOnly
	if aim.Version == "" && wanted.Version.Exact() {
		target.Version = wanted.Version.String()
	}
	if hosted := from.HostedCluster(cluster); hosted != nil {
		target.Hosted = &converge.HostedTarget{Namespace: hosted.Namespace, Name: hosted.Name, Requested: hosted.Spec.Release.Image, NodePools: !hop.ControlPlaneOnly}
	}
	return target, nil
}

func (observer) Accepted(cluster *snapshot.Snapshot, target converge.Target) bool {
	return accepted(cluster, target)
}
