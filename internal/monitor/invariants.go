package monitor

import (
	"slices"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// Journey is one hop as it was seen.
type Journey struct {
	Window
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
	Judge               func(Journey) Verdict
}

// TargetKeptTitle is the title of Journey.TargetKept.
const TargetKeptTitle = "Nobody else changes the target"

// Invariants lists them all. Each is a pure function of the journey.
func Invariants() []Invariant {
	return []Invariant{
		{"operator-unavailable", "Operators stay available", "read the operator's log for the time of the outage", Journey.unavailable},
		{"operator-degraded", "Operators do not degrade", "read the operator's log for the time that it was degraded", Journey.degraded},
		{"operator-slow", "Operators change version in time", "find in the timeline which of its pods it waited for", Journey.slow},
		{"node-unready", "Nodes go unready only once", "read the node's journal, and look for a second rendered config", Journey.unready},
		{"nodes-down", "Pools keep within maxUnavailable", "find in the timeline what took the extra node down", Journey.overdrawn},
		{"container-crashes", "Platform containers do not crash", "read the container's previous log", Journey.crashes},
		{"repeated-events", "Warnings do not repeat pathologically", "read the log of the controller that sends the event", Journey.warnings},
		{"target-changed", TargetKeptTitle, "find what else manages this cluster's version", Journey.TargetKept},
		{"duration", "Hop finishes in time", "find the longest bars in the timeline", Journey.duration},
		{"critical-alerts", "No critical alert fires", "follow the alert's runbook", Journey.alerts},
	}
}

// by picks a default. A simulated cluster's are seconds, with room for a busy machine.
func (j Journey) by(real, simulated time.Duration) time.Duration {
	if j.Cluster.Simulated() {
		return simulated * time.Second
	}
	return real
}

// OneMaster reports whether the API goes down with a single node.
func OneMaster(cluster *snapshot.Snapshot) bool {
	masters := 0
	for _, node := range snapshot.All[*corev1.Node](cluster) {
		if platform.IsMaster(node) {
			masters++
		}
	}
	return masters == 1 && !cluster.Hosted()
}

func (j Journey) spent(kind Kind, objectKind string) []measure[time.Duration] {
	return sum(slices.DeleteFunc(j.of(kind), func(i Interval) bool { return i.Object.Kind != objectKind }), j.seen)
}

func (j Journey) operatorState(kind Kind, limit scenario.Limit[time.Duration], fail time.Duration) Verdict {
	switch {
	case j.Cluster.Version() == nil:
		return Skip("the cluster has no cluster operators")
	case OneMaster(j.Cluster) && limit.Flake == nil && limit.Fail == nil:
		return Skip("with one master, operators go down with it")
	}
	return judge(limit, j.by(0, 15), fail, "was "+string(kind)+" for %v", j.spent(kind, "ClusterOperator"))
}

func (j Journey) unavailable() Verdict {
	return j.operatorState(Unavailable, j.Limits.OperatorUnavailable, j.by(platform.UnavailableOperator, 25))
}

func (j Journey) degraded() Verdict {
	return j.operatorState(Degraded, j.Limits.OperatorDegraded, j.by(platform.DegradedOperator, 60))
}

func (j Journey) slow() Verdict {
	if j.Cluster.Version() == nil {
		return Skip("the cluster has no cluster operators")
	}
	measures := j.spent(Updating, "ClusterOperator")
	for i := range measures {
		if measures[i].object.Name == platform.MachineConfigName {
			measures[i].factor = platform.SlowMachineConfig / platform.SlowOperator
		}
	}
	return judge(j.Limits.OperatorSlow, j.by(platform.SlowOperator, 60), never, "took %v to update", measures)
}

func one(Interval) int { return 1 }

// reboots counts each node's new boots. The first that was seen of a node is none.
func (w Window) reboots() map[snapshot.Ref]int {
	counts, known := map[snapshot.Ref]int{}, map[snapshot.Ref]string{}
	for _, boot := range w.of(Boot) {
		if last, seen := known[boot.Object]; seen && last != boot.Detail {
			counts[boot.Object]++
		}
		known[boot.Object] = boot.Detail
	}
	return counts
}

func (j Journey) unready() Verdict {
	// A single node's API goes down with it, so only its boots tell.
	reboots, times, asked := j.reboots(), map[snapshot.Ref]int{}, j.askedReboots()
	for _, interval := range j.begun(Unready) {
		times[interval.Object]++
	}
	var measures []measure[int]
	for _, node := range snapshot.All[*corev1.Node](j.Cluster) {
		ref := snapshot.RefTo(node)
		m := measure[int]{object: ref, value: max(times[ref], reboots[ref]), extra: asked[ref]}
		if j.Redirected {
			m.extra++
		}
		measures = append(measures, m)
	}
	fail := 1
	if OneMaster(j.Cluster) {
		fail = 2 // kubelets lose their lease while the only API server restarts
	}
	return judge(j.Limits.NodeUnready, 1, fail, "went unready or rebooted %v times", measures)
}

func (w Window) askedReboots() map[snapshot.Ref]int {
	asked := map[snapshot.Ref]int{}
	for _, action := range w.begun(Action) {
		if action.Detail == Reboot {
			asked[action.Object]++
		}
	}
	return asked
}

// RebootedOnce finds fault with the nodes of a pool that was paused for all of the window but its end.
func (w Window) RebootedOnce(cluster *snapshot.Snapshot, pool string) []Finding {
	var verdict Verdict
	reboots, pools := w.reboots(), snapshot.All[*mcfgv1.MachineConfigPool](cluster)
	for _, node := range snapshot.All[*corev1.Node](cluster) {
		// A node that joined meanwhile may have been born updated.
		if own, ref := platform.PoolOf(node, pools), snapshot.RefTo(node); own != nil && own.Name == pool && !node.CreationTimestamp.After(w.From) && reboots[ref] != 1 {
			verdict.Fail(ref, "rebooted %d times since its pool was paused, and not once", reboots[ref])
		}
	}
	return verdict.Findings
}

func (j Journey) overdrawn() Verdict {
	if len(snapshot.All[*mcfgv1.MachineConfigPool](j.Cluster)) == 0 {
		return Skip("the cluster has no MachineConfigPools")
	}
	// A node can drop out for a moment by itself while another updates.
	return judge(j.Limits.NodesDown, 0, j.by(time.Minute, 0), "had too many nodes down for %v", j.spent(Overdrawn, "MachineConfigPool"))
}

func tallies(intervals []Interval) (measures []measure[int]) {
	for _, interval := range intervals {
		measures = append(measures, measure[int]{object: interval.Object, value: interval.Count, message: interval.Message})
	}
	return measures
}

func (j Journey) crashes() Verdict {
	fail := 3
	if OneMaster(j.Cluster) {
		fail = never // controllers exit whenever the only API server costs them their lease
	}
	return judge(j.Limits.ContainerCrashes, 1, fail, "crashed %v times", tallies(j.begun(Crashes)))
}

func (j Journey) warnings() Verdict {
	if !j.Cluster.Coverage("Event").Seen() {
		return Skip("events could not be read")
	}
	return judge(j.Limits.RepeatedEvents, 20, never, "got one warning %v times", tallies(j.begun(Warnings)))
}

// TargetKept is the one invariant that is judged during the hop too.
func (j Journey) TargetKept() Verdict {
	if j.Cluster.Version() == nil {
		return Skip("the cluster has no ClusterVersion")
	}
	return judge(j.Limits.TargetChanged, 0, 0, "had its target changed %v times", sum(j.begun(TargetChanged), one))
}

func (j Journey) duration() Verdict {
	// origin's 100 minutes are for three workers.
	more := time.Duration(max(len(snapshot.All[*corev1.Node](j.Cluster))-6, 0))
	limit := j.by(100*time.Minute+more*platform.ProgressDeadline, 300+more*10)
	object := snapshot.Ref{Kind: "ClusterVersion", Name: platform.VersionName}
	return judge(j.Limits.Duration, limit, never, "took %v", []measure[time.Duration]{{object: object, value: j.length() - j.Unobserved()}})
}

func (j Journey) alerts() Verdict {
	if j.NoAlerts != "" {
		return Skip("%s", j.NoAlerts)
	}
	// Prometheus saw the gaps too. An alert that was firing before is not the hop's doing.
	firing := sum(j.begun(Alert), func(alert Interval) time.Duration { return j.clip(alert).length() })
	return judge(j.Limits.CriticalAlerts, j.by(0, 5), j.by(10*time.Minute, 10), "fired for %v", firing)
}
