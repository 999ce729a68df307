// Package attach begins to follow a cluster, whether it stands alone or is hosted.
package attach

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/upgrade"
	"github.com/hopcheck/hopcheck/internal/wait"
)

const (
	// FirstContact is the patience for a cluster that has never answered, and so is most likely not there.
	FirstContact = 15 * time.Second
	// Return is the patience for one that has answered before. Its only master may be rebooting.
	Return = platform.ProgressDeadline

	halfMadeLimit = 2 * time.Minute
)

// Watch follows the cluster of config until watching ends. If hosted is not nil, it follows that
// guest with its management side instead. It gives the settings of the cluster that it follows.
func Watch(ctx, watching context.Context, config *rest.Config, hosted *types.NamespacedName, patience time.Duration) (*rest.Config, *snapshot.Live, *converge.HostedTarget, error) {
	if err := awaitReady(ctx, config, patience); err != nil {
		return nil, nil, nil, err
	}
	if hosted == nil {
		live, err := snapshot.Watch(watching, config)
		return config, live, nil, err
	}
	guest, err := upgrade.GuestConfig(ctx, config, hosted.Namespace, hosted.Name)
	if err == nil {
		err = awaitReady(ctx, guest, patience)
	}
	if err != nil {
		return nil, nil, nil, err
	}
	live, err := snapshot.Watch(watching, guest)
	if err == nil {
		err = live.WatchManagement(watching, config, hosted.Namespace, hosted.Name)
	}
	return guest, live, &converge.HostedTarget{Namespace: hosted.Namespace, Name: hosted.Name}, err
}

// First waits for the first current snapshot.
func First(ctx context.Context, live *snapshot.Live, patience time.Duration) (cluster *snapshot.Snapshot, err error) {
	began := time.Now()
	err = wait.Until(ctx, live, func(latest *snapshot.Snapshot) bool {
		cluster = latest
		limit := patience
		if latest.Coverage("ClusterVersion") != snapshot.NotCaptured {
			limit = platform.ProgressDeadline // it answers, and listing a large cluster takes time
		}
		return latest.Stale() == nil || apierrors.IsUnauthorized(latest.Stale()) || time.Since(began) > limit
	})
	if err == nil && cluster.Stale() != nil {
		err = unreadable(cluster.Stale())
	}
	return cluster, err
}

// Read is Watch for one snapshot.
func Read(ctx context.Context, config *rest.Config, hosted *types.NamespacedName) (*rest.Config, *snapshot.Snapshot, *converge.HostedTarget, error) {
	if hosted == nil {
		if err := awaitReady(ctx, config, 0); err != nil {
			return nil, nil, nil, err
		}
		cluster, err := snapshot.Read(ctx, config)
		if err != nil {
			err = unreadable(err)
		}
		return config, cluster, nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	guest, live, target, err := Watch(ctx, ctx, config, hosted, FirstContact)
	if err != nil {
		return nil, nil, nil, err
	}
	cluster, err := First(ctx, live, FirstContact)
	return guest, cluster, target, err
}

// HalfMade reads what a failed install has left, and gives the question to diagnose it with. Config may be nil.
func HalfMade(ctx context.Context, config *rest.Config, hosted *types.NamespacedName) (*snapshot.Snapshot, diagnose.Question, error) {
	if config == nil {
		return nil, diagnose.Question{}, errors.New("there is no kubeconfig")
	}
	ctx, cancel := context.WithTimeout(ctx, halfMadeLimit)
	defer cancel()
	config, cluster, target, err := Read(ctx, config, hosted)
	// The installer has waited long enough for whatever still blocks.
	question := diagnose.Question{Target: converge.Target{Hosted: target}, Stalled: true}
	if err == nil {
		cluster, err = cluster.WithLogs(ctx, config, diagnose.WantedLogs(diagnose.Diagnose(cluster, question).Causes))
	}
	return cluster, question, err
}

func unreadable(err error) error {
	return fmt.Errorf("cannot read the cluster: %w; check that `oc get nodes` works with this kubeconfig", err)
}
