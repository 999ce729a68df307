package clusters

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	// Kubeconfigs from older identity providers use the oidc plugin.
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/suggest"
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
}

// Name implements Provider.
func (Kubeconfig) Name() string { return "kubeconfig" }

// Check implements Provider.
func (k Kubeconfig) Check(s *scenario.Scenario) error {
	if len(s.Faults) > 0 {
		return usage.Errorf("fault %s is refused: faults are set up only on a cluster that this run makes; "+
			"leave out --kubeconfig, or make the cluster with `hopcheck cluster up --fault`", s.Faults[0])
	}
	if k.Path == "" {
		return usage.Errorf("name the cluster to upgrade with --kubeconfig FILE; hopcheck never upgrades the current context unasked")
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
		return nil, usage.Errorf("the kubeconfig has no context %q; %s", k.Context, suggest.From(k.Context, contexts))
	case k.Context == "" && file.CurrentContext == "":
		return nil, usage.Errorf("the kubeconfig has no current context; give --context, and %s", suggest.From("", contexts))
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, k.Context, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	if err != nil {
		return nil, usage.Errorf("use the kubeconfig: %w", err)
	}
	return tune(config), nil
}

func tune(config *rest.Config) *rest.Config {
	config.UserAgent, config.WarningHandler, config.QPS, config.Burst = "hopcheck", rest.NoWarnings{}, 20, 40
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
func (k Kubeconfig) Provide(_ context.Context, s *scenario.Scenario, _ func(string)) (*Cluster, error) {
	if err := k.Check(s); err != nil {
		return nil, err
	}
	config, err := k.Config()
	if err != nil {
		return nil, err
	}
	return &Cluster{Config: config, HostedCluster: k.Hosted(), Release: func(context.Context, bool) error { return nil }}, nil
}
