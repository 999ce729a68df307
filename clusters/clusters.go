// Package clusters provides the clusters that scenarios run on.
package clusters

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/e2e/scenario"
)

// Provider gives a cluster for a scenario.
type Provider interface {
	// Name is the provider's name on the command line.
	Name() string
	// Check refuses a scenario that the provider cannot serve. It starts nothing.
	Check(s *scenario.Scenario) error
	// Provide returns once the cluster's API answers. It tells progress of each slow step.
	Provide(ctx context.Context, s *scenario.Scenario, progress func(step string)) (*Cluster, error)
}

// Cluster is a cluster that a Provider has given. Call Release when done with it.
type Cluster struct {
	// Config is all that a suite knows of the cluster.
	Config *rest.Config
	// HostedCluster is set if Config is a management cluster's, and names the cluster to upgrade.
	HostedCluster *types.NamespacedName
	// Name and Kubeconfig are set for a cluster that hopcheck made.
	Name, Kubeconfig string
	// Release removes a cluster that hopcheck made, unless keep is true. It leaves any other as it is.
	Release func(ctx context.Context, keep bool) error
}
