package clusters

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hopcheck/hopcheck/clusters/internal/programs"
	"github.com/hopcheck/hopcheck/clusters/internal/supervisor"
	"github.com/hopcheck/hopcheck/clusters/internal/world"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/fixtures"
	"github.com/hopcheck/hopcheck/internal/suggest"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// Local provides a real Kubernetes control plane on loopback, with a stand-in OpenShift.
type Local struct {
	// ClusterName names the cluster. The default is a random one.
	ClusterName string
	// KubeDir is a folder with Kubernetes programs to use before fetching any.
	KubeDir string
	// Seed decides the noise of a healthy upgrade. The default is a random one.
	Seed uint64
}

// Name implements Provider.
func (Local) Name() string { return "local" }

// Check implements Provider.
func (l Local) Check(s *scenario.Scenario) error {
	_, _, err := l.plan(s)
	return err
}

// plan gives the cluster to make, and the releases whose programs it will need.
func (l Local) plan(s *scenario.Scenario) (world.Spec, []release.Version, error) {
	spec := world.Spec{
		Name: cmp.Or(l.ClusterName, "run-"+strings.ToLower(rand.Text()[:8])), Cluster: s.Cluster, Faults: s.Faults,
		Seed: cmp.Or(l.Seed, mathrand.Uint64N(1_000_000)+1), Images: map[string]string{},
	}
	if s.From == "" {
		return spec, nil, usage.Errorf("a local cluster needs a version to install; give --from, or \"from:\" in the scenario")
	}
	var versions []release.Version
	for _, hop := range append([]scenario.Hop{{To: s.From}}, s.Path...) {
		if hop.Operator != "" {
			continue
		}
		version, err := versionOf(hop, &spec)
		if err != nil {
			return spec, nil, err
		}
		versions = append(versions, version)
	}
	if spec.Version = versions[0].String(); !versions[0].Exact() {
		spec.Version += ".0"
	}
	for _, name := range s.Faults {
		fault, err := spec.LoadFault(name, &world.Mechanisms{})
		if err != nil {
			return spec, nil, usage.Errorf("unknown fault %q; %s", name, suggest.From(name, fixtures.Names("faults")))
		}
		if lacking := fault.Needs.UnmetBy(spec); lacking != "" {
			return spec, nil, usage.Errorf("fault %s cannot take hold on this cluster: it needs %s", name, lacking)
		}
	}
	_, err := supervisor.FolderOf(spec.Name)
	return spec, versions, errors.Join(err, s.Cluster.Validate())
}

// versionOf gives a hop's version, and makes sure that the cluster will know its release.
func versionOf(hop scenario.Hop, spec *world.Spec) (release.Version, error) {
	target, err := hop.Release()
	if err != nil {
		return release.Version{}, usage.Mark(err)
	}
	version := target.Version
	if version.IsZero() {
		held, known := spec.VersionOf(target.Image)
		if version, err = release.Parse(held); !known || err != nil {
			return version, usage.Errorf("a local cluster pulls nothing, so it cannot tell which version %s is; "+
				"write the image as NAME:VERSION@DIGEST, or give the hop a \"version:\"", target.Image)
		}
	}
	if _, known := version.Minor().Kubernetes(); !known {
		return version, usage.Errorf("%s is not an OpenShift 4 or 5 version; give one such as 4.17.5", version)
	}
	if target.Image != "" {
		spec.Images[target.Image] = version.String()
	} else if version.Exact() {
		spec.Releases = append(spec.Releases, version.String())
	}
	return version, nil
}

// Provide implements Provider.
func (l Local) Provide(ctx context.Context, s *scenario.Scenario, progress func(string)) (*Cluster, error) {
	spec, versions, err := l.plan(s)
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
	progress(fmt.Sprintf("starting local cluster %s: OpenShift %s (stand-in, seed %d) on Kubernetes %s", spec.Name, spec.Version, spec.Seed, first.Version))
	launched, err := supervisor.Launch(ctx, supervisor.Record{SchemaVersion: 1, Created: time.Now().UTC(), Spec: spec, Programs: finder})
	if err != nil {
		return nil, err
	}
	config, err := Kubeconfig{Path: launched.Kubeconfig()}.Config()
	if err != nil {
		return nil, errors.Join(err, launched.Destroy(ctx))
	}
	var hosted *types.NamespacedName
	if spec.Topology() == scenario.Hosted {
		hosted = Kubeconfig{HostedCluster: spec.Name}.Hosted()
		progress(fmt.Sprintf("the HostedCluster is %s, and the guest's own kubeconfig is %s", hosted, launched.GuestKubeconfig()))
	}
	return &Cluster{Config: config, HostedCluster: hosted, Name: spec.Name, Kubeconfig: launched.Kubeconfig(), Release: func(ctx context.Context, keep bool) error {
		if keep {
			return launched.Keep()
		}
		return launched.Destroy(ctx)
	}}, nil
}
