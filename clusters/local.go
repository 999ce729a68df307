package clusters

import (
	"context"
	"fmt"
	"os"

	"github.com/hopcheck/hopcheck/clusters/internal/ledger"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/programs"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/supervisor"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/twin"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
)

// Local provides a real Kubernetes control plane on loopback, with a simulated OpenShift.
type Local struct {
	Lease
	// KubeDir is a folder with Kubernetes programs to use before fetching any.
	KubeDir string
	// Seed decides the noise of a healthy upgrade. The default is a random one.
	Seed uint64
}

// Name implements Provider.
func (Local) Name() string { return "local" }

// Check implements Provider.
func (l Local) Check(s *scenario.Scenario) error {
	_, _, err := planSimulation(s, l.Lease, l.Seed)
	return err
}

// Provide implements Provider.
func (l Local) Provide(ctx context.Context, s *scenario.Scenario, logs string, progress func(string)) (*Cluster, error) {
	return l.start(ctx, s, logs, progress, nil)
}

// start makes a twin if it is given a blueprint.
func (l Local) start(ctx context.Context, s *scenario.Scenario, logs string, progress func(string), blueprint []byte) (*Cluster, error) {
	spec, versions, err := planSimulation(s, l.Lease, l.Seed)
	if err != nil {
		return nil, err
	}
	finder, err := programs.NewFinder(l.KubeDir)
	if err != nil {
		return nil, err
	}
	if len(s.Path) == 0 {
		// A person will choose the hop. Fetching then would look like a stall.
		next, _ := release.Parse(versions[0].Minor().Next().String())
		versions = append(versions, next)
	}
	var first programs.Set
	for _, version := range versions {
		set, err := supervisor.ProgramsFor(ctx, finder, version, progress)
		if err != nil {
			return nil, err
		}
		if first.Dir == "" {
			first = set
		}
	}
	m, err := l.open(ledger.Record{Spec: spec, Programs: finder}, logs)
	if err != nil {
		return nil, err
	}
	if blueprint != nil {
		err = os.WriteFile(m.Path(twin.File), blueprint, 0o600)
	}
	if err == nil {
		// The cluster is announced once its supervisor runs, which removes it even if this process is killed.
		m.supervisor, err = supervisor.Launch(ctx, m.Folder, func() {
			progress(fmt.Sprintf("starting local cluster %s: OpenShift %s (simulated, seed %d) on Kubernetes %s",
				spec.Name, spec.Version, spec.Seed, first.Version))
		})
	}
	cluster := m.cluster(err)
	if err != nil {
		cluster.Config = nil // it has stopped, and there is nothing to diagnose
	} else if spec.Topology() == scenario.Hosted {
		cluster.HostedCluster = Kubeconfig{HostedCluster: spec.Name}.Hosted()
		progress(fmt.Sprintf("the HostedCluster is %s, and the guest's own kubeconfig is %s",
			cluster.HostedCluster, supervisor.GuestKubeconfig(m.Folder)))
	}
	return cluster, nil
}
