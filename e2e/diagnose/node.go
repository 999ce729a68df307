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
	nodeDownRemedy = "read the host's console and its kubelet journal, and repair or replace it"
)

// Signs that a program, not a person, has cordoned a node and will give it back or remove it.
var automatedCordon = regexp.MustCompile(`ClusterAutoscaler|karpenter\.sh/disrupt|medik8s\.io|kured|sriovnetwork\.openshift\.io/state=(Drain|Reboot)`)

// down is false for a node that was captured without its status.
func down(node *corev1.Node) bool {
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
	case down(node) || (!platform.NodeReady(node) && w.complete("Node")):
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
		return firstOf(func() []Cause { return w.machineConfigPods(node) }, func() []Cause {
			return found(ruleNodeUnfinished, w.byClock(cordonedSince(node), platform.SlowMachineConfig), ref, "it is applying %s", config.Desired).
				fix("read the log of the machine-config daemon on this node").list()
		})
	case node.Spec.Unschedulable:
		return w.cordoned(node, pool)
	case impaired:
		return found(ruleNodeImpaired, w.byClock(w.faultSince(impairment.Since), rebootGrace), ref, "%s", impairment).fix("%s", impairmentRemedy(impairment)).list()
	case w.unconverged[ref] == "" || w.updating() || lookup.NodePoolOf(w.cluster, node) != nil || (pool != nil && w.unconverged[snapshot.RefTo(pool)] != ""):
		return nil // healthy, or waiting its turn
	}
	return found(ruleNodeUnfinished, w.byClock(latest(platform.NodeCondition(node, "Ready").Since, w.lastOperatorChange()), rebootGrace), ref,
		"nothing is updating it, yet: %s", w.unconverged[ref]).fix("check that a pool selects the node, and that no MachineConfig pins its OS image").list()
}

func impairmentRemedy(impairment platform.Condition) string {
	switch {
	case impairment.Type == "DiskPressure":
		return "free disk space on the node"
	case impairment.Type == "NetworkUnavailable":
		return "read the log of the network plugin's pod on the node, and check the cloud's routes"
	case impairment.Reason == platform.UninitializedTaint:
		return "read the cloud controller manager's log, which has not taken the node on"
	}
	return "finish repairing the node, and remove the taint"
}

func (w *walk) downNode(node *corev1.Node) []Cause {
	ready := platform.NodeCondition(node, "Ready")
	since := cmp.Or(ready.Since, node.CreationTimestamp.Time)
	if causes := w.pendingCertificate(node); len(causes) > 0 {
		return causes
	}
	state, remedy := "it has been down", nodeDownRemedy
	if platform.ConfigOf(node).Updating() {
		state = "it has not come back from its reboot"
		remedy += w.newlyConfigured(node)
	}
	return found(ruleNodeDown, w.byClock(since, rebootGrace), snapshot.RefTo(node), "%s%s: %s", state, w.lasting(since), ready).
		fix("%s", remedy).seeing(oc("", "adm", "node-logs", "--unit=kubelet", "--", node.Name)).list()
}

// machineConfigPods explains a node whose update waits for its daemon or for the controller.
func (w *walk) machineConfigPods(node *corev1.Node) []Cause {
	var causes []Cause
	for _, pod := range snapshot.In[*corev1.Pod](w.cluster, platform.MachineConfigNamespace) {
		daemon := pod.Spec.NodeName == node.Name && strings.HasPrefix(pod.Name, platform.MachineConfigDaemonName)
		if daemon || strings.HasPrefix(pod.Name, platform.MachineConfigControllerApp) {
			causes = append(causes, w.through(snapshot.RefTo(pod), platform.PodState(pod), firm(w.ownFault(pod)))...)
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
	automated := pool == nil || node.DeletionTimestamp != nil || w.machineLeaving(node) || slices.ContainsFunc(marks, automatedCordon.MatchString)
	if automated {
		if causes := w.podsHoldingDrain(node); len(causes) > 0 && !w.drainIsBounded(node) {
			return causes
		}
	}
	emptying := slices.ContainsFunc(w.cluster.PodsOn(node.Name), func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	// Without all the pods we cannot see a drain at work, but we can see a pool that has come to a halt.
	proven := !automated && !emptying && (w.complete("Pod") || w.halted(pool))
	return found(ruleCordoned, w.provenOr(proven, cordonedSince(node), platform.DrainDeadline), snapshot.RefTo(node),
		"it is cordoned%s, and not by the machine-config operator", w.lasting(cordonedSince(node))).
		fix("finish the maintenance, and run `oc adm uncordon` on it").list()
}
