package timeline

import (
	"slices"
	"time"
)

// Span is a stretch of time.
type Span struct{ From, To time.Time }

// Length gives how long the span is.
func (s Span) Length() time.Duration { return s.To.Sub(s.From) }

// Spans is a set of instants. Its spans are in order, and neither touch nor are empty.
type Spans []Span

// Spans gives the instants of the window that any of the intervals cover.
func (w Window) Spans(intervals ...Interval) Spans {
	var parts Spans
	for _, interval := range intervals {
		if part := w.Clip(interval); part.Length() > 0 {
			parts = append(parts, Span{part.From, part.To})
		}
	}
	return parts.Union(nil)
}

// Whole gives all the instants of the window.
func (w Window) Whole() Spans { return w.Spans(Interval{}) }

// Union gives the instants that are in either set.
func (s Spans) Union(other Spans) Spans {
	all := slices.Concat(s, other)
	slices.SortFunc(all, func(a, b Span) int { return a.From.Compare(b.From) })
	var merged Spans
	for _, span := range all {
		last := len(merged) - 1
		switch {
		case last < 0 || span.From.After(merged[last].To):
			merged = append(merged, span)
		case span.To.After(merged[last].To):
			merged[last].To = span.To
		}
	}
	return merged
}

// Without gives the instants that are not in the other set.
func (s Spans) Without(other Spans) Spans {
	var left Spans
	for _, span := range s {
		for _, hole := range other {
			if !hole.To.After(span.From) || !hole.From.Before(span.To) {
				continue
			}
			if hole.From.After(span.From) {
				left = append(left, Span{span.From, hole.From})
			}
			span.From = hole.To
		}
		if span.Length() > 0 {
			left = append(left, span)
		}
	}
	return left
}

// Within gives the instants that are in both sets.
func (s Spans) Within(other Spans) Spans { return s.Without(s.Without(other)) }

// Contains reports whether an instant is in the set.
func (s Spans) Contains(at time.Time) bool {
	return slices.ContainsFunc(s, func(span Span) bool { return !at.Before(span.From) && at.Before(span.To) })
}

// Length gives how long the spans are together.
func (s Spans) Length() (total time.Duration) {
	for _, span := range s {
		total += span.Length()
	}
	return total
}
