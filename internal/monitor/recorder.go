package monitor

import (
	"cmp"
	"context"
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

// Recorder keeps a timeline, and appends each change to a file at once. It is safe for concurrent use.
type Recorder struct {
	mutex     sync.Mutex
	file      *os.File
	err       error
	intervals []Interval
	open      map[key]int
	observer  observer
	// lostSight is set from a resumption until the first snapshot.
	lostSight time.Time

	stop    context.CancelFunc
	beating sync.WaitGroup
}

// Record begins a timeline at path, or goes on with an earlier one after marking the gap.
func Record(path string, earlier Journal) (*Recorder, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	if err := file.Truncate(earlier.whole); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	r := &Recorder{file: file, intervals: earlier.Intervals, open: map[key]int{}, observer: newObserver(), lostSight: earlier.Last}
	for _, interval := range r.intervals {
		if interval.To.IsZero() {
			if r.open[interval.key()] = interval.ID; !observed(interval.Kind) && interval.Kind != Hop {
				r.end(interval.key(), earlier.Last)
			}
		}
	}
	if !earlier.Last.IsZero() {
		r.Add(Interval{Kind: Gap, Object: snapshot.Ref{Kind: "Run", Name: "hopcheck"}, Message: "hopcheck was not running", From: earlier.Last, To: time.Now()})
	}
	var ctx context.Context
	ctx, r.stop = context.WithCancel(context.Background())
	r.beating.Go(func() {
		for eachSecond(ctx) {
			r.mutex.Lock()
			r.write(entry{})
			r.mutex.Unlock()
		}
	})
	return r, nil
}

func eachSecond(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(time.Second):
		return true
	}
}

func (r *Recorder) write(next entry) {
	if r.err != nil {
		return // a line after a torn one could not be read
	}
	next.At = time.Now().UTC()
	var line []byte
	if line, r.err = json.Marshal(next); r.err == nil {
		_, r.err = r.file.Write(append(line, '\n'))
	}
}

func (r *Recorder) put(interval Interval) {
	interval.From, interval.To = interval.From.UTC(), interval.To.UTC()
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
	interval.ID, interval.Message = len(r.intervals), redact.Line(interval.Message, platform.MessageLimit)
	if r.put(interval); interval.To.IsZero() {
		r.open[interval.key()] = interval.ID
	}
	return interval.ID
}

func (r *Recorder) end(k key, at time.Time) {
	if id, known := r.open[k]; known {
		interval := r.intervals[id]
		interval.To = at
		delete(r.open, k)
		r.put(interval)
	}
}

// Add records an interval. One without an end stays open until End, and is not opened twice.
func (r *Recorder) Add(interval Interval) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.begin(interval)
}

// End closes the open interval with the same kind, object and detail, if there is one.
func (r *Recorder) End(interval Interval, at time.Time) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.end(interval.key(), at)
}

// Observe records how a snapshot differs from the last, at our own time and not the cluster's.
// Pods count in the judged namespaces.
func (r *Recorder) Observe(cluster *snapshot.Snapshot, judged func(namespace string) bool, now time.Time) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	blind := Interval{Kind: Blind, Object: snapshot.Ref{Kind: "Run", Name: "hopcheck"}, From: now}
	if err := cluster.Stale(); err != nil {
		blind.Message = err.Error()
		r.begin(blind)
		return
	}
	r.end(blind.key(), now)
	holding := map[key]bool{}
	for _, state := range r.observer.states(cluster, judged) {
		state.From, holding[state.key()] = now, true
		r.begin(state)
	}
	for k := range r.open {
		if observed(k.kind) && !holding[k] {
			r.end(k, cmp.Or(r.lostSight, now))
		}
	}
	r.lostSight = time.Time{}
	for _, more := range r.observer.counts(cluster) {
		more.From, more.To = now, now
		if id, known := r.observer.tallies[more.key()]; known {
			tally := r.intervals[id]
			tally.Count, tally.To = tally.Count+more.Count, now
			r.put(tally)
		} else {
			r.observer.tallies[more.key()] = r.begin(more)
		}
	}
}

// BeginHop opens a hop's interval. Crashes and warnings are counted anew from here.
func (r *Recorder) BeginHop(hop Interval) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	clear(r.observer.tallies)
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
	return Window{From: from, To: time.Now(), Intervals: slices.Clone(r.intervals)}
}

// Close ends the file. Intervals that are open stay so, for a resumption.
func (r *Recorder) Close() error {
	r.stop()
	r.beating.Wait()
	return r.file.Close()
}
