package replay

import (
	"encoding/json"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

// tape goes through a recording line by line, and keeps the cluster's state and the time.
type tape struct {
	source    *readAhead
	recording *Recording
	// ahead is the line that peek has read, or nil.
	ahead *builtLine
	// position is how many lines have been passed.
	position int

	now time.Time
	// built is the state so far of a file of watch events.
	built *snapshot.Snapshot
	// close may be called more than once.
	close func()
	// seen is the last snapshot that the recorded run had, and skew how far its clock was ahead of the run's.
	seen *snapshot.Snapshot
	skew time.Duration
	// awaited is the target of the last request.
	awaited converge.Target
	// shown holds the snapshots that answers came with, by the answers' positions.
	shown map[int]*snapshot.Snapshot
	// timeline is nil until the run observes.
	timeline timeline.Writer
}

func (r *Recording) openTape() (*tape, error) {
	opened, err := r.readAhead()
	if err != nil {
		return nil, err
	}
	return &tape{
		source:    opened,
		recording: r,
		now:       r.Start,
		built:     snapshot.NewBuilder(r.kinds...).Snapshot(r.Start),
		close:     sync.OnceFunc(opened.close),
		shown:     map[int]*snapshot.Snapshot{},
	}, nil
}

// Now implements runner.Clock.
func (t *tape) Now() time.Time { return t.now }

// snapshot gives the cluster as it was last seen, at the present time.
func (t *tape) snapshot() *snapshot.Snapshot {
	if t.seen == nil {
		return t.built.At(t.now)
	}
	return t.seen.At(t.now.Add(t.skew))
}

// peek gives the next line without passing it, or io.EOF.
func (t *tape) peek() (line, error) {
	if t.ahead == nil {
		next, open := <-t.source.lines
		if !open {
			return line{}, io.EOF
		}
		t.ahead = &next
	}
	return t.ahead.line, t.ahead.unreadable
}

// advance passes the next line.
func (t *tape) advance() error {
	if _, err := t.peek(); err != nil {
		return err
	}
	next := t.ahead
	if next.invalid != nil {
		return badLine(t.recording.Path, next.number, next.invalid)
	}
	t.ahead = nil
	t.position++
	before := t.now
	if next.Time.After(t.now) {
		t.now = next.Time
	}
	if !next.ClusterTime.IsZero() {
		t.seen = next.state
		t.skew = next.ClusterTime.Sub(t.now)
	} else if next.state != nil {
		t.built = next.state
	}
	if err := t.apply(next.line, before); err != nil {
		return badLine(t.recording.Path, next.number, err)
	}
	return nil
}

func (t *tape) apply(next line, before time.Time) error {
	switch next.Type {
	case lineAnswer:
		return t.noteAnswer(next)
	case lineResumed:
		if t.timeline != nil {
			t.timeline.Resume(before, t.now)
		}
	case lineObserved:
		if t.timeline != nil {
			t.timeline.Observe(t.snapshot(), t.now)
		}
	case lineBegin, lineEnd:
		return t.applyInterval(next)
	}
	return nil
}

func (t *tape) noteAnswer(next line) error {
	if !next.ClusterTime.IsZero() {
		t.shown[t.position] = t.seen
	}
	switch {
	case next.Name == askConnect && t.awaited.Hosted == nil:
		var connected connectAnswer
		err := json.Unmarshal(next.Value, &connected)
		t.awaited.Hosted = connected.Facts.Hosted
		return err
	case strings.HasPrefix(next.Name, askRequest):
		var requested requestAnswer
		err := json.Unmarshal(next.Value, &requested)
		t.awaited = requested.Target
		return err
	case strings.HasPrefix(next.Name, askSteps):
		var reported stepsAnswer
		err := json.Unmarshal(next.Value, &reported)
		t.awaited.Steps = reported.Steps
		return err
	}
	return nil
}

func (t *tape) applyInterval(next line) error {
	var interval timeline.Interval
	if err := json.Unmarshal(next.Value, &interval); err != nil || t.timeline == nil {
		return err
	}
	if next.Type == lineBegin {
		t.timeline.Add(interval)
	} else {
		t.timeline.End(interval, interval.To)
	}
	return nil
}
