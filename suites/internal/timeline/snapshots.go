package timeline

import (
	"time"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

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
func (r *Recorder) closeGap(cluster *snapshot.Snapshot, now time.Time) (after afterGap, missed bool) {
	ended := r.gap
	r.gap = nil
	if ended == nil {
		return after, false
	}
	after = afterGap{Window{From: ended.from, To: now, Intervals: r.intervals}, cluster, r.observer.counted}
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
