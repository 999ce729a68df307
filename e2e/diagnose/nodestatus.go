package diagnose

import (
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// nodeStatus gives the conditions of a node's MachineConfigNode, or none.
func (w *walk) nodeStatus(node string) []metav1.Condition {
	status := snapshot.Get[*mcfgv1.MachineConfigNode](w.cluster, "", node)
	if status == nil {
		return nil
	}
	return status.Status.Conditions
}

// updateStep gives the step of its update that a node is in. The daemon leaves a step Unknown until it is done.
func (w *walk) updateStep(node string) (step platform.Condition) {
	conditions := w.nodeStatus(node)
	for _, condition := range conditions {
		if condition.Status == metav1.ConditionUnknown && !condition.LastTransitionTime.Time.Before(step.Since) {
			step = platform.StandardCondition(conditions, condition.Type)
		}
	}
	return step
}

// inStep adds to a cause what a node's MachineConfigNode says that it is doing.
func (w *walk) inStep(cause Cause, node string) Cause {
	if step := w.updateStep(node); step.Present() {
		return cause.quote("its MachineConfigNode has been at this step"+w.forDuration(step.Since), step.String())
	}
	return cause
}

// drainSince gives when a node was cordoned. Its taint often has no time.
func (w *walk) drainSince(node *corev1.Node) time.Time {
	cordoned := platform.StandardCondition(w.nodeStatus(node.Name), string(mcfgv1.MachineConfigNodeUpdateCordoned))
	if since := cordonedSince(node); !since.IsZero() || !cordoned.True() {
		return since
	}
	return cordoned.Since
}

// reportedFailure explains a node by a failure that only its MachineConfigNode tells of.
func (w *walk) reportedFailure(node snapshot.Ref) []Cause {
	for _, name := range []mcfgv1.StateProgress{mcfgv1.MachineConfigNodeNodeDegraded, mcfgv1.MachineConfigNodePinnedImageSetsDegraded} {
		failure := platform.StandardCondition(w.nodeStatus(node.Name), string(name))
		if failure.True() && !strings.Contains(failure.Message, "failed to drain") {
			return w.degradedNode(node, failure.Message, failure.Since).list()
		}
	}
	return nil
}

// unseenUpdates explains the nodes that a capture lacks, from their MachineConfigNodes.
func (w *walk) unseenUpdates(pool *mcfgv1.MachineConfigPool) (causes []Cause) {
	for _, status := range snapshot.All[*mcfgv1.MachineConfigNode](w.cluster) {
		node := snapshot.Ref{Kind: "Node", Name: status.Name}
		if status.Spec.Pool.Name != pool.Name || w.cluster.Find(node) != nil {
			continue
		}
		causes = append(causes, w.through(node, "is being updated", firstOf(
			func() []Cause { return w.reportedFailure(node) },
			func() []Cause { return w.unseenDrain(node) },
			func() []Cause { return w.unseenStep(node) },
		))...)
	}
	return causes
}

func (w *walk) unseenStep(node snapshot.Ref) []Cause {
	step := w.updateStep(node.Name)
	if !step.Present() || platform.StandardCondition(w.nodeStatus(node.Name), string(mcfgv1.MachineConfigNodeUpdated)).True() {
		return nil
	}
	cause := found(ruleNodeUnfinished, w.byClock(step.Since, platform.SlowMachineConfig), node, "it is being updated").
		fix("read the log of the machine-config daemon on this node")
	if step.Type == string(mcfgv1.MachineConfigNodeUpdateRebooted) {
		cause = found(ruleNodeDown, w.byClock(step.Since, rebootGrace), node, "it has not come back from its reboot").fix(nodeDownRemedy)
	}
	return w.inStep(cause, node.Name).withCollect(getCommand(node)).list()
}
