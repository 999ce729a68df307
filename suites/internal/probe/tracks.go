package probe

import (
	"time"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

// tracks turns a history that is read in batches into intervals. It writes them as it learns of them, since the
// source may forget and the run may be killed. Time that it has written already is left out.
type tracks struct {
	into timeline.Writer
	open map[track]timeline.Interval
	// known says up to when each track has been written.
	known map[track]time.Time
}

type track struct {
	kind   timeline.Kind
	object snapshot.Ref
	detail string
}

func trackOf(interval timeline.Interval) track {
	return track{interval.Kind, interval.Object, interval.Detail}
}

// newTracks goes on from the intervals that the timeline holds.
func newTracks(into timeline.Writer, earlier []timeline.Interval) *tracks {
	t := &tracks{into: into, open: map[track]timeline.Interval{}, known: map[track]time.Time{}}
	for _, interval := range earlier {
		if key := trackOf(interval); interval.To.After(t.known[key]) {
			t.known[key] = interval.To
		}
	}
	return t
}

// extend takes the next part of a track. Its interval stays open until one of the end methods is called.
func (t *tracks) extend(part timeline.Interval) {
	key := trackOf(part)
	known := t.known[key]
	if !part.To.After(known) {
		return
	}
	if part.From.After(known) {
		t.end(key)
	} else {
		part.From = known
	}
	t.known[key] = part.To
	if _, isOpen := t.open[key]; !isOpen {
		part.To = time.Time{}
		t.open[key] = part
		t.into.Add(part)
	}
}

func (t *tracks) end(key track) {
	if interval, isOpen := t.open[key]; isOpen {
		t.into.End(interval, t.known[key])
		delete(t.open, key)
	}
}

// endBefore ends the tracks that do not reach an instant.
func (t *tracks) endBefore(at time.Time) {
	for key := range t.open {
		if t.known[key].Before(at) {
			t.end(key)
		}
	}
}

// endAll ends every track at the last time that was read for it.
func (t *tracks) endAll() {
	for key := range t.open {
		t.end(key)
	}
}
