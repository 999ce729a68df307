package timeline

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// heartbeat is the longest that the file goes without a line while a cluster is observed.
// After a kill, its last line says when the gap began.
const heartbeat = time.Second

// Writer takes what is seen of a cluster.
type Writer interface {
	// Observe takes the next snapshot, and the time by our own clock.
	Observe(cluster *snapshot.Snapshot, now time.Time)
	// Add takes an interval. One without an end stays open until End, and is not opened twice.
	Add(interval Interval)
	// End closes the open interval with the same kind, object and detail, if there is one.
	End(interval Interval, at time.Time)
	// Resume marks a time in which hopcheck was not running.
	Resume(from, to time.Time)
}

// Scope tells which namespaces' pods belong in the timeline.
type Scope func(cluster *snapshot.Snapshot) func(namespace string) bool

// Recorder keeps a timeline, and appends each change to a file at once. It is safe for concurrent use.
type Recorder struct {
	now   func() time.Time
	scope Scope

	mutex     sync.Mutex
	file      *os.File
	written   time.Time
	err       error
	intervals []Interval
	open      map[key]int
	observer  observer
	last      *snapshot.Snapshot
	// tallies holds the present hop's interval for each counter.
	tallies map[key]int
	// gap is the one that the next current snapshot ends, or nil.
	gap *gap
	// silence is the last snapshot's LastSilence.
	silence time.Time
}

// Record begins a timeline at path, or goes on with an earlier one after marking the gap.
func Record(path string, earlier Journal, now func() time.Time, scope Scope) (*Recorder, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	if err := file.Truncate(earlier.intact); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	r := &Recorder{
		now:       now,
		scope:     scope,
		file:      file,
		intervals: earlier.Intervals,
		open:      map[key]int{},
		tallies:   map[key]int{},
		observer:  newObserver(),
	}
	for _, interval := range r.intervals {
		switch interval.Kind {
		case Hop:
			clear(r.tallies)
		case Crashes, Warnings, InstallerFailed:
			r.tallies[interval.key()] = interval.ID
		}
		if interval.To.IsZero() {
			r.open[interval.key()] = interval.ID
		}
	}
	if !earlier.Last.IsZero() {
		r.Resume(earlier.Last, now())
	}
	return r, nil
}

func theRun() snapshot.Ref { return snapshot.Ref{Kind: "Run", Name: "hopcheck"} }

func (r *Recorder) write(next entry) {
	if r.err != nil {
		return // a line after a torn one could not be read
	}
	r.written = r.now()
	next.At = r.written.UTC()
	var line []byte
	line, r.err = json.Marshal(next)
	if r.err == nil {
		_, r.err = r.file.Write(append(line, '\n'))
	}
}

func (r *Recorder) put(interval Interval) {
	interval.Earliest = interval.Earliest.UTC()
	interval.From = interval.From.UTC()
	interval.To = interval.To.UTC()
	if interval.ID == len(r.intervals) {
		r.intervals = append(r.intervals, Interval{})
	}
	r.intervals[interval.ID] = interval
	r.write(entry{Interval: &interval})
}

func (r *Recorder) begin(interval Interval) int {
	if id, known := r.open[interval.key()]; known {
		return id
	}
	interval.ID = len(r.intervals)
	interval.Reason = redact.Line(interval.Reason, platform.MessageLimit)
	interval.Message = redact.Line(interval.Message, platform.MessageLimit)
	r.put(interval)
	if interval.To.IsZero() {
		r.open[interval.key()] = interval.ID
	}
	return interval.ID
}

func (r *Recorder) end(k key, at time.Time) {
	if id, known := r.open[k]; known {
		interval := r.intervals[id]
		interval.To = at
		if at.Before(interval.From) {
			interval.To = interval.From
		}
		delete(r.open, k)
		r.put(interval)
	}
}

// Add implements Writer.
func (r *Recorder) Add(interval Interval) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.begin(interval)
}

// End implements Writer.
func (r *Recorder) End(interval Interval, at time.Time) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.end(interval.key(), at)
}

// Resume implements Writer. The probes' intervals end where the gap begins, and the others when a snapshot says so.
func (r *Recorder) Resume(from, to time.Time) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for k := range r.open {
		if !observed(k.kind) && k.kind != Hop {
			r.end(k, from)
		}
	}
	r.observer, r.last, r.gap = newObserver(), nil, &gap{from: from, stopped: true}
	r.begin(Interval{Kind: Gap, Object: theRun(), Message: "hopcheck was not running", From: from, To: to})
}

// BeginHop opens a hop's interval. Crashes and warnings are counted anew from here.
func (r *Recorder) BeginHop(hop Interval) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if _, resumed := r.open[hop.key()]; !resumed {
		clear(r.tallies)
	}
	r.begin(hop)
}

// Checkpoint stores the run's own state, and gives the first error in writing the file.
func (r *Recorder) Checkpoint(state json.RawMessage) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.write(entry{Checkpoint: state})
	return r.err
}

// Since gives the timeline from an instant until now.
func (r *Recorder) Since(from time.Time) Window {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return Window{From: from, To: r.now(), Intervals: slices.Clone(r.intervals)}
}

// Close ends the file. Intervals that are open stay so, in case the run is resumed.
func (r *Recorder) Close() error { return r.file.Close() }
