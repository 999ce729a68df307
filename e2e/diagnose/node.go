package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/internal/lookup"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const (
	// Bare-metal machines can spend a quarter of an hour in their firmware.
	rebootGrace    = 30 * time.Minute
	nodeDownRemedy = "read the host's console and its kubelet journal, and repair it; " +
		"as a last resort replace the machine, which loses the data on its disks"
)

// Signs that a program, not a person, has cordoned a node and will give it back or remove it.
var automatedCordon = regexp.MustCompile(
	`ClusterAutoscaler|karpenter\.sh/disrupt|medik8s\.io|kured|sriovnetwork\.openshift\.io/state=(Drain|Reboot)`)

// nodeDown is false for a node that was captured without its status.
func nodeDown(node *corev1.Node) bool {
	ready := platform.NodeCondition(node, "Ready")
	return ready.Present() && !ready.True()
}

func cordonedSince(node *corev1.Node) time.Time {
	for _, taint := range node.Spec.Taints {
		if taint.Key == corev1.TaintNodeUnschedulable && taint.TimeAdded != nil {
			return taint.TimeAdded.Time
		}
	}
	return time.Time{}
}

func (w *walk) node(node *corev1.Node) []Cause {
	ref, config := snapshot.RefTo(node), platform.ConfigOf(node)
	pool := platform.PoolOf(node, snapshot.All[*mcfgv1.MachineConfigPool](w.cluster))
	impairment, impaired := platform.Impairment(node)
	switch {
	case nodeDown(node) || (!platform.NodeReady(node) && w.sawAll("Node")):
		return w.downNode(node)
	case config.Failed() && !strings.Contains(config.Reason, "failed to drain"):
		var since time.Time
		if pool != nil && platform.PoolCondition(pool, "NodeDegraded").True() {
			since = platform.PoolCondition(pool, "NodeDegraded").Since
		}
		return w.degradedNode(ref, strings.TrimSpace(config.Reason+" "+node.Annotations[platform.FinalizeFailureAnnotation]), since).list()
	case config.Failed() || platform.Draining(node):
		return w.drain(node)
	case config.Updating():
		return firstOf(
			func() []Cause { return w.machineConfigPods(node) },
			func() []Cause { return w.reportedFailure(ref) },
			func() []Cause { return w.updatingNode(node).list() },
		)
	case node.Spec.Unschedulable:
		return w.cordoned(node, pool)
	case impaired:
		return found(ruleNodeImpaired, w.byClock(w.faultSince(impairment.Since), rebootGrace), ref, "%s", impairment).
			fix("%s", impairmentRemedy(impairment)).list()
	case w.unconverged[ref] == "" || w.updating() || lookup.NodePoolOf(w.cluster, node) != nil ||
		(pool != nil && w.unconverged[snapshot.RefTo(pool)] != ""):
		return nil // healthy, or waiting its turn
	}
	return found(ruleNodeUnfinished,
		w.byClock(latest(platform.NodeCondition(node, "Ready").Since, w.lastOperatorChange()), rebootGrace), ref,
		"it differs from the target, but nothing is updating it: %s", w.unconverged[ref]).
		fix("check that a pool selects the node, and that no MachineConfig pins its OS image").list()
}

func (w *walk) updatingNode(node *corev1.Node) Cause {
	since := cmp.Or(w.drainSince(node), w.updateStep(node.Name).Since)
	cause := found(ruleNodeUnfinished, w.byClock(since, platform.SlowMachineConfig), snapshot.RefTo(node),
		"it is applying %s", platform.ConfigOf(node).Desired).fix("read the log of the machine-config daemon on this node")
	cause = w.inStep(cause, node.Name)
	if !w.past(since, platform.UnavailableOperator) {
		return cause
	}
	return w.quoteHostLogs(cause, node.Name)
}

func impairmentRemedy(impairment platform.Condition) string {
	switch {
	case impairment.Type == "DiskPressure":
		return "free disk space on the node"
	case impairment.Type == "NetworkUnavailable":
		return "read the log of the network plugin's pod on the node, and check the cloud's routes"
	case impairment.Reason == platform.UninitializedTaint:
		return "read the cloud controller manager's log, since it has not initialized the node"
	}
	return "finish repairing the node, and remove the taint"
}

