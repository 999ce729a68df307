package timeline

import (
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// Window is a part of a timeline.
type Window struct {
	From, To  time.Time
	Intervals []Interval
}

// Of gives the intervals of a kind that touch the window.
func (w Window) Of(kind Kind) []Interval {
	var found []Interval
	for _, interval := range w.Intervals {
		if interval.Kind == kind && !interval.From.After(w.To) && (interval.To.IsZero() || interval.To.After(w.From)) {
			found = append(found, interval)
		}
	}
	return found
}

// About gives the intervals of these kinds that touch the window, and are about one object.
func (w Window) About(object snapshot.Ref, kinds ...Kind) []Interval {
	var found []Interval
	for _, kind := range kinds {
		found = append(found, w.Of(kind)...)
	}
	return slices.DeleteFunc(found, func(interval Interval) bool { return interval.Object != object })
}

// Begun gives the intervals of a kind that began within the window.
func (w Window) Begun(kind Kind) []Interval {
	return slices.DeleteFunc(w.Of(kind), func(interval Interval) bool { return interval.From.Before(w.From) })
}

// Clip gives the part of the window that an interval covers.
func (w Window) Clip(interval Interval) Window {
	if interval.From.After(w.From) {
		w.From = interval.From
	}
	if !interval.To.IsZero() && interval.To.Before(w.To) {
		w.To = interval.To
	}
	return w
}

// Length gives how long the window is.
func (w Window) Length() time.Duration { return max(w.To.Sub(w.From), 0) }

// Stopped gives how much of the window hopcheck was not running for.
func (w Window) Stopped() time.Duration { return w.covered(Gap) }

// Unobserved gives how much of the window the cluster went on without being seen.
func (w Window) Unobserved() time.Duration { return w.covered(Gap, Missed) }

// Watched gives how much of the window the cluster was seen for.
func (w Window) Watched() time.Duration { return w.Length() - w.covered(Gap, Missed, Blind) }

// covered counts the time once where intervals overlap.
func (w Window) covered(kinds ...Kind) (total time.Duration) {
	var intervals []Interval
	for _, kind := range kinds {
		intervals = append(intervals, w.Of(kind)...)
	}
	for _, part := range w.Parts(intervals) {
		total += part.Length()
	}
	return total
}

// Parts gives the parts of the window that any of the intervals cover. They do not overlap.
func (w Window) Parts(intervals []Interval) (parts []Window) {
	for _, interval := range InOrder(intervals) {
		part := w.Clip(interval)
		if part.Length() > 0 {
			parts = append(parts, part)
			w.From = part.To
		}
	}
	return parts
}

// Seen gives an interval's length within the window, without the gaps. What is not known does not count against the cluster.
func (w Window) Seen(interval Interval) time.Duration {
	w = w.Clip(interval)
	switch {
	case interval.Inferred:
		return w.Length()
	case observed(interval.Kind):
		return w.Watched()
	}
	return w.Length() - w.Stopped()
}
