package diagnose

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const (
	vmKind = "VirtualMachineInstance"
	// failedMigrations tells a fault from a migration that was unlucky, or too slow to catch up with a busy VM.
	failedMigrations = 3
	stopVMRemedy     = "as a last resort have its owner shut the VM down, which loses any data that is only in its memory"
)

func (w *walk) virtualMachine(pod *corev1.Pod, since time.Time) []Cause {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || owner.Kind != vmKind {
		return nil
	}
	return w.heldVM(ownerRef(pod, *owner), since)
}

// heldVM explains a VM on a node that has been draining since a time.
func (w *walk) heldVM(ref snapshot.Ref, since time.Time) []Cause {
	vm, captured := w.cluster.Find(ref).(*platform.VirtualMachineInstance)
	if !captured {
		return nil
	}
	return firstOf(func() []Cause { return unmovable(vm) }, func() []Cause { return w.failingMigration(vm, since) })
}

func unmovable(vm *platform.VirtualMachineInstance) []Cause {
	migratable := platform.StandardCondition(vm.Status.Conditions, "LiveMigratable")
	if vm.Spec.EvictionStrategy != "LiveMigrate" || !migratable.False() {
		return nil
	}
	return found(ruleMigration, Proven, snapshot.RefTo(vm), "it may leave only by live migration, but %s", migratable).
		fix("remove what keeps it from migrating; or set evictionStrategy to LiveMigrateIfPossible or None, " +
			"which lets the drain restart the VM and loses any data that is only in its memory").list()
}

func (w *walk) failingMigration(vm *platform.VirtualMachineInstance, since time.Time) []Cause {
	failures, reason := w.migrationFailures(vm, since)
	if failures == 0 {
		return nil
	}
	grace := platform.DrainDeadline
	if failures >= failedMigrations {
		grace = platform.ProgressDeadline
	}
	remedy := "fix what makes the migration fail, which the log of the target's virt-launcher pod shows"
	if strings.Contains(reason, "CPU") {
		remedy = "migrate it to a node that has the CPU features which it uses, or give it a CPU model that all nodes have"
	}
	return found(ruleMigration, w.byClock(since, grace), snapshot.RefTo(vm), "its live migration has failed (attempts: %d)", failures).
		quote("the last reason was", reason).fix("%s; %s", remedy, stopVMRemedy).
		withCommands(oc(vm.Namespace, "get", "virtualmachineinstancemigrations.kubevirt.io")).list()
}

// migrationFailures takes the highest count that any record gives, since KubeVirt keeps only the last few migrations.
func (w *walk) migrationFailures(vm *platform.VirtualMachineInstance, since time.Time) (count int, reason string) {
	for _, migration := range w.cluster.Untyped("VirtualMachineInstanceMigration") {
		phase, _, _ := unstructured.NestedString(migration.Object, "status", "phase")
		ours := migration.GetNamespace() == vm.Namespace && migration.GetLabels()["kubevirt.io/vmi-name"] == vm.Name
		if ours && phase == "Failed" && !migration.GetCreationTimestamp().Time.Before(since) {
			count++
		}
	}
	for _, event := range slices.Backward(w.recentWarnings(vm)) {
		if strings.Contains(event.Reason, "Migrat") && strings.Contains(strings.ToLower(event.Message), "failed") {
			count, reason = max(count, int(event.Count), 1), event.Message
		}
	}
	if last := vm.Status.Migration; last != nil && last.Failed && (last.Start == nil || !last.Start.Time.Before(since)) {
		count, reason = max(count, 1), cmp.Or(last.FailureReason, reason)
	}
	return count, reason
}

// unseenVMs explains the VMs on a draining node in a capture that lacks their pods.
func (w *walk) unseenVMs(name string) (causes []Cause) {
	var since time.Time
	if node := snapshot.Get[*corev1.Node](w.cluster, "", name); node != nil {
		since = w.drainSince(node)
	}
	for _, vm := range snapshot.All[*platform.VirtualMachineInstance](w.cluster) {
		if ref := snapshot.RefTo(vm); vm.Status.NodeName == name && !w.sawAll("Pod") && len(w.cluster.PodsOf(ref)) == 0 {
			causes = append(causes, w.through(ref, "must leave the node", w.heldVM(ref, since))...)
		}
	}
	return causes
}
