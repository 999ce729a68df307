package timeline

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const (
	// Listing again after an API server's restart takes this long at most, and hides nothing that a check would fail on.
	relistTime          = time.Minute
	simulatedRelistTime = 10 * time.Second
	// clockSkew is how far a real cluster's clock may be from ours without our noticing.
	clockSkew = 5 * time.Second
	// A reboot restarts every container. Fewer than these could all have crashed instead.
	minRestartedContainers = 3
)

// gap is a time in which the cluster was not seen.
type gap struct {
	from time.Time
	// stopped is true if hopcheck was not running, and silent if its watches were dead. Otherwise the API may have been down for all.
	stopped, silent bool
}

// afterGap works out what happened in a gap from the first snapshot after it. Its times are by our clock.
type afterGap struct {
	Window
	cluster *snapshot.Snapshot
	// restarts are the containers' counts from before the gap, or nil.
	restarts map[counter]int32
}

func (a afterGap) byOurClock(clusterTime time.Time) time.Time {
	return clusterTime.Add(a.To.Sub(a.cluster.Time()).Round(time.Second))
}

// within reports whether something is sure to have happened in the gap.
func (a afterGap) within(clusterTime time.Time) bool {
	doubt := clockSkew
	if a.cluster.Simulated() {
		doubt = 0
	}
	return a.byOurClock(clusterTime).After(a.From.Add(doubt))
}

// openAtStart gives the interval that was open when the gap began.
func (a afterGap) openAtStart(kind Kind, object snapshot.Object) (Interval, bool) {
	ref := snapshot.RefTo(object)
	i := slices.IndexFunc(a.Intervals, func(i Interval) bool { return i.To.IsZero() && i.Kind == kind && i.Object == ref })
	if i < 0 {
		return Interval{}, false
	}
	return a.Intervals[i], true
}

// wentOn reports whether the cluster was at work while we could not read it, as opposed to having its API down.
func (a afterGap) wentOn() bool {
	relist := relistTime
	if a.cluster.Simulated() {
		relist = simulatedRelistTime
	}
	early := func(at time.Time) bool { return a.within(at) && a.byOurClock(at).Before(a.To.Add(-relist)) }
	created := slices.ContainsFunc(snapshot.All[*corev1.Pod](a.cluster), func(pod *corev1.Pod) bool {
		return early(pod.CreationTimestamp.Time)
	})
	changed := slices.ContainsFunc(snapshot.All[*configv1.ClusterOperator](a.cluster), func(operator *configv1.ClusterOperator) bool {
		return slices.ContainsFunc(operator.Status.Conditions, func(c configv1.ClusterOperatorStatusCondition) bool {
			return early(c.LastTransitionTime.Time)
		})
	})
	return created || changed || slices.ContainsFunc(snapshot.All[*corev1.Node](a.cluster), a.rebootedUnseen)
}

// rebootedUnseen leaves out a master that took the API down with it.
func (a afterGap) rebootedUnseen(node *corev1.Node) bool {
	_, wasDown := a.openAtStart(Unready, node)
	_, wasUpdating := a.openAtStart(Updating, node)
	tookAPI := platform.IsMaster(node) && OneMaster(a.cluster)
	return a.rebooted(node) && !wasDown && !wasUpdating && !tookAPI && platform.NodeReady(node)
}

