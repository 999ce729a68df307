package wait

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

const (
	// Snapshots are judged at least minPause apart, to batch changes, and at most maxPause, to run the clocks.
	minPause    = 100 * time.Millisecond
	maxPause    = 500 * time.Millisecond
	longestRest = 2 * time.Second
)

var (
	// ErrEnded is Follow's error when a recording has no more snapshots for this wait.
	ErrEnded = errors.New("the recording ends before a verdict")
	// ErrRestarted is Follow's error where a recorded run was stopped and resumed. Its wait began anew there.
	ErrRestarted = errors.New("the recorded run was resumed here")
)

// Source gives the snapshots of a live cluster, or of a recording.
type Source interface {
	// Snapshot gives the cluster as it is now.
	Snapshot() *snapshot.Snapshot
	// Follow shows done one snapshot after another, stale ones too, until it returns true.
	Follow(ctx context.Context, done func(*snapshot.Snapshot) bool) error
	// Renew makes sure that the next snapshot does not come from a dead watch.
	Renew(ctx context.Context) error
	// ReadLogs adds the present logs of these pods to later snapshots.
	ReadLogs(ctx context.Context, pods []snapshot.Ref)
}

// Live is the Source for a cluster that is being watched.
type Live struct {
	*snapshot.Live
	// renewing adds up the nanoseconds that were spent in Renew.
	renewing atomic.Int64
}

// Renew implements Source.
func (l *Live) Renew(ctx context.Context) error {
	began := time.Now()
	defer func() { l.renewing.Add(int64(time.Since(began))) }()
	return l.Live.Renew(ctx)
}

// Follow implements Source.
func (l *Live) Follow(ctx context.Context, done func(*snapshot.Snapshot) bool) error {
	var quietFor time.Duration
	for ctx.Err() == nil {
		changed, began, renewedBefore := l.Changed(), time.Now(), l.renewing.Load()
		if done(l.Snapshot()) {
			return nil
		}
		// On a large cluster a judgement takes a while, and must not take the whole processor.
		// A renewal only waits, and so earns no rest.
		worked := time.Since(began) - time.Duration(l.renewing.Load()-renewedBefore)
		select {
		case <-ctx.Done():
		case <-time.After(max(minPause, min(2*worked, longestRest))):
		}
		// The first two looks after a change come sooner, so that a short settle period ends on time.
		pause := min(max(quietFor, maxPause/2), maxPause)
		select {
		case <-ctx.Done():
		case <-changed:
			quietFor = 0
		case <-time.After(pause - minPause):
			quietFor += pause
		}
	}
	return context.Cause(ctx)
}

// Until waits for a current snapshot of which done is true, for at most limit.
// Running out of time is no error, unless the cluster cannot be read then.
func Until(ctx context.Context, source Source, limit time.Duration, done func(*snapshot.Snapshot) bool) error {
	var stale error
	deadline := source.Snapshot().Time().Add(limit)
	err := source.Follow(ctx, func(cluster *snapshot.Snapshot) bool {
		late := cluster.Time().After(deadline)
		stale = cluster.Stale()
		if stale == nil && late {
			// It may be the watch that has stopped, and not the cluster.
			stale = source.Renew(ctx)
			cluster = source.Snapshot()
		}
		return (stale == nil && done(cluster)) || late
	})
	if err != nil {
		return err
	}
	return stale
}
