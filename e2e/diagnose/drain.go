package diagnose

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// finalizerGrace is how long a finalizer's controller may take once the grace period is over.
const finalizerGrace = 2 * time.Minute

func (w *walk) drain(node *corev1.Node) []Cause {
	config := platform.ConfigOf(node)
	if !node.Spec.Unschedulable && !config.Failed() && w.complete("Node") {
		return w.unansweredDrain(node)
	}
	certainty, state := w.byClock(cordonedSince(node), platform.DrainDeadline), "it is being drained"
	if config.Failed() {
		certainty, state = Overdue, config.Reason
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
	if certainty == Overdue && len(firm(causes)) == 0 {
		for i := range causes {
			causes[i].Certainty = Overdue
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

func (w *walk) unfinishedDrain(node snapshot.Ref, certainty Certainty, state string) Cause {
	log := oc(platform.MachineConfigNamespace, "logs", "deployment/"+platform.MachineConfigControllerApp)
	cause := found(ruleDrainUnfinished, certainty, node, "%s", state).
		fix("find the pod that will not leave; most often a PodDisruptionBudget allows no disruption")
	if w.complete("Pod") {
		return cause.seeing(log)
	}
	return cause.wanting(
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
			causes = append(causes, w.through(snapshot.RefTo(pod), "evicted, and still there", w.terminating(pod))...)
		} else if !platform.PodFinished(pod) {
			causes = append(causes, w.through(snapshot.RefTo(pod), "must leave the node, and cannot be evicted", firstOf(
				func() []Cause { return w.virtualMachine(pod) },
				func() []Cause { return w.budgets(pod, node) },
			))...)
		}
	}
	return causes
}

// terminating explains a pod that has been deleted. Its deletionTimestamp is the end of its grace period.
func (w *walk) terminating(pod *corev1.Pod) []Cause {
	ref, deadline, finalizers := snapshot.RefTo(pod), pod.DeletionTimestamp.Time, foreignFinalizers(pod)
	switch {
	case deadline.After(w.cluster.Time()):
		return found(rulePodUnfinished, Suspect, ref, "it is shutting down, and has until %s", deadline.UTC().Format(time.RFC3339)).fix("wait").list()
	case len(finalizers) > 0:
		return found(ruleTerminating, w.provenOr(w.past(deadline, finalizerGrace), deadline, finalizerGrace), ref,
			"it has been due to go%s, and finalizer %s keeps it", w.lasting(deadline), some(finalizers, 3)).
			fix("repair the controller that owns the finalizer, or remove the finalizer").list()
	}
	return found(ruleTerminating, w.byClock(deadline, platform.ProgressDeadline), ref, "it has been due to go%s%s", w.lasting(deadline), w.lastWarning(pod)).
		fix("look in the kubelet's journal for a stuck unmount or container, or force-delete the pod").list()
}

func (w *walk) virtualMachine(pod *corev1.Pod) []Cause {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || owner.Kind != "VirtualMachineInstance" {
		return nil
	}
	return unmovable(snapshot.Get[*platform.VirtualMachineInstance](w.cluster, pod.Namespace, owner.Name))
}

func unmovable(vm *platform.VirtualMachineInstance) []Cause {
	if vm == nil {
		return nil
	}
	migratable := platform.StandardCondition(vm.Status.Conditions, "LiveMigratable")
	if vm.Spec.EvictionStrategy != "LiveMigrate" || !migratable.False() {
		return nil
	}
	return found(ruleMigration, Proven, snapshot.RefTo(vm), "it may leave only by live migration, but %s", migratable).
		fix("set evictionStrategy to LiveMigrateIfPossible or None, or stop the VM").list()
}
