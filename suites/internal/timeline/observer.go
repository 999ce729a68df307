package timeline

import (
	"fmt"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// observed reports whether snapshots open and close the intervals of a kind.
func observed(kind Kind) bool {
	return slices.Contains([]Kind{Unavailable, Degraded, Updating, Paused, Overdrawn, Cordoned, Unready, Troubled, Boot}, kind)
}

// observer turns snapshots into intervals.
type observer struct {
	// joined holds the nodes that have been ready. One that is still joining is not down.
	joined map[types.UID]bool
	// counted holds the last reading of each counter, and is nil before the first snapshot.
	counted map[counter]int32
}

type counter struct {
	uid       types.UID
	container string
}

func newObserver() observer { return observer{joined: map[types.UID]bool{}} }

type states []Interval

func (s *states) note(holds bool, kind Kind, object snapshot.Object, message func() string) {
	if holds {
		*s = append(*s, Interval{Kind: kind, Object: snapshot.RefTo(object), Message: message()})
	}
}

func (o *observer) states(cluster *snapshot.Snapshot, judged func(string) bool) states {
	found := slices.Concat(operatorStates(cluster), o.nodeStates(cluster))
	for _, pod := range snapshot.All[*corev1.Pod](cluster) {
		if platform.PodServing(pod) || platform.PodFinished(pod) || !judged(pod.Namespace) {
			continue
		}
		kind := Unready
		if _, troubled := platform.Troubled(pod); troubled || platform.Unschedulable(pod) {
			kind = Troubled
		}
		found.note(true, kind, pod, func() string { return platform.PodState(pod) })
	}
	return found
}

func operatorStates(cluster *snapshot.Snapshot) (found states) {
	cv := cluster.Version()
	if cv == nil {
		return nil
	}
	awaited := platform.AwaitedOperators(cv)
	for _, operator := range snapshot.All[*configv1.ClusterOperator](cluster) {
		available, degraded := platform.OperatorCondition(operator, "Available"), platform.OperatorCondition(operator, "Degraded")
		reported := platform.ReportedVersion(operator)
		// An operator that a release adds is unavailable until it has first rolled out.
		found.note(available.False() && reported != "", Unavailable, operator, available.String)
		found.note(degraded.True(), Degraded, operator, degraded.String)
		begun := platform.OperatorCondition(operator, "Progressing").True() || slices.Contains(awaited, operator.Name)
		found.note(begun && reported != cv.Status.Desired.Version, Updating, operator, func() string { return "to " + cv.Status.Desired.Version })
	}
	return found
}

func (o *observer) nodeStates(cluster *snapshot.Snapshot) (found states) {
	pools := snapshot.All[*mcfgv1.MachineConfigPool](cluster)
	size, down := map[*mcfgv1.MachineConfigPool]int{}, map[*mcfgv1.MachineConfigPool][]string{}
	for _, node := range snapshot.All[*corev1.Node](cluster) {
		ready, config, pool := platform.NodeCondition(node, "Ready"), platform.ConfigOf(node), platform.PoolOf(node, pools)
		size[pool]++
		if ready.True() || o.counted == nil {
			o.joined[node.UID] = true
		}
		if !o.joined[node.UID] || platform.Leaving(node) {
			continue
		}
		found.note(config.Updating(), Updating, node, func() string { return "to " + config.Desired })
		found.note(node.Spec.Unschedulable, Cordoned, node, func() string { return "" })
		found.note(config.Failed(), Degraded, node, func() string { return config.Reason })
		found.note(!ready.True(), Unready, node, ready.String)
		found = append(found, Interval{Kind: Boot, Object: snapshot.RefTo(node), Detail: node.Status.NodeInfo.BootID})
		if !ready.True() || (node.Spec.Unschedulable && config.Updating()) {
			down[pool] = append(down[pool], node.Name)
		}
	}
	for _, pool := range pools {
		updating, degraded := platform.PoolCondition(pool, "Updating"), platform.PoolCondition(pool, "Degraded")
		allowed := platform.MaxUnavailable(pool, size[pool])
		found.note(updating.True(), Updating, pool, updating.String)
		found.note(degraded.True(), Degraded, pool, degraded.String)
		found.note(pool.Spec.Paused, Paused, pool, func() string { return "" })
		found.note(len(down[pool]) > allowed, Overdrawn, pool, func() string { return overdrawnMessage(allowed, down[pool]) })
	}
	return found
}

func overdrawnMessage(allowed int, down []string) string {
	return fmt.Sprintf("maxUnavailable is %d, and these were down: %s", allowed, strings.Join(down, ", "))
}

// counts gives the crashes and warnings since the last snapshot. A resumed run has no such snapshot, and goes by what is dated in its gap.
func (o *observer) counts(cluster *snapshot.Snapshot, inGap func(time.Time) bool) (found []Interval) {
	before := o.counted
	o.counted = map[counter]int32{}
	rise := func(c counter, reading int32, created, lastRise time.Time) int {
		o.counted[c] = reading
		switch {
		case before != nil || inGap(created):
			return int(reading - before[c])
		case inGap(lastRise):
			return min(int(reading), 1)
		}
		return 0
	}
	for _, pod := range snapshot.All[*corev1.Pod](cluster) {
		if !platform.OwnsNamespace(pod.Namespace) {
			continue
		}
		for _, container := range platform.Containers(pod) {
			exit := container.LastTerminationState.Terminated
			if exit == nil {
				exit = &corev1.ContainerStateTerminated{}
			}
			// A container that went down with its node has no exit of its own.
			more := rise(counter{pod.UID, container.Name}, container.RestartCount, pod.CreationTimestamp.Time, exit.FinishedAt.Time)
			if more > 0 && exit.ExitCode != 0 && !strings.HasSuffix(exit.Reason, "Unknown") {
				found = append(found, Interval{Kind: Crashes, Object: snapshot.RefTo(pod), Detail: container.Name, Count: more,
					Message: fmt.Sprintf("container %s: exit code %d (%s) %s", container.Name, exit.ExitCode, exit.Reason, exit.Message)})
			}
		}
	}
	for _, event := range snapshot.All[*corev1.Event](cluster) {
		about, count := event.InvolvedObject, max(event.Count, 1)
		if event.Series != nil {
			count = event.Series.Count
		}
		more := rise(counter{uid: event.UID}, count, event.CreationTimestamp.Time, platform.LastSeen(event))
		if more > 0 && (about.Namespace == "" || platform.OwnsNamespace(about.Namespace)) {
			object := snapshot.Ref{Kind: about.Kind, Namespace: about.Namespace, Name: about.Name}
			found = append(found, Interval{Kind: Warnings, Object: object,
				Detail: event.Name, Count: more, Message: event.Reason + ": " + event.Message})
		}
	}
	return found
}
