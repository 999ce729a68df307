package supervisor

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/hopcheck/hopcheck/clusters/internal/ledger"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/controlplane"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/programs"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// Plane is a control plane that follows the Kubernetes versions of OpenShift releases.
type Plane struct {
	*controlplane.ControlPlane
	finder  programs.Finder
	running programs.Set
	found   map[release.Minor]programs.Set
}

// ProgramsFor gives the Kubernetes that a release ships, or the nearest that can be had.
func ProgramsFor(ctx context.Context, finder programs.Finder, version release.Version, progress func(string)) (programs.Set, error) {
	minor, known := version.Minor().Kubernetes()
	if !known {
		return programs.Set{}, usage.Errorf("%s is not an OpenShift 4 or 5 version; give one such as 4.17.5", version)
	}
	return finder.Nearest(ctx, minor, progress)
}

// StartPlane starts the control plane for a cluster's first release. It fills in the options that the record gives.
func StartPlane(ctx context.Context, dir string, record ledger.Record, options controlplane.Options) (*Plane, error) {
	version, err := release.Parse(record.Spec.Version)
	if err != nil {
		return nil, err
	}
	plane := &Plane{finder: record.Programs, found: map[release.Minor]programs.Set{}}
	if err := plane.Prepare(ctx, version); err != nil {
		return nil, err
	}
	plane.running = plane.found[version.Minor()]
	options.Name, options.EncryptEtcd = record.Spec.Name, record.Spec.Cluster.EncryptEtcd
	plane.ControlPlane, err = controlplane.Start(ctx, dir, plane.running, options)
	if err != nil {
		return nil, err
	}
	return plane, nil
}

// Prepare gets the programs for a release.
func (p *Plane) Prepare(ctx context.Context, version release.Version) error {
	if _, ok := p.found[version.Minor()]; ok {
		return nil
	}
	set, err := ProgramsFor(ctx, p.finder, version, func(step string) { slog.Info(step) })
	if err == nil {
		p.found[version.Minor()] = set
	}
	return err
}

// MoveTo restarts the control plane for a release. Kubernetes never goes back a minor: the older
// one could not read what the newer has stored.
func (p *Plane) MoveTo(ctx context.Context, version release.Version) error {
	if err := p.Prepare(ctx, version); err != nil {
		return err
	}
	if set := p.found[version.Minor()]; set.Version.Compare(p.running.Version) > 0 {
		p.running = set
	}
	if err := p.Restart(ctx, p.running); err != nil {
		return fmt.Errorf("restart at Kubernetes %s: %w", p.running.Version, err)
	}
	return nil
}

// AwaitFailure returns when one of the programs has stopped by itself, or ctx has ended.
func (p *Plane) AwaitFailure(ctx context.Context) {
	_ = wait.PollUntilContextCancel(ctx, time.Second, false, func(context.Context) (bool, error) { return p.Failure() != nil, nil })
}
