package openshift

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

type observer struct {
	driver.RequestOnly
	Source   wait.Source
	Progress func(step string)
}

// NewObserver makes a driver that changes nothing, and waits for something else to ask for each hop.
func NewObserver(source wait.Source, progress func(step string)) driver.Driver {
	return observer{Source: source, Progress: progress}
}

func (o observer) Request(ctx context.Context, hop scenario.Hop, from converge.Target, grace time.Duration) (converge.Target, error) {
	o.Progress(fmt.Sprintf("waiting up to %s for something else to ask for an update", grace))
	asked := func(cluster *snapshot.Snapshot) bool {
		return cluster.Version() != nil && !platform.SameRelease(converge.Target{}.Release(cluster), from.Release(cluster))
	}
	err := wait.Until(ctx, o.Source, grace, asked)
	if errors.Is(err, wait.ErrEnded) {
		return from, fmt.Errorf("%w: nothing in it asks for an update", err)
	}
	if err != nil {
		return from, err
	}
	cluster := o.Source.Snapshot()
	aim := converge.Target{}.Release(cluster)
	wanted, _ := hop.Release() // the scenario has been validated
	switch {
	case !asked(cluster):
		return from, fmt.Errorf("nothing asked for an update within %s", grace)
	case !matches(wanted, aim) && (aim.Version != "" || wanted.Image != ""):
		return from, fmt.Errorf("the cluster was asked for %s, and the scenario expects %s", platform.ReleaseName(aim), hop.To)
	}
	target := from
	target.Version = aim.Version
	target.Image = aim.Image
	target.WithNodes = !hop.ControlPlaneOnly
	if aim.Version == "" && wanted.Version.Exact() {
		target.Version = wanted.Version.String()
	}
	for _, pool := range snapshot.All[*mcfgv1.MachineConfigPool](cluster) {
		if hop.ControlPlaneOnly && pool.Spec.Paused && !slices.Contains(target.Paused, pool.Name) {
			target.Paused = append(slices.Clone(target.Paused), pool.Name)
		}
	}
	if hosted := from.HostedCluster(cluster); hosted != nil {
		target.Hosted = &converge.HostedTarget{
			Namespace: hosted.Namespace,
			Name:      hosted.Name,
			Requested: hosted.Spec.Release.Image,
			NodePools: !hop.ControlPlaneOnly,
		}
	}
	return target, nil
}
