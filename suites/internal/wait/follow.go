package wait

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// Follow judges a source's snapshots until the wait ends, or until stop returns true. Stop sees each status but the last.
func (w *Waiter) Follow(ctx context.Context, source Source, stop func(Status) bool) (Status, error) {
	var renewed bool
	logsRead := source.Snapshot().Time()
	if pods := diagnose.RuleLogs(source.Snapshot(), w.target.Rules); len(pods) > 0 {
		source.ReadLogs(ctx, pods) // or a cluster that settles quickly would pass with its logs unread
	}
	err := source.Follow(ctx, func(cluster *snapshot.Snapshot) bool {
		status := w.Observe(cluster)
		switch {
		case status.Ending == report.Blind, status.Ending != "" && renewed:
			return true
		case status.Ending != "":
			// A dead watch looks like a cluster in which nothing changes, so the watches are renewed before an ending counts.
			renewed = source.Renew(ctx) == nil
			w.diagnosed = time.Time{} // the last word rests on fresh causes, even if nothing has changed
			return false
		}
		renewed = false
		if status.Outage == nil && logsAreOld(cluster, logsRead) {
			if pods := slices.Concat(diagnose.WantedLogs(status.Causes), diagnose.RuleLogs(cluster, w.target.Rules)); len(pods) > 0 {
				source.ReadLogs(ctx, pods)
				logsRead = source.Snapshot().Time()
			}
		}
		return stop(status)
	})
	if errors.Is(err, ErrEnded) && w.status.Ending != "" {
		return w.status, nil
	}
	status := w.status
	if err != nil {
		status.Ending, status.Reason = "", ""
	}
	return status, err
}

// logsAreOld asks for fresh logs several times within a confirmation, since a cause can rest on them.
func logsAreOld(cluster *snapshot.Snapshot, read time.Time) bool {
	return cluster.Time().Sub(read) > Timings(scenario.Timings{}, cluster).Confirm/4
}