func (a afterGap) rebooted(node *corev1.Node) bool {
	boot, known := a.openAtStart(Boot, node)
	return known && boot.Detail != node.Status.NodeInfo.BootID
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

// traces gives what must have happened in the gap. More may have.
func (a afterGap) traces() (found []Interval) {
	for _, operator := range snapshot.All[*configv1.ClusterOperator](a.cluster) {
		if !a.within(operator.CreationTimestamp.Time) {
			available := platform.OperatorCondition(operator, "Available")
			degraded := platform.OperatorCondition(operator, "Degraded")
			found = append(found, a.conditionInGap(Unavailable, operator, available, available.False())...)
			found = append(found, a.conditionInGap(Degraded, operator, degraded, degraded.True())...)
			found = append(found, a.progressedAgain(operator)...)
		}
	}
	for _, node := range snapshot.All[*corev1.Node](a.cluster) {
		if ready := platform.NodeCondition(node, "Ready"); ready.True() && !a.within(node.CreationTimestamp.Time) {
			found = append(found, a.conditionInGap(Unready, node, ready, false)...)
		}
		found = append(found, a.bootsInGap(node)...)
	}
	for _, pool := range snapshot.All[*mcfgv1.MachineConfigPool](a.cluster) {
		found = append(found, a.tooManyDown(pool)...)
	}
	return found
}

// progressedAgain finds an operator that was Progressing in a gap at whose start the update had left it behind.
// In any earlier gap, that is only its own update.
func (a afterGap) progressedAgain(operator *configv1.ClusterOperator) []Interval {
	progressing := platform.OperatorCondition(operator, "Progressing")
	last := snapshot.Get[*configv1.ClusterOperator](a.cluster, "", platform.MachineConfigName)
	if last == nil || a.cluster.Version() == nil || progressing.True() {
		return nil
	}
	finished := platform.OperatorCondition(last, "Progressing")
	if finished.True() || a.within(finished.Since) || platform.ReportedVersion(last) != a.cluster.Version().Status.Desired.Version {
		return nil
	}
	return a.conditionInGap(Progressing, operator, progressing, false)
}

func (a afterGap) inferred(kind Kind, object snapshot.Object, from, to time.Time, message string) Interval {
	span := a.Clip(Interval{From: from, To: to})
	return Interval{
		Kind:     kind,
		Object:   snapshot.RefTo(object),
		From:     span.From,
		To:       span.From.Add(span.Length()),
		Message:  message,
		Inferred: true,
	}
}

// conditionInGap goes by a condition's last transition. One that has come right again does not say how long it was wrong.
func (a afterGap) conditionInGap(kind Kind, object snapshot.Object, condition platform.Condition, holds bool) []Interval {
	since := a.byOurClock(condition.Since)
	_, held := a.openAtStart(kind, object)
	switch {
	case holds && !condition.Since.IsZero():
		lasting := a.inferred(kind, object, since, a.To, condition.String())
		lasting.Reason = condition.Reason
		return []Interval{lasting}
	case !holds && !held && a.within(condition.Since):
		return []Interval{a.inferred(kind, object, since.Add(-time.Second), since, "it recovered while unobserved, after an unknown time")}
	}
	return nil
}

// bootsAnnounced gives the time of each boot in the gap for which the kubelet has left an event, by the boot's ID.
func (a afterGap) bootsAnnounced(node *corev1.Node) map[string]time.Time {
	boots := map[string]time.Time{}
	for _, event := range a.cluster.Warnings(node, time.Time{}) {
		_, id, found := strings.Cut(event.Message, platform.BootIDPrefix)
		at := a.byOurClock(event.CreationTimestamp.Time)
		if found && event.Reason == platform.RebootedReason && at.After(a.From.Add(-time.Second)) {
			boots[id] = at
		}
	}
	return boots
}

// bootsInGap gives the boots that began and ended in the gap.
func (a afterGap) bootsInGap(node *corev1.Node) (found []Interval) {
	if !a.rebooted(node) {
		return nil
	}
	boots := a.bootsAnnounced(node)
	delete(boots, node.Status.NodeInfo.BootID)
	for _, seen := range a.Intervals {
		if seen.Kind == Boot && seen.Object.Name == node.Name {
			delete(boots, seen.Detail)
		}
	}
	for len(boots) < a.fewestRestarts(node)-1 {
		boots[fmt.Sprintf("unknown %d at %d", len(boots), a.To.Unix())] = a.From
	}
	for _, id := range slices.Sorted(maps.Keys(boots)) {
		boot := a.inferred(Boot, node, boots[id], a.To, "")
		boot.Detail = id
		found = append(found, boot)
	}
	return found
}

// fewestRestarts gives how often every container on a node has restarted in the gap.
func (a afterGap) fewestRestarts(node *corev1.Node) int {
	var rises []int
	for _, pod := range a.cluster.PodsOn(node.Name) {
		for _, container := range pod.Status.ContainerStatuses {
			if before, known := a.restarts[counter{pod.UID, container.Name}]; known && !platform.PodFinished(pod) {
				rises = append(rises, int(container.RestartCount-before))
			}
		}
	}
	if len(rises) < minRestartedContainers {
		return 0
	}
	return slices.Min(rises)
}

// downSpan gives a time for which a node is known to have been down: since it went unready, or from its last boot until it was ready.
func (a afterGap) downSpan(node *corev1.Node) Interval {
	ready := platform.NodeCondition(node, "Ready")
	since := a.byOurClock(ready.Since)
	if _, hadJoined := a.openAtStart(Boot, node); !hadJoined || ready.Since.IsZero() || platform.Leaving(node) {
		return Interval{}
	}
	if !ready.True() {
		return a.inferred(Unready, node, since, a.To, "")
	}
	if booted, announced := a.bootsAnnounced(node)[node.Status.NodeInfo.BootID]; announced {
		return a.inferred(Unready, node, booted, since, "")
	}
	return Interval{}
}

func (a afterGap) tooManyDown(pool *mcfgv1.MachineConfigPool) (found []Interval) {
	var spans []Interval
	var edges []time.Time
	pools := snapshot.All[*mcfgv1.MachineConfigPool](a.cluster)
	for _, node := range snapshot.All[*corev1.Node](a.cluster) {
		if platform.PoolOf(node, pools) == pool {
			span := a.downSpan(node)
			spans, edges = append(spans, span), append(edges, span.From, span.To)
		}
	}
	slices.SortFunc(edges, time.Time.Compare)
	edges = slices.CompactFunc(edges, time.Time.Equal)
	allowed := platform.MaxUnavailable(pool, len(spans))
	for i := 1; i < len(edges); i++ {
		var down []string
		for _, span := range spans {
			if !span.From.After(edges[i-1]) && !span.To.Before(edges[i]) {
				down = append(down, span.Object.Name)
			}
		}
		if len(down) > allowed {
			found = append(found, a.inferred(TooManyDown, pool, edges[i-1], edges[i], tooManyDownMessage(allowed, down)))
		}
	}
	return found
}
