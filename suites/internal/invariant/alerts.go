package invariant

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

// alerts passes a hop only if Watchdog shows that Prometheus was evaluating alerts all through it. That can include
// a time in which hopcheck was stopped, if Prometheus still has the data.
func (h Hop) alerts() Verdict {
	fresh, old := h.splitAlerts()
	verdict := judge(h.Limits.CriticalAlerts, h.realOrSimulated(0, 5*time.Second),
		h.realOrSimulated(10*time.Minute, 10*time.Second), "fired for %v", h.firing(fresh))
	watched := h.Spans(only(h.Of(timeline.Sampled), timeline.Watchdog())...)
	gaps := h.Whole().Without(watched)
	// The platform evaluates its rules every 30 s, so a shorter gap hides nothing.
	tolerance := h.realOrSimulated(30*time.Second, 5*time.Second)
	complete := len(watched) > 0 && !slices.ContainsFunc(gaps, func(gap timeline.Span) bool { return gap.Length() > tolerance })
	switch {
	case verdict.Skipped != "" || verdict.Fails():
	case len(verdict.Findings) > 0 && !complete:
		verdict.Findings[len(verdict.Findings)-1].Message += fmt.Sprintf(" (incomplete: %v went unobserved)", rounded(gaps.Length()))
	case len(watched) == 0 && h.NoAlerts != "":
		return Skip("%s", h.NoAlerts)
	case !complete:
		const incomplete = "incomplete: %v of the hop's %v went unobserved, since Watchdog was not seen to fire then"
		verdict = Skip(incomplete, rounded(gaps.Length()), rounded(h.Length()))
		verdict.Skipped = strings.TrimSuffix(verdict.Skipped+"; "+h.NoAlerts, "; ")
	default:
		verdict.Note = fmt.Sprintf("Watchdog fired for %v of the hop's %v", rounded(watched.Length()), rounded(h.Length()))
		if len(old) > 0 {
			verdict.Note += "; firing before it: " + strings.Join(old, ", ")
		}
	}
	return verdict
}

func only(intervals []timeline.Interval, object snapshot.Ref) []timeline.Interval {
	return slices.DeleteFunc(slices.Clone(intervals), func(interval timeline.Interval) bool { return interval.Object != object })
}

// splitAlerts gives the hop's own alerts, and the names of those that were firing when it or the run's first hop began.
// Such an alert stops when Prometheus restarts, and fires again once its "for" has passed, perhaps a hop later.
func (h Hop) splitAlerts() (fresh []timeline.Interval, old []string) {
	beginnings := []time.Time{h.From}
	if first := slices.IndexFunc(h.Intervals, func(interval timeline.Interval) bool { return interval.Kind == timeline.Hop }); first >= 0 {
		beginnings = append(beginnings, h.Intervals[first].From)
	}
	var before []timeline.Interval
	for _, began := range beginnings {
		before = append(before, timeline.Window{From: began, To: began, Intervals: h.Intervals}.Of(timeline.Alert)...)
	}
	for _, alert := range h.Of(timeline.Alert) {
		same := func(other timeline.Interval) bool {
			return other.Object == alert.Object && other.Detail == alert.Detail
		}
		if slices.ContainsFunc(before, same) {
			old = append(old, alert.Object.Name)
		} else {
			fresh = append(fresh, alert)
		}
	}
	slices.Sort(old)
	return fresh, slices.Compact(old)
}

// firing measures each name. Time in which several of its alerts fired counts once.
func (h Hop) firing(alerts []timeline.Interval) []measure[time.Duration] {
	measures := sum(alerts, func(alert timeline.Interval) time.Duration { return h.Clip(alert).Length() })
	for i, m := range measures {
		measures[i].value = h.Spans(only(alerts, m.object)...).Length()
	}
	return measures
}
