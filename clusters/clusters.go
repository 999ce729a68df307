// Package clusters provides the clusters that scenarios run on.
package clusters

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// Provider gives a cluster for a scenario.
type Provider interface {
	// Name is the provider's name on the command line.
	Name() string
	// Check refuses a scenario that the provider cannot serve. It starts nothing.
	Check(s *scenario.Scenario) error
	// Provide returns once the cluster's API answers. It tells progress of each slow step. The
	// tools that it runs, then and later, log to files in the folder logs, unless that is "".
	Provide(ctx context.Context, s *scenario.Scenario, logs string, progress func(step string)) (*Cluster, error)
}

// Cluster is a cluster that a Provider has given. Call Release when done with it.
type Cluster struct {
	// Config is all that a suite judges by.
	Config *rest.Config
	// InstallFailure is set if the cluster is only half made. Config may then be nil.
	InstallFailure error
	// HostedCluster is set if Config is a management cluster's, and names the cluster to upgrade.
	HostedCluster *types.NamespacedName
	// Machines is set for a cluster that kubeadm upgrades, and ROSA for one that rosa does.
	Machines Machines
	ROSA     *ROSA
	// Name and Kubeconfig are set for a cluster that the provider made.
	Name, Kubeconfig string
	// Notes say how the cluster differs from what it stands for.
	Notes []string
	// Release removes a cluster that the provider made, unless keep is true. It leaves any other as it is.
	Release func(ctx context.Context, keep bool) error
}

// Machines are the hosts of a kubeadm cluster, which no kubeconfig reaches.
type Machines interface {
	// Deliver puts a version's images on a node, and gives the folder there with its kubeadm, kubelet and kubectl.
	Deliver(ctx context.Context, node, version string) (dir string, err error)
	// Run runs a command on a node, as root.
	Run(ctx context.Context, node string, command ...string) error
}

// ROSA names a cluster with a hosted control plane to the rosa program, which must be logged in.
type ROSA struct {
	Program, Cluster string
	// Log is a file for rosa's output, or "".
	Log string
}

// Ref names the cluster in a diagnosis.
func (r ROSA) Ref() snapshot.Ref { return snapshot.Ref{Kind: platform.ROSACluster, Name: r.Cluster} }
