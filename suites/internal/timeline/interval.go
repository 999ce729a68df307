// Package timeline keeps what happens during a run as intervals, in a file that outlives a kill.
package timeline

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
	// Missed covers a Blind time in which the cluster went on without us.
	Missed Kind = "missed"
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
	TooManyDown Kind = "too many down"
	Cordoned    Kind = "cordoned"
	Unready     Kind = "unready"
	Troubled    Kind = "troubled"
	// Progressing is for an operator that has reached its version. One that has not is Updating.
	Progressing Kind = "progressing"
	// Boot spans one boot of a node, whose ID is the Detail.
	Boot Kind = "boot"
	// Crashes and Warnings run from the first of a hop to the last, and have a Count.
	Crashes  Kind = "crashes"
	Warnings Kind = "warnings"
	// InstallerFailed is for a pod that should have installed a static pod on the node that is the Detail.
	InstallerFailed Kind = "installer failed"
)

// Details of an Action.
const (
	Reboot   = "reboot"
	Rollback = "rollback"
)

// The backends that every run samples, and the two ways in which each is.
const (
	API      = "api"
	Workload = "workload"

	NewConnections    = "new"
	ReusedConnections = "reused"
)

// Backend gives the object of a sampled backend's intervals. Their Detail is the sort of connection.
func Backend(name string) snapshot.Ref { return snapshot.Ref{Kind: "Backend", Name: name} }

// Interval is one state of one object, from when it was first seen until it no longer was.
type Interval struct {
	ID     int          `json:"id"`
	Kind   Kind         `json:"kind"`
	Object snapshot.Ref `json:"object"`
	// Detail tells apart the intervals of one object and kind, such as by container.
	Detail string `json:"detail,omitempty"`
	// Reason is that of the condition, when the interval began.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	Count   int    `json:"count,omitempty"`
	// Inferred is true for a state that nobody saw, and that is known from what it left behind.
	Inferred bool `json:"inferred,omitempty"`
	// Earliest is set for a state that was first found after a gap, and is when that gap began.
	Earliest time.Time `json:"earliest,omitzero"`
	From     time.Time `json:"from"`
	// To is zero while the state lasts.
	To time.Time `json:"to,omitzero"`
}

type key struct {
	kind     Kind
	object   snapshot.Ref
	detail   string
	inferred bool
}

func (i Interval) key() key { return key{i.Kind, i.Object, i.Detail, i.Inferred} }

// Widened gives the interval from the earliest that it may have begun.
func (i Interval) Widened() Interval {
	if !i.Earliest.IsZero() {
		i.From = i.Earliest
	}
	return i
}

// MayHaveBegunIn reports whether another interval held when this one began, or may have for all that was seen.
func (i Interval) MayHaveBegunIn(other Interval) bool {
	if other.Widened().From.After(i.From) {
		return false
	}
	// What a gap has ended is recorded as ending where the gap began.
	return other.To.IsZero() || other.To.After(i.Widened().From) || other.To.Equal(i.Earliest)
}

// InOrder gives intervals by when they began.
func InOrder(intervals []Interval) []Interval {
	return slices.SortedStableFunc(slices.Values(intervals), func(a, b Interval) int { return a.From.Compare(b.From) })
}
