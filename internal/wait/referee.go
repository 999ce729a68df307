// Package wait decides when a wait for a cluster is over: when it has converged, or when waiting
// longer would only delay bad news.
package wait

import (
	"fmt"
	"maps"
	"time"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

const (
	// longestDiagnosis is the age at which causes are worked out again, though nothing has changed.
	longestDiagnosis = 10 * time.Second
	// shortestOutageLimit holds on a simulated cluster too, whose API server is real and restarts no faster.
	shortestOutageLimit = 3 * time.Minute
)

// Status is how a wait stands.
type Status struct {
	// Ending is "" while the wait goes on.
	Ending report.Ending
	// Reason is a sentence on a bad ending.
	Reason string
	// Outage is why the cluster cannot be read just now, or nil.
	Outage error
	// Cluster is the last current snapshot, which Goals and Causes are about.
	Cluster *snapshot.Snapshot
	Goals   converge.Results
	Causes  []diagnose.Cause
}

// Referee judges one wait. It is a pure function of the snapshots that it is shown, and their times.
type Referee struct {
	target  converge.Target
	timings scenario.Timings

	retargeted bool
	diagnosed  time.Time
	progress   *progress
	status     Status
	began      time.Time
	last       time.Time
	// watched is the time for which the cluster could be read. Only it counts against the cluster.
	watched time.Duration
	// These are readings of watched.
	movedAt, metAt, refusedAt time.Duration
	met, refused              bool
	proven                    map[provenKey]span
	movedOn                   time.Time
	outageSince               time.Time
}

type provenKey struct {
	rule string
	root snapshot.Ref
}

type span struct{ first, last time.Duration }

// NewReferee begins a wait for target. Zero timings take their defaults.
func NewReferee(target converge.Target, timings scenario.Timings) *Referee {
	return &Referee{target: target, timings: timings, progress: newProgress(), proven: map[provenKey]span{}}
}

// Retarget changes what is awaited. The clocks run on.
func (r *Referee) Retarget(target converge.Target) { r.target, r.retargeted = target, true }

// Observe takes the next snapshot.
func (r *Referee) Observe(cluster *snapshot.Snapshot) Status {
	now := cluster.Time()
	if r.began.IsZero() {
		r.began, r.last = now, now
	}
	timings := Timings(r.timings, cluster)
	r.status.Ending, r.status.Reason = "", ""
	if r.status.Outage = cluster.Stale(); r.status.Outage != nil {
		return r.observeOutage(now, timings)
	}
	if r.outageSince.IsZero() {
		r.watched += max(now.Sub(r.last), 0)
	}
	r.last, r.outageSince = now, time.Time{}
	// A quiet cluster costs next to nothing: its goals stand, and only the causes' clocks run.
	changed := r.retargeted || !cluster.Unchanged(r.status.Cluster)
	if r.status.Cluster, r.retargeted = cluster, false; changed {
		r.status.Goals = converge.Judge(cluster, r.target)
	}
	if changed || now.Sub(r.diagnosed) >= min(timings.Confirm/10, longestDiagnosis) {
		r.status.Causes, r.diagnosed = diagnose.Causes(cluster, r.target, r.status.Goals), now
	}
	if changed && r.progress.observe(cluster, r.target) {
		r.movedAt, r.movedOn = r.watched, now
	} else if shuttingDown(cluster, r.movedOn) {
		r.movedAt = r.watched
	}
	r.status.Ending, r.status.Reason = r.decide(cluster, timings)
	return r.status
}

func (r *Referee) observeOutage(now time.Time, timings scenario.Timings) Status {
	if r.outageSince.IsZero() {
		r.outageSince = now
	}
	r.met = false
	// A single node takes its API down with it, so a short --stall must not cut an outage short.
	limit := max(timings.Stall, Timings(scenario.Timings{}, r.lastKnown()).Stall, shortestOutageLimit)
	if lasted := now.Sub(r.outageSince); lasted >= limit || now.Sub(r.began) >= timings.Timeout {
		r.status.Ending, r.status.Reason = report.Blind, fmt.Sprintf("the cluster could not be read for %s: %v", lasted.Round(time.Second), r.status.Outage)
	}
	return r.status
}

func (r *Referee) lastKnown() *snapshot.Snapshot {
	if r.status.Cluster == nil {
		return snapshot.New(r.began)
	}
	return r.status.Cluster
}

// hold gives how long a state has held, by the clock of watched time.
func (r *Referee) hold(holding *bool, since *time.Duration, holds bool) time.Duration {
	if !holds || !*holding {
		*since = r.watched
	}
	*holding = holds
	return r.watched - *since
}

func (r *Referee) decide(cluster *snapshot.Snapshot, timings scenario.Timings) (report.Ending, string) {
	goals := r.status.Goals
	if unknown := goals.In(converge.Unknown); len(unknown) > 0 {
		return report.Blind, unknown.String()
	}
	if held := r.hold(&r.met, &r.metAt, goals.Converged()); r.met {
		if held >= timings.Settle {
			return report.Reached, ""
		}
		return "", ""
	}
	if cause, ok := r.confirmed(timings.Confirm); ok {
		return report.Proven, fmt.Sprintf("%s held for %s, and cannot heal by itself", cause.Rule, timings.Confirm)
	}
	switch {
	case r.hold(&r.refused, &r.refusedAt, r.target.Refused(cluster)) >= timings.Accept:
		return report.Refused, fmt.Sprintf("the cluster has refused the release for %s", timings.Accept)
	case r.watched-r.movedAt >= timings.Stall:
		return report.Stalled, fmt.Sprintf("there has been no real progress for %s", timings.Stall)
	case r.last.Sub(r.began) >= timings.Timeout:
		return report.TimedOut, fmt.Sprintf("the cluster did not converge within %s", timings.Timeout)
	}
	return "", ""
}

// confirmed keeps its own clock for each proven cause, and bears a short gap: the platform's
// conditions flicker during a permanent failure.
func (r *Referee) confirmed(confirm time.Duration) (diagnose.Cause, bool) {
	present := map[provenKey]bool{}
	var confirmed []diagnose.Cause
	for _, cause := range r.status.Causes {
		if cause.Certainty != diagnose.Proven {
			continue
		}
		key := provenKey{cause.Rule, cause.Object}
		held, known := r.proven[key]
		if !known {
			held.first = r.watched
		}
		held.last = r.watched
		r.proven[key], present[key] = held, true
		if r.watched-held.first >= confirm {
			confirmed = append(confirmed, cause)
		}
	}
	maps.DeleteFunc(r.proven, func(key provenKey, held span) bool { return !present[key] && r.watched-held.last > confirm/10 })
	if len(confirmed) == 0 {
		return diagnose.Cause{}, false
	}
	return confirmed[0], true
}

// Question gives what a diagnosis of the wait's ending should ask.
func (r *Referee) Question() diagnose.Question {
	return diagnose.Question{Target: r.target, Stalled: r.status.Ending == report.Stalled || r.status.Ending == report.Refused}
}
