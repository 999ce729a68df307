package clusters

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	// Kubeconfigs from older identity providers use the oidc plugin.
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc"

	"github.com/hopcheck/hopcheck/clusters/internal/ledger"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// Kubeconfig provides a cluster that exists already. It never removes it.
type Kubeconfig struct {
	// Path is the kubeconfig file. An upgrade needs it: it never falls back to the current context.
	Path string
	// Context is the context to use, or "" for the file's current one.
	Context string
	// HostedCluster, as NAME or NAMESPACE/NAME, makes the file a management cluster's, and names the cluster to upgrade.
	HostedCluster string
	// ROSACluster names the cluster to ROSA, which then upgrades it. The file is the cluster's own.
	ROSACluster string
	// Shared lets another run have the cluster at the same time. It is for those that change nothing.
	Shared bool
}

// Name implements Provider.
func (Kubeconfig) Name() string { return "kubeconfig" }

// Check implements Provider.
func (k Kubeconfig) Check(s *scenario.Scenario) error {
	if err := refuseFaults(s, "leave out --kubeconfig, or make the cluster with `hopcheck cluster up --fault`"); err != nil {
		return err
	}
	if k.ROSACluster != "" && k.HostedCluster != "" {
		return usage.Errorf("give --rosa-cluster or --hosted-cluster, not both")
	}
	if k.Path == "" {
		return usage.Errorf("name the cluster to upgrade with --kubeconfig FILE; hopcheck never upgrades the current context by default")
	}
	_, err := k.Config()
	return err
}

// Config gives the client settings, with the file's exec credentials and proxy. With no Path it
// looks where oc does, which suits commands that only read.
func (k Kubeconfig) Config() (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = k.Path, nil
	file, err := rules.Load()
	if err != nil {
		return nil, usage.Errorf("read the kubeconfig: %w; check the path given to --kubeconfig", err)
	}
	contexts := slices.Sorted(maps.Keys(file.Contexts))
	switch {
	case len(contexts) == 0 && k.Path == "":
		if config, err := rest.InClusterConfig(); err == nil {
			return tune(config), nil
		}
		return nil, usage.Errorf("no cluster is configured; give --kubeconfig FILE, or set KUBECONFIG")
	case len(contexts) == 0:
		return nil, usage.Errorf("%s has no contexts; check that it is a kubeconfig", k.Path)
	case k.Context != "" && !slices.Contains(contexts, k.Context):
		return nil, usage.Errorf("the kubeconfig has no context %q; %s", k.Context, usage.Suggest(k.Context, contexts))
	case k.Context == "" && file.CurrentContext == "":
		return nil, usage.Errorf("the kubeconfig has no current context; give --context, and %s", usage.Suggest("", contexts))
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, k.Context, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	if err != nil {
		return nil, usage.Errorf("use the kubeconfig: %w", err)
	}
	return tune(config), nil
}

func tune(config *rest.Config) *rest.Config {
	config.UserAgent = "hopcheck"
	config.WarningHandler = rest.NoWarnings{}
	config.QPS = 20
	config.Burst = 40
	return config
}

// Hosted gives the HostedCluster's namespace and name, or nil.
func (k Kubeconfig) Hosted() *types.NamespacedName {
	if k.HostedCluster == "" {
		return nil
	}
	if namespace, name, qualified := strings.Cut(k.HostedCluster, "/"); qualified {
		return &types.NamespacedName{Namespace: namespace, Name: name}
	}
	return &types.NamespacedName{Namespace: platform.HostedNamespace, Name: k.HostedCluster}
}

// Provide implements Provider.
func (k Kubeconfig) Provide(_ context.Context, s *scenario.Scenario, logs string, _ func(string)) (*Cluster, error) {
	if err := k.Check(s); err != nil {
		return nil, err
	}
	config, err := k.Config()
	if err != nil {
		return nil, err
	}
	cluster := &Cluster{Config: config, Release: func(context.Context, bool) error { return nil }}
	if folder, record, ours := k.recorded(); ours && k.Shared {
		addUpgradeTools(cluster, record, logs)
	} else if ours {
		// The claim keeps a prune, or a second run, off it.
		claim, err := folder.Claim()
		if err != nil {
			return nil, err
		}
		cluster.Release = func(context.Context, bool) error { return claim.Close() }
		addUpgradeTools(cluster, record, logs)
	}
	cluster.HostedCluster = cmp.Or(k.Hosted(), cluster.HostedCluster)
	if k.ROSACluster != "" {
		cluster.ROSA = &ROSA{Program: "rosa", Cluster: k.ROSACluster, Log: logIn(logs, "rosa").Path}
	}
	return cluster, nil
}

// recorded finds the cluster that hopcheck made, if the file is the one that it gave for it.
func (k Kubeconfig) recorded() (ledger.Folder, ledger.Record, bool) {
	path, _ := filepath.Abs(k.Path) // without one it matches nothing
	folder, err := ledger.FolderOf(filepath.Base(filepath.Dir(path)))
	if err != nil || folder.Kubeconfig() != path {
		return "", ledger.Record{}, false
	}
	record, err := folder.Record()
	return folder, record, err == nil
}
