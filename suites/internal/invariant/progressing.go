package invariant

import (
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

// nodeSettleTime is how long after a node's update its pods are still coming back.
const nodeSettleTime = time.Minute

// progressing finds the operators that go back to work once machine-config, which is the last, has begun.
// That flakes while machine-config is rebooting the masters, and fails once it has finished.
func (h Hop) progressing() Verdict {
	limit := h.Limits.OperatorProgressing
	last := snapshot.Ref{Kind: "ClusterOperator", Name: platform.MachineConfigName}
	updates := timeline.InOrder(h.About(last, timeline.Updating))
	switch {
	case h.Cluster.Version() == nil:
		return Skip(noOperators)
	case timeline.OneMaster(h.Cluster) && !isSet(limit):
		return Skip("with one master, operators restart when it reboots")
	case len(updates) == 0:
		return Skip("machine-config was not seen to update in this hop")
	}
	update := updates[len(updates)-1]
	var measures []measure[time.Duration]
	for _, episode := range h.episodes(timeline.Progressing) {
		began := episode[0]
		if began.Object == last || began.From.Before(update.From) || h.endsOwnUpdate(began) {
			continue
		}
		m := episode.measure(h.Window)
		m.remark = h.excuseProgressing(began, update)
		if m.remark != "" {
			m.excused = m.value
		} else {
			m.remark = "machine-config had finished"
		}
		measures = append(measures, m)
	}
	return judge(limit, 0, 0, "was progressing again for %v", worstByReason(measures))
}

// endsOwnUpdate reports an operator that gave its new version before it stopped Progressing, as some do.
func (h Hop) endsOwnUpdate(began timeline.Interval) bool {
	return slices.ContainsFunc(h.About(began.Object, timeline.Updating), func(own timeline.Interval) bool {
		return own.To.Equal(began.Widened().From)
	})
}

// excuseProgressing says what accounts for an operator's going Progressing, or gives "".
func (h Hop) excuseProgressing(began, machineConfig timeline.Interval) string {
	if began.MayHaveBegunIn(machineConfig) {
		return "machine-config was still updating"
	}
	// From 4.21 origin lets an operator follow a node's reboot only for a known reason, which a gap does not leave behind.
	version, _ := release.Parse(h.Cluster.Version().Status.Desired.Version) // an unknown version gets the looser rule
	if version.Minor().AtLeast(4, 21) && !began.Inferred {
		return ""
	}
	if slices.ContainsFunc(h.nodeChanges(), began.MayHaveBegunIn) {
		return "a node was updating"
	}
	return ""
}

// nodeChanges gives the times at which pods had to follow a node that updated, went down, booted or joined.
func (h Hop) nodeChanges() (changes []timeline.Interval) {
	for _, change := range slices.Concat(h.Of(timeline.Updating), h.Of(timeline.Cordoned), h.Of(timeline.Unready), h.Begun(timeline.Boot)) {
		if change.Object.Kind != "Node" {
			continue
		}
		if change.Kind == timeline.Boot {
			change.To = change.From
		}
		if !change.To.IsZero() {
			change.To = change.To.Add(h.realOrSimulated(nodeSettleTime, 0))
		}
		changes = append(changes, change)
	}
	return changes
}
