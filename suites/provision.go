package suites

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/render"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/suites/internal/attach"
	"github.com/hopcheck/hopcheck/suites/internal/display"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

// Provision makes a scenario's cluster, waits until it has converged, and leaves it running.
// It gives the path of its kubeconfig. A cluster that does not converge is removed.
func Provision(ctx context.Context, provider clusters.Provider, s *scenario.Scenario, progress io.Writer) (string, error) {
	shown := display.New(progress, time.Now)
	stopReminders := shown.Remind()
	defer stopReminders()
	cluster, err := provider.Provide(ctx, s, "", shown.Step)
	if err != nil {
		return "", err
	}
	for _, note := range cluster.Notes {
		fmt.Fprintln(progress, redact.Text(note))
	}
	if cluster.InstallFailure != nil {
		err = explainInstall(ctx, cluster)
	} else {
		err = awaitConverged(ctx, cluster, shown)
	}
	return cluster.Kubeconfig, errors.Join(err, cluster.Release(context.WithoutCancel(ctx), err == nil))
}

func explainInstall(ctx context.Context, cluster *clusters.Cluster) error {
	failure := fmt.Errorf("the install failed: %w", cluster.InstallFailure)
	reading, err := attach.ReadHalfMade(ctx, cluster.Config, cluster.HostedCluster)
	if err != nil {
		return failure
	}
	return fmt.Errorf("%w\n%s", failure, render.DiagnosisText(diagnose.Diagnose(reading.Cluster, reading.Question)))
}

func awaitConverged(ctx context.Context, cluster *clusters.Cluster, shown *display.Display) error {
	defer shown.Clear()
	watcher, err := attach.Watch(ctx, cluster.Config, cluster.HostedCluster, attach.FirstContact)
	if err != nil {
		return err
	}
	defer watcher.Stop()
	// The run that follows settles for itself.
	waiter := wait.NewWaiter(converge.Target{Hosted: watcher.Hosted}, scenario.Timings{Settle: time.Second})
	status, err := waiter.Follow(ctx, watcher.Live, func(status wait.Status) bool {
		shown.Status(cluster.Name, status)
		return false
	})
	if err == nil && status.Ending != report.Reached {
		return fmt.Errorf("the cluster did not converge: %s\n%s", status.Reason, status.Goals.In(converge.Unmet))
	}
	return err
}
