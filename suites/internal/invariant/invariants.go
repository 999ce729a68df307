// Package invariant judges what happened during a hop, from its part of the timeline.
package invariant

import (
	"fmt"
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

// Hop is one hop as it was seen.
type Hop struct {
	timeline.Window
	// Cluster is the state at its end.
	Cluster *snapshot.Snapshot
	Limits  scenario.Invariants
	// Redirected is true if hopcheck changed the target midway, so that nodes may update twice.
	Redirected bool
	// NoAlerts says why the alerts could not be read, or is "".
	NoAlerts string
}

// Invariant is something that must hold through a whole hop.
type Invariant struct {
	// Name is its key in scenarios and known issues, and Title its JUnit case.
	Name, Title, Remedy string
	// watches is the kind whose changes it must have seen, or "".
	watches string
	judge   func(Hop) Verdict
}

// Judge checks a hop. It gives no pass if a part of the hop was not seen.
func (i Invariant) Judge(h Hop) Verdict {
	verdict := i.judge(h)
	if i.watches == "" {
		return verdict
	}
	return h.Vouch(i.watches, verdict)
}

// Vouch turns a pass into a skip unless a kind was watched for the whole hop. Every check that depends on a watch
// goes through it. A finding counts however little was seen.
func (h Hop) Vouch(kind string, verdict Verdict) Verdict {
	if verdict.Skipped != "" || verdict.Fails() {
		return verdict
	}
	resource, gap := snapshot.Resource(kind), rounded(h.Unobserved())
	incomplete := fmt.Sprintf(
		"incomplete: %v of the hop's %v went unobserved, and nothing shows that a limit was exceeded then", gap, rounded(h.Length()))
	switch {
	case len(verdict.Findings) > 0 && gap > 0:
		verdict.Findings[len(verdict.Findings)-1].Message += fmt.Sprintf(" (incomplete: %v went unobserved)", gap)
	case len(verdict.Findings) > 0:
	case h.Cluster.Coverage(kind) != snapshot.Complete:
		return Skip("%s could not be read", resource)
	case gap > 0:
		return Skip("%s", incomplete)
	}
	verdict.Note = fmt.Sprintf("%s were watched for %v of the hop's %v", resource, rounded(h.Watched()), rounded(h.Length()))
	return verdict
}

// TargetKeptTitle is the title of Hop.TargetKept.
const TargetKeptTitle = "Nobody else changes the target"

// Invariants lists them all. Each is a pure function of the hop.
func Invariants() []Invariant {
	return []Invariant{
		{
			Name: "operator-unavailable", Title: "Operators stay available",
			Remedy:  "read the operator's log for the time of the outage",
			watches: "ClusterOperator", judge: Hop.unavailable,
		},
		{
			Name: "operator-degraded", Title: "Operators do not degrade",
			Remedy:  "read the operator's log for the time that it was degraded",
			watches: "ClusterOperator", judge: Hop.degraded,
		},
		{
			Name: "operator-slow", Title: "Operators change version in time",
			Remedy:  "look in the timeline for the pods that it waited for",
			watches: "ClusterOperator", judge: Hop.slow,
		},
		{
			Name: "operator-progressing", Title: "Operators do not progress again after machine-config",
			Remedy:  "read the operator's log for what it rolled out a second time",
			watches: "ClusterOperator", judge: Hop.progressing,
		},
		{
			Name: "node-unready", Title: "Nodes go unready only once",
			Remedy:  "read the node's journal, and look for a second rendered config",
			watches: "Node", judge: Hop.unready,
		},
		{
			Name: "node-unready-outside-update", Title: "Nodes stay ready outside their update",
			Remedy:  "read the kubelet's journal on the node for the time that it went unready",
			watches: "Node", judge: Hop.unreadyOutsideUpdate,
		},
		{
			Name: "nodes-down", Title: "Pools keep within maxUnavailable",
			Remedy:  "find in the timeline what took the extra node down",
			watches: "Node", judge: Hop.tooManyDown,
		},
		{
			Name: "container-crashes", Title: "Platform containers do not crash",
			Remedy:  "read the container's previous log",
			watches: "Pod", judge: Hop.crashes,
		},
		{
			Name: "installer-failures", Title: "Static-pod installers succeed",
			Remedy:  "read the installer pod's log, and the events in its operator's namespace",
			watches: "Pod", judge: Hop.installers,
		},
		{
			Name: "repeated-events", Title: "Warnings do not repeat pathologically",
			Remedy:  "read the log of the controller that sends the event",
			watches: "Event", judge: Hop.warnings,
		},
		{
			Name: "target-changed", Title: TargetKeptTitle,
			Remedy:  "find what else manages this cluster's version",
			watches: "ClusterVersion", judge: Hop.TargetKept,
		},
		{
			Name: "duration", Title: "Hop finishes in time",
			Remedy: "find the longest bars in the timeline",
			judge:  Hop.duration,
		},
		{
			Name: "critical-alerts", Title: "No critical alert fires",
			Remedy: "follow the alert's runbook",
			judge:  Hop.alerts,
		},
	}
}

// realOrSimulated picks a default limit. That for a simulated cluster must leave room for a busy machine.
func (h Hop) realOrSimulated(real, simulated time.Duration) time.Duration {
	if h.Cluster.Simulated() {
		return simulated
	}
	return real
}

func (h Hop) spent(kind timeline.Kind, objectKind string) []measure[time.Duration] {
	return sum(slices.DeleteFunc(h.Of(kind), func(i timeline.Interval) bool { return i.Object.Kind != objectKind }), h.Seen)
}

func one(timeline.Interval) int { return 1 }

// TargetKept is the one invariant that is judged during the hop too.
func (h Hop) TargetKept() Verdict {
	if h.Cluster.Version() == nil {
		return Skip("the cluster has no ClusterVersion")
	}
	return judge(h.Limits.TargetChanged, 0, 0, "had its target changed %v times", sum(h.Begun(timeline.TargetChanged), one))
}
