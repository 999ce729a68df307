// Package wait decides when a wait for a cluster is over: when it has converged, or when waiting
// longer would only delay bad news.
package wait

import (
	"cmp"
	"fmt"
	"slices"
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
	// shortestOutageLimit applies to a simulated cluster too, since its API server is real and takes as long to restart.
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
	// Target is what is awaited, and Limit the one that would end the wait if nothing changed.
	Target converge.Target
	Limit  Limit
}

// Limit is a clock that ends a wait.
type Limit struct {
	// Ending is how the wait ends once Used has reached Allowed.
	Ending        report.Ending
	Used, Allowed time.Duration
}

func (l Limit) left() time.Duration { return l.Allowed - l.Used }

func byTimeLeft(a, b Limit) int { return cmp.Compare(a.left(), b.left()) }

// Waiter judges one wait. It is a pure function of the snapshots that it is shown, and their times.
type Waiter struct {
	target  converge.Target
	timings scenario.Timings

	retargeted bool
	diagnosed  time.Time
	progress   *progress
	status     Status
	outlook    diagnose.Outlook
	began      time.Time
	last       time.Time
	// watched is the time for which the cluster could be read. Only it counts against the cluster.
	watched time.Duration
	// These say when each state began, as readings of watched.
	progressAt, metAt, refusedAt time.Duration
	met, refused                 bool
	proven, repeating            causeClocks
	progressTime                 time.Time
	outageSince                  time.Time
}

// NewWaiter begins a wait for target. Zero timings take their defaults.
func NewWaiter(target converge.Target, timings scenario.Timings) *Waiter {
	return &Waiter{target: target, timings: timings, progress: newProgress(), proven: causeClocks{}, repeating: causeClocks{}}
}

// Retarget changes what is awaited. The clocks run on.
func (w *Waiter) Retarget(target converge.Target) { w.target, w.retargeted = target, true }

// Observe takes the next snapshot.
func (w *Waiter) Observe(cluster *snapshot.Snapshot) Status {
	now := cluster.Time()
	if w.began.IsZero() {
		w.began, w.last = now, now
	}
	timings := Timings(w.timings, cluster)
	w.status.Ending, w.status.Reason = "", ""
	w.status.Target = w.target
	w.status.Outage = cluster.Stale()
	if w.status.Outage != nil {
		return w.observeOutage(now, timings)
	}
	if w.outageSince.IsZero() {
		w.watched += max(now.Sub(w.last), 0)
	}
	w.last, w.outageSince = now, time.Time{}
	// A quiet cluster costs next to nothing: its goals stand, and only the causes' clocks run.
	changed := w.retargeted || !cluster.Unchanged(w.status.Cluster)
	w.status.Cluster, w.retargeted = cluster, false
	if changed {
		w.status.Goals = converge.Judge(cluster, w.target)
	}
	if changed || now.Sub(w.diagnosed) >= min(timings.Confirm/10, longestDiagnosis) {
		w.status.Causes, w.diagnosed = diagnose.Causes(cluster, w.target, w.status.Goals), now
	}
	w.outlook = diagnose.OutlookOf(w.status.Causes)
	if changed && w.progress.observe(cluster, w.target, w.status.Causes) {
		w.progressAt, w.progressTime = w.watched, now
	} else if w.outlook.Allowed || shuttingDown(cluster, w.progressTime) {
		w.progressAt = w.watched
	}
	w.status.Ending, w.status.Reason = w.decide(cluster, timings)
	return w.status
}

func (w *Waiter) observeOutage(now time.Time, timings scenario.Timings) Status {
	if w.outageSince.IsZero() {
		w.outageSince = now
	}
	w.met = false
	// A single node takes its API down with it, so a short --stall must not cut an outage short.
	limit := max(timings.Stall, Timings(scenario.Timings{}, w.lastKnown()).Stall, shortestOutageLimit)
	lasted := now.Sub(w.outageSince)
	w.status.Limit = Limit{Ending: report.Blind, Used: lasted, Allowed: limit}
	if lasted >= limit || now.Sub(w.began) >= timings.Timeout {
		w.status.Ending = report.Blind
		w.status.Reason = fmt.Sprintf("the cluster could not be read for %s: %v", lasted.Round(time.Second), w.status.Outage)
	}
	return w.status
}

func (w *Waiter) lastKnown() *snapshot.Snapshot {
	if w.status.Cluster == nil {
		return snapshot.New(w.began)
	}
	return w.status.Cluster
}

// heldFor gives how long a state has held, by the clock of watched time.
func (w *Waiter) heldFor(holding *bool, since *time.Duration, holds bool) time.Duration {
	if !holds || !*holding {
		*since = w.watched
	}
	*holding = holds
	return w.watched - *since
}

func (w *Waiter) decide(cluster *snapshot.Snapshot, timings scenario.Timings) (report.Ending, string) {
	goals := w.status.Goals
	if unknown := goals.In(converge.Unknown); len(unknown) > 0 {
		return report.Blind, unknown.String()
	}
	// A user's rule gives a cause whatever the goals say.
	held := w.heldFor(&w.met, &w.metAt, goals.Converged() && len(w.status.Causes) == 0)
	if w.met {
		w.status.Limit = Limit{Ending: report.Reached, Used: held, Allowed: timings.Settle}
		if held >= timings.Settle {
			return report.Reached, ""
		}
		return "", ""
	}
	if cause, ok := w.confirmed(timings.Confirm); ok {
		return report.Proven, fmt.Sprintf("the cause %s lasted for %s, and cannot clear by itself", cause.Rule, timings.Confirm)
	}
	refusedFor := w.heldFor(&w.refused, &w.refusedAt, w.target.Refused(cluster))
	repeated, repeatLimit := w.longestRepeat(cluster, timings)
	w.status.Limit = slices.MinFunc([]Limit{w.nearestLimit(timings, refusedFor), repeatLimit}, byTimeLeft)
	switch {
	case refusedFor >= timings.Accept:
		return report.Refused, fmt.Sprintf("the cluster has refused the release for %s", timings.Accept)
	case w.watched-w.progressAt >= timings.Stall:
		return report.Stalled, fmt.Sprintf("there has been no real progress for %s", timings.Stall)
	case repeatLimit.left() <= 0:
		return report.Stalled, fmt.Sprintf("%s has repeated the same error for %s, and there has been no real progress",
			repeated.Object, repeatLimit.Allowed)
	case w.last.Sub(w.began) >= timings.Timeout:
		return report.TimedOut, fmt.Sprintf("the cluster did not converge within %s", timings.Timeout)
	}
	return "", ""
}

func (w *Waiter) nearestLimit(timings scenario.Timings, refusedFor time.Duration) Limit {
	limits := []Limit{
		{Ending: report.Stalled, Used: w.watched - w.progressAt, Allowed: timings.Stall},
		{Ending: report.TimedOut, Used: w.last.Sub(w.began), Allowed: timings.Timeout},
	}
	if w.refused {
		limits = append(limits, Limit{Ending: report.Refused, Used: refusedFor, Allowed: timings.Accept})
	}
	for _, held := range w.proven {
		if held.last == w.watched {
			limits = append(limits, Limit{Ending: report.Proven, Used: held.last - held.first, Allowed: timings.Confirm})
		}
	}
	return slices.MinFunc(limits, byTimeLeft)
}

// Question gives what a diagnosis of the wait's ending should ask.
func (w *Waiter) Question() diagnose.Question {
	return diagnose.Question{Target: w.target, Stalled: w.status.Ending == report.Stalled || w.status.Ending == report.Refused}
}
