package diagnose

import (
	"cmp"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/internal/health"
	"github.com/hopcheck/hopcheck/e2e/internal/logline"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// comparedWithPeers moves the blame for a failing pod to whatever sets it apart from its healthy peers.
func (w *walk) comparedWithPeers(pod *corev1.Pod, own Cause) []Cause {
	if !w.failing(pod) || own.allowed != "" {
		return own.list()
	}
	moved := firstOf(
		func() []Cause { return w.blameMutator(pod, own) },
		func() []Cause { return w.blameNode(pod, own) },
		func() []Cause { return w.blameRollout(pod, own) },
	)
	if len(moved) > 0 {
		return moved
	}
	return own.quote("its template has changed", w.templateChanges(pod)).list()
}

// failing reports a pod on a running node that has been unready too long, or has restarted too often, to be only starting.
func (w *walk) failing(pod *corev1.Pod) bool {
	node := snapshot.Get[*corev1.Node](w.cluster, "", pod.Spec.NodeName)
	if platform.PodReady(pod) || platform.PodFinished(pod) || pod.DeletionTimestamp != nil ||
		pod.Spec.NodeName == "" || (node != nil && nodeDown(node)) {
		return false
	}
	return w.past(unreadySince(pod), platform.ProgressDeadline) ||
		slices.ContainsFunc(platform.Containers(pod), func(c corev1.ContainerStatus) bool {
			return !c.Ready && c.RestartCount >= crashLoopRestarts
		})
}

// peers are the pods of a pod's workload, among them that pod.
type peers struct {
	// A revision is one version of the workload's pod template.
	healthySameRevision, failingSameRevision, healthyOtherRevision []*corev1.Pod
}

// workloadRevision names the pods that have the same peers.
type workloadRevision struct {
	workload snapshot.Ref
	revision string
}

// peersOf sorts a workload's pods once, since thousands of them may fail together.
func (w *walk) peersOf(pod *corev1.Pod) peers {
	of := workloadRevision{w.cluster.WorkloadOf(pod), revisionOf(pod)}
	p, known := w.peers[of]
	if known {
		return p
	}
	for _, other := range w.cluster.PodsOf(of.workload) {
		switch sameRevision := revisionOf(other) == of.revision; {
		case sameRevision && platform.PodServing(other):
			p.healthySameRevision = append(p.healthySameRevision, other)
		case sameRevision && w.failing(other):
			p.failingSameRevision = append(p.failingSameRevision, other)
		case platform.PodServing(other):
			p.healthyOtherRevision = append(p.healthyOtherRevision, other)
		}
	}
	w.peers[of] = p
	return p
}

func revisionOf(pod *corev1.Pod) string {
	return cmp.Or(pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey], pod.Labels[appsv1.ControllerRevisionHashLabelKey])
}

// movedTo gives a pod's cause with another root. It keeps its certainty, and says what the pod shows.
func (c Cause) movedTo(rule string, root snapshot.Ref, pod *corev1.Pod, why string) Cause {
	c.Summary = redact.Line(why, 2*platform.MessageLimit) + "; pod " + pod.Name + ": " + c.Summary
	c.Rule, c.Object = rule, safeRef(root)
	return c
}

func onAnotherNode(pods []*corev1.Pod, than *corev1.Pod) bool {
	return slices.ContainsFunc(pods, func(other *corev1.Pod) bool { return other.Spec.NodeName != than.Spec.NodeName })
}

func (w *walk) isWellElsewhere(pod *corev1.Pod) bool {
	return onAnotherNode(w.peersOf(pod).healthySameRevision, pod)
}

func (w *walk) failsElsewhereToo(pod *corev1.Pod) bool {
	return onAnotherNode(w.peersOf(pod).failingSameRevision, pod)
}

