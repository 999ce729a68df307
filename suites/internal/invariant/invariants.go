// Package invariant judges what happened during a hop, from its part of the timeline.
package invariant

import (
	"fmt"
	"slices"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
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

// Judge passes a hop only for what was seen of it.
func (i Invariant) Judge(h Hop) Verdict {
	verdict := i.judge(h)
	if i.watches == "" {
		return verdict
	}
	return h.Vouch(i.watches, verdict)
}

// Vouch is the one way to a pass for a check that rests on watching a kind. A finding stands
// however little was seen, and the lack of one means something only if all was.
func (h Hop) Vouch(kind string, verdict Verdict) Verdict {
	if verdict.Skipped != "" || verdict.Fails() {
		return verdict
	}
	resource, gap := snapshot.Resource(kind), rounded(h.Unobserved())
	incomplete := fmt.Sprintf("incomplete: %v of the hop's %v went unobserved, and left no sign of a breach", gap, rounded(h.Length()))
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
		{"operator-unavailable", "Operators stay available", "read the operator's log for the time of the outage", "ClusterOperator", Hop.unavailable},
		{"operator-degraded", "Operators do not degrade", "read the operator's log for the time that it was degraded", "ClusterOperator", Hop.degraded},
		{"operator-slow", "Operators change version in time", "find in the timeline which of its pods it waited for", "ClusterOperator", Hop.slow},
		{"node-unready", "Nodes go unready only once", "read the node's journal, and look for a second rendered config", "Node", Hop.unready},
		{"nodes-down", "Pools keep within maxUnavailable", "find in the timeline what took the extra node down", "Node", Hop.overdrawn},
		{"container-crashes", "Platform containers do not crash", "read the container's previous log", "Pod", Hop.crashes},
		{"repeated-events", "Warnings do not repeat pathologically", "read the log of the controller that sends the event", "Event", Hop.warnings},
		{"target-changed", TargetKeptTitle, "find what else manages this cluster's version", "ClusterVersion", Hop.TargetKept},
		{"duration", "Hop finishes in time", "find the longest bars in the timeline", "", Hop.duration},
		{"critical-alerts", "No critical alert fires", "follow the alert's runbook", "", Hop.alerts},
	}
}

// byEvidence picks a default limit. A simulated cluster's are in seconds, with room for a busy machine.
func (h Hop) byEvidence(real, simulated time.Duration) time.Duration {
	if h.Cluster.Simulated() {
		return simulated * time.Second
	}
	return real
}

func (h Hop) spent(kind timeline.Kind, objectKind string) []measure[time.Duration] {
	return sum(slices.DeleteFunc(h.Of(kind), func(i timeline.Interval) bool { return i.Object.Kind != objectKind }), h.Seen)
}

func (h Hop) operatorState(kind timeline.Kind, limit scenario.Limit[time.Duration], fail time.Duration) Verdict {
	switch {
	case h.Cluster.Version() == nil:
		return Skip("the cluster has no cluster operators")
	case timeline.OneMaster(h.Cluster) && limit.Flake == nil && limit.Fail == nil:
		return Skip("with one master, operators go down with it")
	}
	return judge(limit, h.byEvidence(0, 15), fail, "was "+string(kind)+" for %v", h.spent(kind, "ClusterOperator"))
}

func (h Hop) unavailable() Verdict {
	return h.operatorState(timeline.Unavailable, h.Limits.OperatorUnavailable, h.byEvidence(platform.UnavailableOperator, 25))
}

func (h Hop) degraded() Verdict {
	return h.operatorState(timeline.Degraded, h.Limits.OperatorDegraded, h.byEvidence(platform.DegradedOperator, 60))
}

func (h Hop) slow() Verdict {
	if h.Cluster.Version() == nil {
		return Skip("the cluster has no cluster operators")
	}
	measures := h.spent(timeline.Updating, "ClusterOperator")
	for i := range measures {
		if measures[i].object.Name == platform.MachineConfigName {
			measures[i].factor = platform.SlowMachineConfig / platform.SlowOperator
		}
	}
	return judge(h.Limits.OperatorSlow, h.byEvidence(platform.SlowOperator, 60), never, "took %v to update", measures)
}

func one(timeline.Interval) int { return 1 }

