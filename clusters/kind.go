package clusters

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/hopcheck/hopcheck/clusters/internal/kind"
	"github.com/hopcheck/hopcheck/clusters/internal/ledger"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/supervisor"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// Kind provides a kind cluster on Docker or Podman. For a Kubernetes path it is all real, and for
// an OpenShift path it carries the simulated OpenShift.
type Kind struct {
	Lease
	// NodeImages are each a repository with tags like v1.30.3, an image with such a tag, or
	// VERSION=IMAGE. The default is kind's own repository.
	NodeImages []string
	// Seed is as for Local.
	Seed uint64
}

// Name implements Provider.
func (Kind) Name() string { return "kind" }

// Check implements Provider.
func (k Kind) Check(s *scenario.Scenario) error {
	_, imageErr := kind.ParseImages(k.NodeImages)
	_, _, err := k.plan(s)
	return errors.Join(imageErr, err)
}

func (k Kind) plan(s *scenario.Scenario) (clusterspec.Spec, []release.Version, error) {
	if !release.IsKubernetes(s.From) {
		if s.Cluster.Topology == scenario.Hosted || s.Cluster.EncryptEtcd {
			return clusterspec.Spec{}, nil, usage.Errorf("kind makes neither hosted clusters nor encrypted ones; use --provider local")
		}
		return planSimulation(s, k.Lease, k.Seed)
	}
	spec := clusterspec.Spec{Name: k.name(), Cluster: s.Cluster, Faults: s.Faults}
	workers := ptr.Deref(s.Cluster.Workers, 1)
	if s.Cluster.Topology == scenario.SingleNode {
		workers = ptr.Deref(s.Cluster.Workers, 0)
	}
	spec.Cluster.Workers = &workers
	if rest := (scenario.Cluster{Topology: spec.Topology(), Workers: &workers}); workers < 0 || len(s.Operators) > 0 ||
		(rest.Topology != scenario.Standard && rest.Topology != scenario.SingleNode) ||
		spec.Cluster != (scenario.Cluster{Topology: s.Cluster.Topology, Workers: &workers}) {
		return spec, nil, usage.Errorf("a Kubernetes cluster on kind is one control-plane node and its workers; " +
			"leave out operators, and all of \"cluster\" but workers and topology single-node")
	}
	versions, err := scenario.KubernetesVersions(s.From, s.Path)
	if err != nil {
		return spec, nil, err
	}
	spec.Version = versions[0].String()
	_, err = ledger.FolderOf(spec.Name)
	err = errors.Join(err, takeFaults(&spec))
	return spec, versions, err
}

// Provide implements Provider.
func (k Kind) Provide(ctx context.Context, s *scenario.Scenario, logs string, progress func(string)) (*Cluster, error) {
	spec, versions, planErr := k.plan(s)
	images, err := kind.ParseImages(k.NodeImages)
	err = errors.Join(planErr, err)
	if err != nil {
		return nil, err
	}
	cluster := &kind.Cluster{Name: randomName("hopcheck-"), Images: images}
	log := logIn(logs, "kind")
	cluster.Engine, err = kind.FindEngine(ctx)
	if err != nil {
		return nil, err
	}
	shape, needed := kind.Shape{Simulated: !spec.Kubernetes()}, []string{""}
	if shape.Simulated {
		minor, _ := versions[0].Minor().Kubernetes() // the plan has checked it
		needed[0], err = cluster.Nearest(ctx, minor)
	} else {
		shape.Workers, needed = spec.Workers(), nil
		for _, version := range versions {
			needed = append(needed, images.Of(version.String()))
		}
	}
	for i := 0; err == nil && i < len(needed); i++ {
		err = cluster.Fetch(ctx, needed[i], log, progress)
	}
	if err != nil {
		return nil, err
	}
	m, err := k.open(ledger.Record{Spec: spec, Kind: cluster}, logs)
	if err != nil {
		return nil, err
	}
	shape.Image = needed[0]
	progress(fmt.Sprintf("waiting up to %s for kind to start cluster %s on %s, from %s",
		kind.CreateLimit, spec.Name, cluster.Engine, shape.Image))
	switch err = cluster.Create(ctx, shape, m.Kubeconfig(), log); {
	case err != nil:
	case shape.Simulated:
		m.supervisor, err = supervisor.Launch(ctx, m.Folder, func() {
			progress(fmt.Sprintf("installing OpenShift %s (simulated, seed %d)", spec.Version, spec.Seed))
		})
	default:
		err = plantFaults(ctx, m.record, func(fault clusterspec.Fault) bool { return fault.Since == "" })
	}
	return m.cluster(err), nil //nolint:nilerr // the caller must still release what was made
}

// plantFaults creates the objects of the faults that are due. It serves where no simulator runs to do that.
func plantFaults(ctx context.Context, record ledger.Record, due func(clusterspec.Fault) bool) error {
	spec := record.Spec
	if len(spec.Faults) == 0 {
		return nil
	}
	folder, err := ledger.FolderOf(spec.Name)
	if err != nil {
		return err
	}
	config, err := Kubeconfig{Path: folder.Kubeconfig()}.Config()
	if err != nil {
		return err
	}
	client, clientErr := apicall.New(config)
	spec.IdleImage, err = record.Kind.IdleImage(ctx)
	err = errors.Join(clientErr, err)
	if err != nil {
		return err
	}
	for _, name := range spec.Faults {
		fault, err := spec.LoadFault(name)
		for i := 0; err == nil && due(fault) && i < len(fault.Objects); i++ {
			err = client.Create(ctx, fault.Objects[i], metav1.NamespaceDefault)
		}
		if err != nil {
			return fmt.Errorf("set up fault %s: %w", name, err)
		}
	}
	return nil
}

// faultyMachines sets up the faults that have a "since" as their release arrives.
type faultyMachines struct {
	Machines
	record ledger.Record
}

// Deliver implements Machines.
func (m faultyMachines) Deliver(ctx context.Context, node, version string) (string, error) {
	target, err := release.Parse(version)
	if err != nil {
		return "", err
	}
	due := func(fault clusterspec.Fault) bool { return fault.Since != "" && fault.ActsOn(target) }
	if err := plantFaults(ctx, m.record, due); err != nil {
		return "", err
	}
	return m.Machines.Deliver(ctx, node, version)
}
