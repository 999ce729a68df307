package wait

import (
	"maps"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// causeClock is when a cause was first and last seen, as readings of the watched time.
type causeClock struct{ first, last time.Duration }

// causeClocks keeps a clock for each cause, which a short gap does not reset: the platform's conditions flicker during a permanent failure.
type causeClocks map[string]causeClock

// see gives how long a cause has been there.
func (s causeClocks) see(key string, now time.Duration) time.Duration {
	held, known := s[key]
	if !known {
		held.first = now
	}
	held.last = now
	s[key] = held
	return now - held.first
}

func (s causeClocks) forget(now, gap time.Duration) {
	maps.DeleteFunc(s, func(_ string, held causeClock) bool { return now-held.last > gap })
}

// confirmed gives the first proven cause that has held for the time of a confirmation.
func (w *Waiter) confirmed(confirm time.Duration) (first diagnose.Cause, found bool) {
	for _, cause := range w.status.Causes {
		if cause.Certainty != diagnose.Proven {
			continue
		}
		held := w.proven.see(cause.Rule+" "+cause.Object.String(), w.watched)
		if held >= confirm && !found {
			first, found = cause, true
		}
	}
	w.proven.forget(w.watched, confirm/10)
	return first, found
}

// longestRepeat gives the error that has repeated longest while nothing moved, and the limit that ends the wait for it.
// If the user has set a stall limit, that applies instead.
func (w *Waiter) longestRepeat(cluster *snapshot.Snapshot, timings scenario.Timings) (longest diagnose.Cause, limit Limit) {
	limit = Limit{Ending: report.Stalled, Allowed: platform.ProgressDeadline}
	if cluster.Simulated() {
		limit.Allowed = platform.Simulate(limit.Allowed)
	}
	away := slices.ContainsFunc(snapshot.All[*corev1.Node](cluster), func(node *corev1.Node) bool { return !platform.NodeReady(node) })
	if w.timings.Stall != 0 || len(w.target.Steps) > 0 || away || nodesUpdating(cluster) {
		clear(w.repeating)
	} else {
		for _, key := range slices.Sorted(maps.Keys(w.outlook.Repeating)) {
			if held := min(w.repeating.see(key, w.watched), w.watched-w.progressAt); held > limit.Used {
				longest, limit.Used = w.outlook.Repeating[key], held
			}
		}
		w.repeating.forget(w.watched, timings.Confirm)
	}
	if limit.Used == 0 {
		limit.Allowed = math.MaxInt64
	}
	return longest, limit
}
