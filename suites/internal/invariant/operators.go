package invariant

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

const (
	// machineSetOperator is the one operator that is unavailable by design while a master is away.
	machineSetOperator = "control-plane-machine-set"

	noOperators = "the cluster has no cluster operators"
)

// LongBlip is the time past which origin lets hardly any operator be unavailable or degraded.
func LongBlip(cluster *snapshot.Snapshot) time.Duration {
	return Hop{Cluster: cluster}.realOrSimulated(10*time.Minute, 25*time.Second)
}

func (h Hop) unavailable() Verdict {
	return h.operatorState(timeline.Unavailable, h.Limits.OperatorUnavailable)
}

func (h Hop) degraded() Verdict {
	return h.operatorState(timeline.Degraded, h.Limits.OperatorDegraded)
}

// operatorState judges each episode of a bad condition by itself.
func (h Hop) operatorState(kind timeline.Kind, limit scenario.Limit[time.Duration]) Verdict {
	switch {
	case h.Cluster.Version() == nil:
		return Skip(noOperators)
	case timeline.OneMaster(h.Cluster) && !isSet(limit):
		return Skip("with one master, operators go down with it")
	}
	var measures []measure[time.Duration]
	for _, episode := range h.episodes(kind) {
		m := episode.measure(h.Window)
		m.impaired = m.value
		for _, part := range h.Parts(h.absencesBehind(kind, m)) {
			m.excused += episode.seenIn(part)
		}
		if m.excused > 0 {
			m.remark = fmt.Sprintf("a node's update accounts for %v of it", rounded(m.excused))
		}
		measures = append(measures, m)
	}
	return judge(limit, h.realOrSimulated(0, 15*time.Second), LongBlip(h.Cluster), "was "+string(kind)+" for %v", worstByReason(measures))
}

// absencesBehind gives the times at which a node's absence can account for an operator's episode.
func (h Hop) absencesBehind(kind timeline.Kind, episode measure[time.Duration]) []timeline.Interval {
	name := episode.object.Name
	// The cluster-version operator tolerates a degraded operator for this long, whatever the reason.
	tolerated := episode.value <= h.realOrSimulated(platform.DegradedOperator, 60*time.Second)
	switch {
	case name == machineSetOperator:
		return h.mastersAway()
	case kind == timeline.Unavailable:
		return nil
	case tolerated && slices.Contains([]string{"dns", "network", "monitoring", platform.MachineConfigName}, name):
		// These have a pod on every node.
		return slices.Concat(h.mastersAway(), h.nodesRebooting())
	case tolerated || platform.RunsStaticPods(name) || name == platform.MachineConfigName:
		return h.mastersAway()
	}
	return nil
}

// mastersAway gives the times at which a master or an arbiter was updating or down.
func (h Hop) mastersAway() (away []timeline.Interval) {
	for _, node := range snapshot.All[*corev1.Node](h.Cluster) {
		if h.Cluster.Hosted() || !platform.IsEtcdMember(node) {
			continue
		}
		ref := snapshot.RefTo(node)
		for _, interval := range h.About(ref, timeline.Updating, timeline.Unready) {
			away = append(away, interval.Widened())
		}
		// A whole update can fit into a gap, and leaves only its boot.
		for _, boot := range h.About(ref, timeline.Boot) {
			away = append(away, timeline.Interval{From: boot.Widened().From, To: boot.From})
		}
	}
	return away
}

// nodesRebooting gives the times at which any node was down for its update.
func (h Hop) nodesRebooting() (away []timeline.Interval) {
	for _, down := range h.Of(timeline.Unready) {
		if down.Object.Kind == "Node" && h.insideUpdate(down) {
			away = append(away, down.Widened())
		}
	}
	return away
}

func (h Hop) slow() Verdict {
	if h.Cluster.Version() == nil {
		return Skip(noOperators)
	}
	measures := h.spent(timeline.Updating, "ClusterOperator")
	for i := range measures {
		if measures[i].object.Name == platform.MachineConfigName {
			measures[i].factor = platform.SlowMachineConfig / platform.SlowOperator
		}
	}
	return judge(h.Limits.OperatorSlow, h.realOrSimulated(platform.SlowOperator, 60*time.Second), never, "took %v to update", measures)
}

// episode is one unbroken time in which an operator had a condition. A gap cuts it into several intervals.
type episode []timeline.Interval

func (h Hop) episodes(kind timeline.Kind) []episode {
	var episodes []episode
	latest := map[snapshot.Ref]int{}
	for _, interval := range timeline.InOrder(h.Of(kind)) {
		if interval.Object.Kind != "ClusterOperator" {
			continue
		}
		i, known := latest[interval.Object]
		if known && episodes[i].reaches(interval.From) {
			episodes[i] = append(episodes[i], interval)
			continue
		}
		latest[interval.Object] = len(episodes)
		episodes = append(episodes, episode{interval})
	}
	return episodes
}

func (s episode) reaches(instant time.Time) bool {
	return slices.ContainsFunc(s, func(interval timeline.Interval) bool { return interval.To.IsZero() || !interval.To.Before(instant) })
}

func (s episode) seenIn(window timeline.Window) (total time.Duration) {
	for _, interval := range s {
		total += window.Seen(interval)
	}
	return total
}

func (s episode) measure(window timeline.Window) measure[time.Duration] {
	return measure[time.Duration]{object: s[0].Object, value: s.seenIn(window), reason: s[0].Reason, message: s[0].Message}
}

// worstByReason keeps one episode for each operator and reason, so that a known issue for one reason hides no other.
func worstByReason(measures []measure[time.Duration]) []measure[time.Duration] {
	type cause struct {
		object snapshot.Ref
		reason string
	}
	var worst []measure[time.Duration]
	position := map[cause]int{}
	for _, m := range measures {
		i, known := position[cause{m.object, m.reason}]
		switch {
		case !known:
			position[cause{m.object, m.reason}] = len(worst)
			worst = append(worst, m)
		case cmp.Or(cmp.Compare(m.value-m.excused, worst[i].value-worst[i].excused), cmp.Compare(m.value, worst[i].value)) > 0:
			worst[i] = m
		}
	}
	return worst
}
