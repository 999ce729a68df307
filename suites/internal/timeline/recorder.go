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
	r := &Recorder{now: now, scope: scope, file: file, intervals: earlier.Intervals, open: map[key]int{}, tallies: map[key]int{}, observer: newObserver()}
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
	interval.Earliest, interval.From, interval.To = interval.Earliest.UTC(), interval.From.UTC(), interval.To.UTC()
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

// Observe implements Writer. It opens and closes intervals by how a snapshot differs from the last.
func (r *Recorder) Observe(cluster *snapshot.Snapshot, now time.Time) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if now.Sub(r.written) >= heartbeat {
		r.write(entry{})
	}
	if cluster.Unchanged(r.last) {
		return
	}
	r.last = cluster
	r.noticeGap(cluster, now)
	blind := Interval{Kind: Blind, Object: theRun()}
	if err := cluster.Stale(); err != nil {
		blind.From, blind.Message = now, err.Error()
		r.begin(blind)
		return
	}
	r.end(blind.key(), now)
	lostSight, inGap := now, func(time.Time) bool { return false }
	if after, missed := r.closeGap(cluster, now); missed {
		lostSight, inGap = after.From, after.within
	}
	r.observeStates(cluster, now, lostSight)
	r.observeCounts(cluster, now, inGap)
}

// noticeGap dates a gap from the watches' last sign of life, and not from when they were found dead.
func (r *Recorder) noticeGap(cluster *snapshot.Snapshot, now time.Time) {
	if cluster.Stale() != nil && r.gap == nil {
		r.gap = &gap{from: now}
	}
	silence := cluster.LastSilence()
	if !silence.After(r.silence) {
		return
	}
	r.silence = silence
	if r.gap == nil {
		r.gap = &gap{from: silence}
	}
	r.gap.silent = true
	if silence.Before(r.gap.from) {
		r.gap.from = silence
	}
}

// closeGap adds what a gap has left behind, if there was one in which the cluster went on.
func (r *Recorder) closeGap(cluster *snapshot.Snapshot, now time.Time) (after aftermath, missed bool) {
	ended := r.gap
	r.gap = nil
	if ended == nil {
		return after, false
	}
	after = aftermath{Window{From: ended.from, To: now, Intervals: r.intervals}, cluster, r.observer.counted}
	if !ended.stopped && !ended.silent && !after.wentOn() {
		return after, false
	}
	traces := after.traces()
	if !ended.stopped {
		r.begin(Interval{Kind: Missed, Object: theRun(), Message: "the cluster could not be read", From: ended.from, To: now})
	}
	for _, trace := range traces {
		trace.Earliest = ended.from
		r.begin(trace)
	}
	return after, true
}

// observeStates ends the states that no longer hold at lastHeld, which is before now only after a gap.
func (r *Recorder) observeStates(cluster *snapshot.Snapshot, now, lastHeld time.Time) {
	holding := map[key]bool{}
	for _, state := range r.observer.states(cluster, r.scope(cluster)) {
		state.From = now
		if lastHeld.Before(now) {
			state.Earliest = lastHeld
		}
		holding[state.key()] = true
		r.begin(state)
	}
	for k := range r.open {
		if observed(k.kind) && !holding[k] {
			r.end(k, lastHeld)
		}
	}
}

func (r *Recorder) observeCounts(cluster *snapshot.Snapshot, now time.Time, inGap func(time.Time) bool) {
	for _, more := range r.observer.counts(cluster, inGap) {
		id, known := r.tallies[more.key()]
		if !known {
			more.From, more.To = now, now
			r.tallies[more.key()] = r.begin(more)
			continue
		}
		tally := r.intervals[id]
		tally.Count += more.Count
		tally.To = now
		r.put(tally)
	}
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
