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
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

const (
	// FirstContact is the patience for a cluster that has never answered, and so is most likely not there.
	FirstContact = 15 * time.Second
	// Return is the patience for one that has answered before. Its only master may be rebooting.
	Return = platform.ProgressDeadline

	halfMadeLimit = 2 * time.Minute
)

// Watcher follows one cluster until Stop is called.
type Watcher struct {
	*wait.Live
	// Config is for the cluster that is followed, which for a hosted one is the guest.
	Config *rest.Config
	// Hosted is set for a hosted cluster.
	Hosted *converge.HostedTarget
	// Context ends with the watches. It outlives the call that began them.
	Context context.Context
	Stop    context.CancelFunc
}

// Watch follows the cluster of config, and returns once its snapshots are current. If hosted is not
// nil, it follows that guest with its management side instead.
func Watch(ctx context.Context, config *rest.Config, hosted *types.NamespacedName, patience time.Duration) (*Watcher, error) {
	w := &Watcher{Config: config}
	if err := AwaitReady(ctx, config, patience); err != nil {
		return nil, err
	}
	if hosted != nil {
		guest, err := guestConfig(ctx, config, *hosted)
		if err != nil {
			return nil, err
		}
		if err := AwaitReady(ctx, guest, patience); err != nil {
			return nil, err
		}
		w.Config = guest
		w.Hosted = &converge.HostedTarget{Namespace: hosted.Namespace, Name: hosted.Name}
	}
	w.Context, w.Stop = context.WithCancel(context.WithoutCancel(ctx))
	if err := w.start(ctx, config, patience); err != nil {
		w.Stop()
		return nil, err
	}
	return w, nil
}

func (w *Watcher) start(ctx context.Context, management *rest.Config, patience time.Duration) error {
	live, err := snapshot.Watch(w.Context, w.Config)
	if err != nil {
		return err
	}
	w.Live = &wait.Live{Live: live}
	if w.Hosted != nil {
		if err := live.WatchManagement(w.Context, management, w.Hosted.Namespace, w.Hosted.Name); err != nil {
			return err
		}
	}
	var stale error
	began := time.Now()
	err = w.Follow(ctx, func(cluster *snapshot.Snapshot) bool {
		limit := patience
		if cluster.Coverage("ClusterVersion") != snapshot.NotCaptured {
			limit = platform.ProgressDeadline // it answers, and listing a large cluster takes time
		}
		stale = cluster.Stale()
		return stale == nil || apierrors.IsUnauthorized(stale) || time.Since(began) > limit
	})
	if err == nil && stale != nil {
		return unreadable(stale)
	}
	return err
}

// Reading is one look at a cluster.
type Reading struct {
	Cluster *snapshot.Snapshot
	// Question asks after whatever the cluster aims at.
	Question diagnose.Question
	// Config is for the cluster that was read, which for a hosted one is the guest.
	Config *rest.Config
}

// Read is Watch for one snapshot.
func Read(ctx context.Context, config *rest.Config, hosted *types.NamespacedName) (Reading, error) {
	if hosted != nil {
		w, err := Watch(ctx, config, hosted, FirstContact)
		if err != nil {
			return Reading{}, err
		}
		defer w.Stop()
		return Reading{Cluster: w.Snapshot(), Question: diagnose.Question{Target: converge.Target{Hosted: w.Hosted}}, Config: w.Config}, nil
	}
	if err := AwaitReady(ctx, config, 0); err != nil {
		return Reading{}, err
	}
	cluster, err := snapshot.Read(ctx, config)
	if err != nil {
		return Reading{}, unreadable(err)
	}
	return Reading{Cluster: cluster, Config: config}, nil
}

// ReadHalfMade reads what a failed install has left, with the logs that its diagnosis needs. Config may be nil.
func ReadHalfMade(ctx context.Context, config *rest.Config, hosted *types.NamespacedName) (Reading, error) {
	if config == nil {
		return Reading{}, errors.New("there is no kubeconfig")
	}
	ctx, cancel := context.WithTimeout(ctx, halfMadeLimit)
	defer cancel()
	reading, err := Read(ctx, config, hosted)
	if err != nil {
		return reading, err
	}
	// The installer has waited long enough for whatever still blocks.
	reading.Question.Stalled = true
	reading.Cluster, err = diagnose.WithLogs(ctx, reading.Cluster, reading.Config, reading.Question)
	return reading, err
}

func unreadable(err error) error {
	return fmt.Errorf("cannot read the cluster: %w; check that `oc get nodes` works with this kubeconfig", err)
}
