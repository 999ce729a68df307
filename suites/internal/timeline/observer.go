package timeline

import (
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// observed reports whether snapshots open and close the intervals of a kind.
func observed(kind Kind) bool {
	return slices.Contains([]Kind{
		Unavailable, Degraded, Updating, Progressing, Paused, TooManyDown, Cordoned, Unready, Troubled, Boot,
	}, kind)
}

// observer turns snapshots into intervals.
type observer struct {
	// joined holds the nodes that have been ready. One that is still joining is not down.
	joined map[types.UID]bool
	// counted holds the last reading of each counter, and is nil before the first snapshot.
	counted map[counter]int32
	// pods and events are those of the last snapshot that was counted.
	pods   []*corev1.Pod
	events []*corev1.Event
}

func newObserver() observer { return observer{joined: map[types.UID]bool{}} }

type states []Interval

func (s *states) note(holds bool, kind Kind, object snapshot.Object, message func() string) {
	if holds {
		*s = append(*s, Interval{Kind: kind, Object: snapshot.RefTo(object), Message: message()})
	}
}

func (s *states) noteCondition(holds bool, kind Kind, object snapshot.Object, condition platform.Condition) {
	if holds {
		*s = append(*s, Interval{Kind: kind, Object: snapshot.RefTo(object), Reason: condition.Reason, Message: condition.String()})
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
		available := platform.OperatorCondition(operator, "Available")
		degraded := platform.OperatorCondition(operator, "Degraded")
		progressing := platform.OperatorCondition(operator, "Progressing")
		reported := platform.ReportedVersion(operator)
		// An operator that a release adds is unavailable until it has first rolled out.
		found.noteCondition(available.False() && reported != "", Unavailable, operator, available)
		found.noteCondition(degraded.True(), Degraded, operator, degraded)
		begun := progressing.True() || slices.Contains(awaited, operator.Name)
		arrived := reported == cv.Status.Desired.Version
		found.note(begun && !arrived, Updating, operator, func() string { return "to " + cv.Status.Desired.Version })
		found.noteCondition(progressing.True() && arrived, Progressing, operator, progressing)
	}
	return found
}

func (o *observer) nodeStates(cluster *snapshot.Snapshot) (found states) {
	pools := snapshot.All[*mcfgv1.MachineConfigPool](cluster)
	size := map[*mcfgv1.MachineConfigPool]int{}
	down := map[*mcfgv1.MachineConfigPool][]string{}
	for _, node := range snapshot.All[*corev1.Node](cluster) {
		ready := platform.NodeCondition(node, "Ready")
		config := platform.ConfigOf(node)
		pool := platform.PoolOf(node, pools)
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
		found.noteCondition(!ready.True(), Unready, node, ready)
		found = append(found, Interval{Kind: Boot, Object: snapshot.RefTo(node), Detail: node.Status.NodeInfo.BootID})
		if !ready.True() || (node.Spec.Unschedulable && config.Updating()) {
			down[pool] = append(down[pool], node.Name)
		}
	}
	for _, pool := range pools {
		updating := platform.PoolCondition(pool, "Updating")
		degraded := platform.PoolCondition(pool, "Degraded")
		allowed := platform.MaxUnavailable(pool, size[pool])
		found.note(updating.True(), Updating, pool, updating.String)
		found.note(degraded.True(), Degraded, pool, degraded.String)
		found.note(pool.Spec.Paused, Paused, pool, func() string { return "" })
		found.note(len(down[pool]) > allowed, TooManyDown, pool, func() string { return tooManyDownMessage(allowed, down[pool]) })
	}
	return found
}

func tooManyDownMessage(allowed int, down []string) string {
	return fmt.Sprintf("maxUnavailable is %d, and these were down: %s", allowed, strings.Join(down, ", "))
}
