package diagnose

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// finalizerGrace is how long a finalizer's controller may take once the grace period is over.
const finalizerGrace = 2 * time.Minute

func (w *walk) drain(node *corev1.Node) []Cause {
	config := platform.ConfigOf(node)
	if !node.Spec.Unschedulable && !config.Failed() && w.sawAll("Node") {
		return w.unansweredDrain(node)
	}
	certainty := w.byClock(w.drainSince(node), platform.DrainDeadline)
	state := "it is being drained"
	if config.Failed() || w.drainAlerted(snapshot.RefTo(node)) {
		certainty, state = Overdue.asGrade(), cmp.Or(config.Reason, state)
	}
	if message, _ := w.lastDrainError(node.Name); message != "" {
		state += ": " + message
	}
	causes := firstOf(
		func() []Cause { return w.podsHoldingDrain(node) },
		func() []Cause { return w.reportedBlockers(snapshot.RefTo(node), certainty) },
		func() []Cause { return w.machineConfigPods(node) },
		func() []Cause { return w.unfinishedDrain(snapshot.RefTo(node), certainty, state).list() },
	)
	// The platform's own clock has run out, so what might yet heal is overdue.
	if certainty.Certainty == Overdue && len(withoutSuspects(causes)) == 0 {
		for i := range causes {
			causes[i] = causes[i].graded(Overdue)
		}
	}
	return causes
}

// unansweredDrain explains a node that has asked to be drained, and that the controller has not cordoned. No pod holds it yet.
func (w *walk) unansweredDrain(node *corev1.Node) []Cause {
	if causes := w.machineConfigPods(node); len(causes) > 0 {
		return causes
	}
	return found(ruleDrainUnfinished, Suspect, snapshot.RefTo(node), "it has asked to be drained, and is not cordoned yet").
		fix("read the machine-config controller's log").list()
}

func (w *walk) unfinishedDrain(node snapshot.Ref, certainty grading, state string) Cause {
	log := oc(platform.MachineConfigNamespace, "logs", "deployment/"+platform.MachineConfigControllerApp)
	cause := found(ruleDrainUnfinished, certainty, node, "%s", state).
		fix("find the pod that will not leave; most often a PodDisruptionBudget allows no disruption")
	if w.sawAll("Pod") {
		return cause.withCommands(log)
	}
	return cause.withCollect(
		oc("", "get", "pods", "-A", "--field-selector=spec.nodeName="+node.Name, "-o", "yaml"),
		oc("", "get", "poddisruptionbudgets", "-A", "-o", "yaml"), log)
}

func (w *walk) podsHoldingDrain(node *corev1.Node) []Cause {
	var causes []Cause
	for _, pod := range w.cluster.PodsOn(node.Name) {
		if !platform.Evictable(pod) {
			continue
		}
		if pod.DeletionTimestamp != nil {
			causes = append(causes, w.through(snapshot.RefTo(pod), "evicted, but still terminating", w.terminating(pod))...)
		} else if !platform.PodFinished(pod) {
			causes = append(causes, w.through(snapshot.RefTo(pod), "must leave the node, and cannot be evicted", firstOf(
				func() []Cause { return w.virtualMachine(pod, w.drainSince(node)) },
				func() []Cause { return w.pdbs(pod, w.drainSince(node)) },
			))...)
		}
	}
	return causes
}

// terminating explains a pod that has been deleted. Its deletionTimestamp is the end of its grace period.
func (w *walk) terminating(pod *corev1.Pod) []Cause {
	ref := snapshot.RefTo(pod)
	deadline := pod.DeletionTimestamp.Time
	finalizers := foreignFinalizers(pod)
	switch {
	case deadline.After(w.cluster.Time()):
		return found(rulePodUnfinished, grade{Suspect, deadline}, ref,
			"it is terminating, and its grace period ends at %s", deadline.UTC().Format(time.RFC3339)).
			fix("wait for its grace period to end").list()
	case len(finalizers) > 0:
		return found(ruleTerminating, w.provenOr(w.past(deadline, finalizerGrace), deadline, finalizerGrace), ref,
			"it has been past its termination grace period%s, and finalizer %s keeps it",
			w.forDuration(deadline), listFirst(finalizers, 3)).
			fix("repair the controller that owns the finalizer; as a last resort remove the finalizer, " +
				"which skips that controller's clean-up and can lose data").list()
	}
	return found(ruleTerminating, w.byClock(deadline, platform.ProgressDeadline), ref,
		"it has been past its termination grace period%s%s", w.forDuration(deadline), w.lastWarning(pod)).
		fix("%s", terminationRemedy(pod.Name)).list()
}

// terminationRemedy never forces a VM's pod out, since the VM could then run twice on one disk.
func terminationRemedy(pod string) string {
	const look = "look in the kubelet's journal for a stuck unmount or container"
	if strings.HasPrefix(pod, "virt-launcher-") {
		return look + ", and in virt-handler's log for why the VM does not stop"
	}
	return look + "; as a last resort force the pod's deletion, which can lose data if it still writes to a volume"
}

func foreignFinalizers(pod *corev1.Pod) []string {
	// The Job controller's own goes by itself.
	return slices.DeleteFunc(slices.Clone(pod.Finalizers), func(name string) bool {
		return strings.HasPrefix(name, "batch.kubernetes.io/")
	})
}
