// Package monitor records what happens during a run, and judges the journey: invariants over a
// hop's intervals, and the disruption of what it samples.
package monitor

import (
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// Kind says what an interval is about. The values are stored in timeline.jsonl.
type Kind string

// The kinds that the run itself records.
const (
	Hop Kind = "hop"
	// Gap is a time in which hopcheck was not running.
	Gap Kind = "unobserved"
	// Blind is a time in which it ran, and could not read the cluster.
	Blind Kind = "unreadable"
	// Action is something that hopcheck did. One whose Detail is Reboot excuses its node once.
	Action        Kind = "action"
	TargetChanged Kind = "target changed"
	Alert         Kind = "alert"
	Outage        Kind = "outage"
	// Sampled spans the sampling of a backend, and Unsampled the parts in which the fault was ours.
	Sampled   Kind = "sampled"
	Unsampled Kind = "unsampled"
)

// The kinds that snapshots show.
const (
	Unavailable Kind = "unavailable"
	Degraded    Kind = "degraded"
	Updating    Kind = "updating"
	Paused      Kind = "paused"
	Overdrawn   Kind = "too many down"
	Cordoned    Kind = "cordoned"
	Unready     Kind = "unready"
	Troubled    Kind = "troubled"
	// Boot spans one boot of a node, whose ID is the Detail.
	Boot Kind = "boot"
	// Crashes and Warnings run from the first of a hop to the last, and have a Count.
	Crashes  Kind = "crashes"
	Warnings Kind = "warnings"
)

// Details of an Action.
const (
	Reboot   = "reboot"
	Rollback = "rollback"
)

// Interval is one state of one object, from when it was first seen until it no longer was.
type Interval struct {
	ID     int          `json:"id"`
	Kind   Kind         `json:"kind"`
	Object snapshot.Ref `json:"object"`
	// Detail tells apart the intervals of one object and kind, such as by container.
	Detail  string    `json:"detail,omitempty"`
	Message string    `json:"message,omitempty"`
	Count   int       `json:"count,omitempty"`
	From    time.Time `json:"from"`
	// To is zero while the state lasts.
	To time.Time `json:"to,omitzero"`
}

type key struct {
	kind   Kind
	object snapshot.Ref
	detail string
}

func (i Interval) key() key { return key{i.Kind, i.Object, i.Detail} }

// Window is a part of a timeline.
type Window struct {
	From, To  time.Time
	Intervals []Interval
}

// of gives the intervals of a kind that touch the window.
func (w Window) of(kind Kind) []Interval {
	var found []Interval
	for _, interval := range w.Intervals {
		if interval.Kind == kind && !interval.From.After(w.To) && (interval.To.IsZero() || interval.To.After(w.From)) {
			found = append(found, interval)
		}
	}
	return found
}

// begun gives the intervals of a kind that began within the window.
func (w Window) begun(kind Kind) []Interval {
	return slices.DeleteFunc(w.of(kind), func(interval Interval) bool { return interval.From.Before(w.From) })
}

func (w Window) clip(interval Interval) Window {
	if interval.From.After(w.From) {
		w.From = interval.From
	}
	if !interval.To.IsZero() && interval.To.Before(w.To) {
		w.To = interval.To
	}
	return w
}

func (w Window) length() time.Duration { return max(w.To.Sub(w.From), 0) }

// Unobserved gives how much of the window hopcheck was not running for.
func (w Window) Unobserved() time.Duration { return w.total(Gap) }

func (w Window) total(kind Kind) (total time.Duration) {
	for _, interval := range w.of(kind) {
		total += w.clip(interval).length()
	}
	return total
}

// seen leaves out the gaps: what nobody saw does not count against the cluster.
func (w Window) seen(interval Interval) time.Duration {
	w = w.clip(interval)
	if observed(interval.Kind) {
		return w.length() - w.Unobserved() - w.total(Blind)
	}
	return w.length() - w.Unobserved()
}
