package live

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// source gives the cluster's snapshots for as long as the cluster is the run's.
type source struct{ *Cluster }

// Follow implements wait.Source.
func (s source) Follow(ctx context.Context, done func(*snapshot.Snapshot) bool) error {
	err := s.Watcher.Follow(ctx, func(cluster *snapshot.Snapshot) bool { return s.lease.Lost() != nil || done(cluster) })
	return cmp.Or(err, s.lease.Lost())
}

// ReadForPreflight implements runner.Cluster. Blockers get time to clear, since conditions lag the hop before.
func (c *Cluster) ReadForPreflight(ctx context.Context, _ int, intent diagnose.Intent) (*snapshot.Snapshot, error) {
	began, timings := time.Now(), c.Timings()
	var announced string
	for {
		cluster, err := c.Snapshot().WithGates(ctx, c.Config)
		if err != nil {
			return nil, err
		}
		grace, awaited := timings.Accept, "the API server"
		if cluster.Stale() == nil {
			blockers := diagnose.Preflight(cluster, intent).Causes
			if len(blockers) == 0 {
				return cluster, nil
			}
			if blockers[0].Certainty == diagnose.Proven {
				grace = timings.Confirm
			}
			awaited = "a blocker to clear: " + blockers[0].Headline()
		}
		if time.Since(began) >= grace {
			return c.readAfterRenewal(ctx)
		}
		if awaited != announced {
			announced = awaited
			c.session.Progress(fmt.Sprintf("preflight: waiting up to %s for %s", grace, awaited))
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(timings.Confirm / 10):
		}
	}
}

// readAfterRenewal makes sure that a blocker has not only seemed to last because a watch is dead.
func (c *Cluster) readAfterRenewal(ctx context.Context) (*snapshot.Snapshot, error) {
	if err := c.Snapshot().Stale(); err != nil {
		return nil, err
	}
	if err := c.Renew(ctx); err != nil {
		return nil, err
	}
	cluster, err := c.Snapshot().WithGates(ctx, c.Config)
	if err != nil {
		return nil, err
	}
	return cluster, cluster.Stale()
}
