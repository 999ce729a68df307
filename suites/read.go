package suites

import (
	"context"

	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/attach"
)

// Reading is one look at a live cluster.
type Reading struct {
	Cluster *snapshot.Snapshot
	// Question asks whether the cluster has reached the release that it aims at.
	Question diagnose.Question
	// Config is for the cluster that was read, which for a hosted one is the guest.
	Config *rest.Config
}

// Read looks at a live cluster once, and changes nothing.
func Read(ctx context.Context, kubeconfig clusters.Kubeconfig) (Reading, error) {
	config, err := kubeconfig.Config()
	if err != nil {
		return Reading{}, err
	}
	reading, err := attach.Read(ctx, config, kubeconfig.Hosted())
	return Reading(reading), err
}
