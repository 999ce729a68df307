package wait

import (
	"context"
	"time"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

const (
	// Snapshots are judged at least minPause apart, to batch changes, and at most maxPause, to run the clocks.
	minPause    = 100 * time.Millisecond
	maxPause    = 500 * time.Millisecond
	longestRest = 2 * time.Second
)

// Until shows done a snapshot after each change, stale ones too, until it returns true or ctx ends.
func Until(ctx context.Context, live *snapshot.Live, done func(*snapshot.Snapshot) bool) error {
	for ctx.Err() == nil {
		changed, began := live.Changed(), time.Now()
		if done(live.Snapshot()) {
			return nil
		}
		// On a large cluster a judgement takes a while, and must not take the whole processor.
		select {
		case <-ctx.Done():
		case <-time.After(max(minPause, min(2*time.Since(began), longestRest))):
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-time.After(maxPause - minPause):
		}
	}
	return context.Cause(ctx)
}

// Follow judges a live cluster until the wait ends, or until stop, which sees every status, returns true.
func (r *Referee) Follow(ctx context.Context, live *snapshot.Live, stop func(Status) bool) (Status, error) {
	logsRead := time.Now()
	err := Until(ctx, live, func(cluster *snapshot.Snapshot) bool {
		status := r.Observe(cluster)
		// Every ending rests on something not having happened, which is also how a dead watch looks.
		if status.Ending != "" && status.Ending != report.Blind {
			if live.Renew(ctx) != nil {
				r.status.Ending = ""
				return false
			}
			status = r.Observe(live.Snapshot())
		}
		// Logs must be fresh several times within a confirmation, since a cause can rest on them.
		if pods := diagnose.WantedLogs(status.Causes); status.Outage == nil && len(pods) > 0 && time.Since(logsRead) > Timings(scenario.Timings{}, cluster).Confirm/4 {
			live.ReadLogs(ctx, pods)
			logsRead = time.Now()
		}
		return stop(status) || status.Ending != ""
	})
	return r.status, err
}