// reboots counts how often each node's boot ID changed.
func (h Hop) reboots() map[snapshot.Ref]int {
	counts, known := map[snapshot.Ref]int{}, map[snapshot.Ref]string{}
	for _, boot := range h.Of(timeline.Boot) {
		if last, seen := known[boot.Object]; seen && last != boot.Detail {
			counts[boot.Object]++
		}
		known[boot.Object] = boot.Detail
	}
	return counts
}

func (h Hop) unready() Verdict {
	// A single node's API goes down with it, so only its boots tell.
	reboots, times, asked := h.reboots(), map[snapshot.Ref]int{}, h.askedReboots()
	for _, interval := range h.Begun(timeline.Unready) {
		times[interval.Object]++
	}
	var measures []measure[int]
	for _, node := range snapshot.All[*corev1.Node](h.Cluster) {
		ref := snapshot.RefTo(node)
		m := measure[int]{object: ref, value: max(times[ref], reboots[ref]), extra: asked[ref]}
		if h.Redirected {
			m.extra++
		}
		measures = append(measures, m)
	}
	fail := 1
	if timeline.OneMaster(h.Cluster) {
		fail = 2 // kubelets lose their lease while the only API server restarts
	}
	return judge(h.Limits.NodeUnready, 1, fail, "went unready or rebooted %v times", measures)
}

func (h Hop) askedReboots() map[snapshot.Ref]int {
	asked := map[snapshot.Ref]int{}
	for _, action := range h.Begun(timeline.Action) {
		if action.Detail == timeline.Reboot {
			asked[action.Object]++
		}
	}
	return asked
}

// RebootedOnce names the nodes of a pool that did not reboot exactly once. The window begins where the pool was paused.
func (h Hop) RebootedOnce(pool string) []Finding {
	var verdict Verdict
	cluster := h.Cluster
	reboots, pools := h.reboots(), snapshot.All[*mcfgv1.MachineConfigPool](cluster)
	for _, node := range snapshot.All[*corev1.Node](cluster) {
		// A node that joined meanwhile may have been born updated.
		own, ref := platform.PoolOf(node, pools), snapshot.RefTo(node)
		if own != nil && own.Name == pool && !node.CreationTimestamp.After(h.From) && reboots[ref] != 1 {
			verdict.Fail(ref, "rebooted %d times since its pool was paused, and not once", reboots[ref])
		}
	}
	return verdict.Findings
}

func (h Hop) overdrawn() Verdict {
	if len(snapshot.All[*mcfgv1.MachineConfigPool](h.Cluster)) == 0 {
		return Skip("the cluster has no MachineConfigPools")
	}
	// A node can drop out for a moment by itself while another updates.
	return judge(h.Limits.NodesDown, 0, h.byEvidence(time.Minute, 0), "had too many nodes down for %v", h.spent(timeline.Overdrawn, "MachineConfigPool"))
}

func tallies(intervals []timeline.Interval) (measures []measure[int]) {
	for _, interval := range intervals {
		measures = append(measures, measure[int]{object: interval.Object, value: interval.Count, message: interval.Message})
	}
	return measures
}

func (h Hop) crashes() Verdict {
	fail := 3
	if timeline.OneMaster(h.Cluster) {
		fail = never // controllers exit whenever the only API server costs them their lease
	}
	return judge(h.Limits.ContainerCrashes, 1, fail, "crashed %v times", tallies(h.Begun(timeline.Crashes)))
}

func (h Hop) warnings() Verdict {
	return judge(h.Limits.RepeatedEvents, 20, never, "got one warning %v times", tallies(h.Begun(timeline.Warnings)))
}

// TargetKept is the one invariant that is judged during the hop too.
func (h Hop) TargetKept() Verdict {
	if h.Cluster.Version() == nil {
		return Skip("the cluster has no ClusterVersion")
	}
	return judge(h.Limits.TargetChanged, 0, 0, "had its target changed %v times", sum(h.Begun(timeline.TargetChanged), one))
}

func (h Hop) duration() Verdict {
	// origin's 100 minutes are for three workers.
	more := time.Duration(max(len(snapshot.All[*corev1.Node](h.Cluster))-6, 0))
	limit := h.byEvidence(100*time.Minute+more*platform.ProgressDeadline, 300+more*10)
	object := snapshot.Ref{Kind: "ClusterVersion", Name: platform.VersionName}
	took := measure[time.Duration]{object: object, value: h.Length() - h.Stopped()}
	return judge(h.Limits.Duration, limit, never, "took %v", []measure[time.Duration]{took})
}