// blameNode blames the node of a failing pod. It needs a second sign against the node, since one pod can hang anywhere.
func (w *walk) blameNode(pod *corev1.Pod, own Cause) []Cause {
	node := snapshot.Get[*corev1.Node](w.cluster, "", pod.Spec.NodeName)
	if node == nil || own.specificRemedy || w.failsElsewhereToo(pod) {
		return nil
	}
	signs := []string{w.othersFailingOn(pod), w.unreachable(node)}
	if w.isWellElsewhere(pod) {
		signs = append(signs, w.kubeletAhead(node), w.alertOn(node), w.firstUpdated(node, pod))
	}
	signs = slices.DeleteFunc(signs, func(sign string) bool { return sign == "" })
	if len(signs) == 0 {
		return nil
	}
	ref := snapshot.RefTo(node)
	cause := own.movedTo(ruleNodeFailsPods, ref, pod, "pods fail on this node and not on others: "+strings.Join(signs, "; ")).
		fix("compare the node with the others: its network plugin's pods, its kubelet and CRI-O logs, and what its last update changed")
	return w.quoteLogs(cause, time.Time{}, ref).list()
}

// othersFailingOn names the pods of other workloads that fail on a pod's node and on no other. Pods that began to fail
// at very different times, or of which none is known to run well elsewhere, may only be neighbours.
func (w *walk) othersFailingOn(pod *corev1.Pod) string {
	var names []string
	wellElsewhere := w.isWellElsewhere(pod)
	for _, other := range w.cluster.PodsOn(pod.Spec.NodeName) {
		together := unreadySince(other).Sub(unreadySince(pod)).Abs() <= w.grace(longestStandstill)
		if w.cluster.WorkloadOf(other) != w.cluster.WorkloadOf(pod) && w.failing(other) && together && !w.failsElsewhereToo(other) {
			names = append(names, other.Namespace+"/"+other.Name)
			wellElsewhere = wellElsewhere || w.isWellElsewhere(other)
		}
	}
	if len(names) == 0 || !wellElsewhere {
		return ""
	}
	return "among them " + listFirst(names, suspectsShown)
}

// unreachable reads the network operator's checks of the connection to a pod on each node.
func (w *walk) unreachable(node *corev1.Node) string {
	var failure platform.Condition
	othersReached := false
	for _, check := range w.cluster.Untyped(platform.ConnectivityCheckKind) {
		_, target, toNode := strings.Cut(check.GetName(), platform.ConnectivityTarget)
		reachable := health.Condition(check, "Reachable")
		switch ours := logline.SameHost(target, node.Name); {
		case toNode && ours && reachable.False():
			failure = reachable
		case toNode && !ours && reachable.True():
			othersReached = true
		}
	}
	if !failure.Present() || !othersReached {
		return ""
	}
	return "the pod network reaches other nodes and not this one (" + failure.Message + ")"
}

// firstUpdated says that a node has its pool's new config while the nodes of the pod's healthy peers do not, or gives "".
func (w *walk) firstUpdated(node *corev1.Node, pod *corev1.Pod) string {
	config := platform.ConfigOf(node).Current
	pools := snapshot.All[*mcfgv1.MachineConfigPool](w.cluster)
	pool := platform.PoolOf(node, pools)
	if pool == nil || config != pool.Spec.Configuration.Name {
		return ""
	}
	for _, peer := range w.peersOf(pod).healthySameRevision {
		host := snapshot.Get[*corev1.Node](w.cluster, "", peer.Spec.NodeName)
		if host == nil {
			return ""
		}
		if its := platform.PoolOf(host, pools); its == nil || its.Spec.Configuration.Name == platform.ConfigOf(host).Current {
			return ""
		}
	}
	return "it has been updated to " + config + ", and they have not"
}

// blameRollout blames a workload whose new pods all fail. With only one replica the pod stays the root.
func (w *walk) blameRollout(pod *corev1.Pod, own Cause) []Cause {
	workload := w.cluster.WorkloadOf(pod)
	rollout, known := platform.RolloutOf(w.cluster.Find(workload))
	p, changes := w.peersOf(pod), w.templateChanges(pod)
	severalFail := len(p.failingSameRevision) > 1
	olderOnesWork := changes != "" && len(p.healthyOtherRevision) > 0
	if !known || rollout.Wanted < 2 || len(p.healthySameRevision) > 0 || (!severalFail && !olderOnesWork) {
		return nil
	}
	why := "all its pods fail"
	if changes != "" {
		why = "all its new pods fail, and its template has changed: " + changes
	}
	cause := own.movedTo(ruleReplicasFail, workload, pod, why)
	if changes != "" && !own.specificRemedy {
		cause = cause.fix("correct what has changed in the template, through its operator if it has one, or go back to the release before")
	}
	return cause.list()
}
