package invariant

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

// leaseTime is how soon after an outage of the API a kubelet that has not renewed its lease is marked unready.
const leaseTime = 2 * time.Minute

// reboots counts how often each node's boot ID changed.
func (h Hop) reboots() map[snapshot.Ref]int {
	counts, known := map[snapshot.Ref]int{}, map[snapshot.Ref]string{}
	for _, boot := range h.Of(timeline.Boot) {
		last, seen := known[boot.Object]
		if seen && boot.Detail == "" {
			continue // a node that is registered again has no ID until its kubelet reports
		}
		if seen && last != boot.Detail {
			counts[boot.Object]++
		}
		known[boot.Object] = boot.Detail
	}
	return counts
}

// unready fails a node for a second boot. Going unready again in the same boot flakes, unless the scenario says when to fail.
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
		if h.Limits.NodeUnready.Fail == nil && m.value > reboots[ref] {
			m.excused = m.value - reboots[ref]
			m.remark = fmt.Sprintf("%d of them with a reboot", reboots[ref])
		}
		measures = append(measures, m)
	}
	return judge(h.Limits.NodeUnready, 1, 1, "went unready or rebooted %v times", measures)
}

// unreadyOutsideUpdate counts as origin does: the times that a node went unready with no new config to apply, and no cordon.
func (h Hop) unreadyOutsideUpdate() Verdict {
	unexpected := slices.DeleteFunc(h.Begun(timeline.Unready), func(down timeline.Interval) bool {
		return down.Object.Kind != "Node" || h.insideUpdate(down)
	})
	measures, asked := sum(unexpected, one), h.askedReboots()
	for i := range measures {
		m := &measures[i]
		m.extra = asked[m.object]
		for _, down := range unexpected {
			if down.Object != m.object {
				continue
			}
			excuse := h.excuseUnready(down)
			if excuse != "" {
				m.excused++
			}
			m.remark = cmp.Or(m.remark, excuse)
		}
	}
	return judge(h.Limits.NodeUnreadyOutsideUpdate, 0, 0, "went unready %v times outside its update", measures)
}

func (h Hop) insideUpdate(down timeline.Interval) bool {
	if slices.ContainsFunc(h.About(down.Object, timeline.Updating, timeline.Cordoned), down.MayHaveBegunIn) {
		return true
	}
	// A node that booted in a gap may have had its whole update there, or have joined.
	return !down.Earliest.IsZero() && slices.ContainsFunc(h.About(down.Object, timeline.Boot), func(boot timeline.Interval) bool {
		return boot.Earliest.Equal(down.Earliest)
	})
}

// excuseUnready says why a node's going unready need not be the upgrade's fault, or gives "".
func (h Hop) excuseUnready(down timeline.Interval) string {
	switch {
	case h.Cluster.Find(down.Object) == nil:
		return "the node was then removed"
	case h.Cluster.Version() == nil && h.Limits.NodeUnreadyOutsideUpdate.Fail == nil:
		return "on plain Kubernetes only a cordon marks an update"
	case (timeline.OneMaster(h.Cluster) || h.Cluster.Hosted()) && h.apiWasJustOut(down.From):
		return "kubelets lose their lease while the API server is down"
	}
	return ""
}

func (h Hop) apiWasJustOut(instant time.Time) bool {
	before := h.Clip(timeline.Interval{From: instant.Add(-h.realOrSimulated(leaseTime, 2*time.Second)), To: instant})
	return len(before.Of(timeline.Blind)) > 0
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

func (h Hop) tooManyDown() Verdict {
	if len(snapshot.All[*mcfgv1.MachineConfigPool](h.Cluster)) == 0 {
		return Skip("the cluster has no MachineConfigPools")
	}
	// A node can drop out for a moment by itself while another updates.
	fail := h.realOrSimulated(time.Minute, 0)
	return judge(h.Limits.NodesDown, 0, fail, "had too many nodes down for %v", h.spent(timeline.TooManyDown, "MachineConfigPool"))
}