func (w *walk) downNode(node *corev1.Node) []Cause {
	ready := platform.NodeCondition(node, "Ready")
	since := cmp.Or(ready.Since, node.CreationTimestamp.Time)
	if causes := slices.Concat(w.pendingCertificate(node), w.newerKubelet(node)); len(causes) > 0 {
		return causes
	}
	state, remedy := "it has been down", nodeDownRemedy
	if platform.ConfigOf(node).Updating() {
		state = "it has not come back from its reboot"
		remedy += w.newlyConfigured(node)
	}
	cause := found(ruleNodeDown, w.byClock(since, rebootGrace), snapshot.RefTo(node), "%s%s: %s", state, w.forDuration(since), ready).
		fix("%s", remedy).withCommands(oc("", "adm", "node-logs", "--unit=kubelet", "--", node.Name))
	cause = w.inStep(cause, node.Name)
	if w.past(since, platform.ProgressDeadline) {
		cause = w.quoteLogs(cause, since, snapshot.RefTo(node))
	}
	return cause.list()
}

// machineConfigPods explains a node whose update waits for its daemon or for the controller.
func (w *walk) machineConfigPods(node *corev1.Node) []Cause {
	var causes []Cause
	for _, pod := range snapshot.In[*corev1.Pod](w.cluster, platform.MachineConfigNamespace) {
		daemon := pod.Spec.NodeName == node.Name && strings.HasPrefix(pod.Name, platform.MachineConfigDaemonName)
		if daemon || strings.HasPrefix(pod.Name, platform.MachineConfigControllerApp) {
			causes = append(causes, w.through(snapshot.RefTo(pod), platform.PodState(pod), withoutSuspects(w.ownFault(pod)))...)
		}
	}
	return causes
}

func (w *walk) cordoned(node *corev1.Node, pool *mcfgv1.MachineConfigPool) []Cause {
	marks := []string{}
	for _, taint := range node.Spec.Taints {
		marks = append(marks, taint.Key)
	}
	for key, value := range node.Annotations {
		marks = append(marks, key+"="+value)
	}
	// Outside a pool, a cordon is how any updater begins its drain.
	automated := pool == nil || node.DeletionTimestamp != nil || w.machineLeaving(node) ||
		slices.ContainsFunc(marks, automatedCordon.MatchString)
	if automated {
		if causes := w.podsHoldingDrain(node); len(causes) > 0 && !w.drainIsBounded(node) {
			return causes
		}
	}
	if causes := w.lastNodeCordoned(node); len(causes) > 0 {
		return causes
	}
	emptying := slices.ContainsFunc(w.cluster.PodsOn(node.Name), func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	// Without all the pods we cannot see a drain at work, but we can see a pool that has come to a halt.
	proven := !automated && !emptying && (w.sawAll("Pod") || w.halted(pool))
	return found(ruleCordoned, w.provenOr(proven, cordonedSince(node), platform.DrainDeadline), snapshot.RefTo(node),
		"it is cordoned%s, and not by the machine-config operator", w.forDuration(cordonedSince(node))).
		fix("finish the maintenance, and run `oc adm uncordon` on it").list()
}

// lastNodeCordoned explains pods that wait because no node takes any. Updating a kubelet takes minutes, not the hour of a drain.
func (w *walk) lastNodeCordoned(node *corev1.Node) []Cause {
	waiting := slices.DeleteFunc(slices.Clone(w.cluster.PodsOn("")), func(pod *corev1.Pod) bool {
		return !platform.Unschedulable(pod) || !w.sawEveryNode(platform.PodCondition(pod, "PodScheduled").Message)
	})
	open := func(other *corev1.Node) bool { return !other.Spec.Unschedulable }
	if len(waiting) == 0 || platform.ConfigOf(node).Current != "" || slices.ContainsFunc(snapshot.All[*corev1.Node](w.cluster), open) {
		return nil
	}
	since := cmp.Or(cordonedSince(node), platform.PodCondition(waiting[0], "PodScheduled").Since)
	return found(ruleCordoned, w.byClock(since, platform.UnavailableOperator), snapshot.RefTo(node),
		"it is cordoned%s and no other node takes pods, so %d have nowhere to run", w.forDuration(since), len(waiting)).
		fix("uncordon it; kubeadm needs a node for its health check, so upgrade the control plane before the drain").list()
}
