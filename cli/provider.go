package cli

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/usage"
)

const (
	localProvider      = "local"
	kindProvider       = "kind"
	installerProvider  = "installer"
	kubeconfigProvider = "kubeconfig"
)

// clusterFlags choose a provider, and shape the cluster that it makes.
type clusterFlags struct {
	provider   choice
	lease      clusters.Lease
	seed       uint64
	kubeDir    string
	nodeImages []string
	installer  string
	kubeconfig clusters.Kubeconfig

	topology    string
	platform    string
	nodeUpgrade string
	workers     int
	faults      []string
}

func (f *clusterFlags) register(command *cobra.Command, moreProviders ...string) {
	f.provider.choices = append([]string{localProvider, kindProvider, installerProvider}, moreProviders...)
	flags := command.Flags()
	flags.Var(&f.provider, "provider", "where the cluster comes from (default: what the other flags imply, or local)")
	flags.StringVar(&f.topology, "topology", "", "the cluster's `shape`: standard (default), compact, single-node, arbiter or hosted")
	flags.IntVar(&f.workers, "workers", 0, "the number of workers (default 3 for standard; 1 for Kubernetes on kind)")
	flags.StringVar(&f.platform, "platform", "", "the cluster's platform, such as AWS; a simulated cluster only reports it")
	flags.StringVar(&f.nodeUpgrade, "node-upgrade", "", "how a hosted cluster's nodes upgrade: Replace or InPlace")
	flags.StringSliceVar(&f.faults, "fault", nil, "a fault to inject: a `name` from \"hopcheck list faults\", or a file")
	flags.StringVar(&f.kubeDir, "kube-dir", "",
		"a `folder` with kube-apiserver and the other Kubernetes binaries, to use instead of downloading them")
	flags.Uint64Var(&f.seed, "seed", 0, "the seed of the simulator's random behavior, to repeat a run (default random)")
	flags.StringSliceVar(&f.nodeImages, "node-image", nil,
		"kind's node `image`: a repository, REPOSITORY:vVERSION or VERSION=IMAGE (default kindest/node)")
	flags.StringVar(&f.installer, "installer", "", "the `file` that says how to install a real cluster")
	flags.DurationVar(&f.lease.TTL, "ttl", 0, "how long until \"cluster prune\" may remove the cluster (default 8h)")
}

func (f *clusterFlags) choose(command *cobra.Command) (clusters.Provider, error) {
	implies := map[string]string{
		"kubeconfig":     kubeconfigProvider,
		"context":        kubeconfigProvider,
		"hosted-cluster": kubeconfigProvider,
		"rosa-cluster":   kubeconfigProvider,
		"installer":      installerProvider,
		"node-image":     kindProvider,
	}
	name := f.provider.value
	for _, flag := range slices.Sorted(maps.Keys(implies)) {
		if !command.Flags().Changed(flag) {
			continue
		}
		name = cmp.Or(name, implies[flag])
		if name != implies[flag] {
			return nil, usage.Errorf("--%s is for --provider %s, not %s; leave out one of them", flag, implies[flag], name)
		}
	}
	if f.lease.TTL < 0 {
		return nil, usage.Errorf("--ttl is negative; write it like 90m or 8h")
	}
	if err := f.checkShape(); err != nil {
		return nil, err
	}
	switch name {
	case kubeconfigProvider:
		return f.kubeconfig, nil
	case kindProvider:
		return clusters.Kind{Lease: f.lease, NodeImages: f.nodeImages, Seed: f.seed}, nil
	case installerProvider:
		return clusters.Installer{Lease: f.lease, File: f.installer}, nil
	}
	return clusters.Local{Lease: f.lease, KubeDir: f.kubeDir, Seed: f.seed}, nil
}

// checkShape names the flag that holds a wrong value. The scenario's own check would name a key that the user never wrote.
func (f *clusterFlags) checkShape() error {
	shapes := map[string]scenario.Cluster{
		"topology":     {Topology: scenario.Topology(f.topology)},
		"platform":     {Platform: f.platform},
		"node-upgrade": {Topology: scenario.Hosted, NodeUpgrade: f.nodeUpgrade},
	}
	for _, flag := range slices.Sorted(maps.Keys(shapes)) {
		if err := shapes[flag].Validate(); err != nil {
			_, problem, _ := strings.Cut(err.Error(), ": ")
			return usage.Errorf("--%s: %s", flag, problem)
		}
	}
	return nil
}

func (f *clusterFlags) apply(command *cobra.Command, s *scenario.Scenario) {
	if f.topology != "" && scenario.Topology(f.topology) != s.Cluster.Topology {
		s.Cluster.Topology = scenario.Topology(f.topology)
		s.Cluster.Workers = nil
		s.Cluster.NodeUpgrade = ""
	}
	if command.Flags().Changed("workers") {
		s.Cluster.Workers = &f.workers
	}
	s.Cluster.Platform = cmp.Or(f.platform, s.Cluster.Platform)
	s.Cluster.NodeUpgrade = cmp.Or(f.nodeUpgrade, s.Cluster.NodeUpgrade)
	for _, fault := range f.faults {
		if !slices.Contains(s.Faults, fault) {
			s.Faults = append(s.Faults, fault)
		}
	}
}
