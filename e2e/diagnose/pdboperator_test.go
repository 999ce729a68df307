package diagnose

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const heldPDB = "PodDisruptionBudget/shop/db"

// heldDrain has a PDB without slack hold a drain of some age, and then makes a change.
func heldDrain(age time.Duration, change func(cluster, *policyv1.PodDisruptionBudget, *corev1.Pod)) func(cluster) {
	return func(c cluster) {
		c.Drain("worker-0", age)
		c.AddDeployment("shop", "db", "worker-0")
		change(c, c.AddPDB("shop", "db", "db", 1, 1, 1), sample.Get[*corev1.Pod](c, "db-0"))
	}
}

func runByOperator(_ cluster, _ *policyv1.PodDisruptionBudget, pod *corev1.Pod) {
	pod.OwnerReferences = sample.OwnedBy("InstanceManager", "a")
}

func withCrashingSibling(c cluster, pdb *policyv1.PodDisruptionBudget, pod *corev1.Pod) {
	runByOperator(c, pdb, pod)
	c.AddPod("shop", "sibling", "worker-1").OwnerReferences = sample.OwnedBy("InstanceManager", "b")
	restarts(9, "")(c, c.Waiting("sibling", "CrashLoopBackOff", ""))
}

func migrating(failures int32) func(cluster, *policyv1.PodDisruptionBudget, *corev1.Pod) {
	return func(c cluster, _ *policyv1.PodDisruptionBudget, pod *corev1.Pod) {
		vm := &platform.VirtualMachineInstance{ObjectMeta: sample.Meta("shop", "vm")}
		pod.OwnerReferences = sample.OwnedBy(vmKind, "vm")
		c.Add(vm)
		if failures > 0 {
			c.Warn(vm, "Migrated", "migration failed")
			sample.Get[*corev1.Event](c, "vm.Migrated").Count = failures
		}
	}
}

func keeperMechanisms() map[string]mechanism {
	const vm = "VirtualMachineInstance/shop/vm"
	return map[string]mechanism{
		"PDB over an operator's pod":          {heldDrain(time.Minute, runByOperator), rulePDB, Suspect, heldPDB},
		"PDB that its operator does not open": {heldDrain(2*time.Hour, runByOperator), rulePDB, Overdue, heldPDB},
		"PDB over an operator's workload": {heldDrain(time.Minute, func(c cluster, _ *policyv1.PodDisruptionBudget, _ *corev1.Pod) {
			sample.Get[*appsv1.Deployment](c, "db").OwnerReferences = sample.OwnedBy("Database", "db")
		}), rulePDB, Suspect, heldPDB},
		"PDB over a leader": {heldDrain(time.Minute, func(_ cluster, pdb *policyv1.PodDisruptionBudget, pod *corev1.Pod) {
			pod.Labels["role"], pdb.Spec.Selector.MatchLabels["role"] = "leader", "leader"
		}), rulePDB, Suspect, heldPDB},
		"unwell sibling":               {heldDrain(time.Hour/2, withCrashingSibling), ruleCrash, Overdue, "Pod/shop/sibling"},
		"unwell sibling, young drain":  {heldDrain(time.Minute, withCrashingSibling), ruleCrash, Suspect, "Pod/shop/sibling"},
		"VM that is migrating":         {heldDrain(time.Hour/2, migrating(0)), rulePDB, Suspect, heldPDB},
		"migration that failed once":   {heldDrain(time.Hour/2, migrating(1)), ruleMigration, Suspect, vm},
		"migration that keeps failing": {heldDrain(time.Hour/2, migrating(5)), ruleMigration, Overdue, vm},
		"stale disruptedPods": {heldDrain(time.Hour/2, func(_ cluster, pdb *policyv1.PodDisruptionBudget, _ *corev1.Pod) {
			pdb.Status.ExpectedPods = 2
			pdb.Status.DisruptedPods = map[string]metav1.Time{"db-1": sample.Ago(time.Hour)}
		}), rulePDBStale, Overdue, heldPDB},
	}
}

func TestAnOperatorsPDBOnlyWarnsInAPreflight(t *testing.T) {
	g, state := NewWithT(t), sample.Healthy()
	pod := state.AddPod("storage", "manager", "worker-0")
	pod.Labels["app"] = "manager"
	state.AddPDB("storage", "manager", "manager", 1, 1, 1)
	intent := Intent{Hop: scenario.Hop{To: "4.17.6"}, Offers: OffersIgnored}
	g.Expect(Preflight(state.Snapshot(), intent).Verdict).To(Equal("failed"))

	pod.OwnerReferences = sample.OwnedBy("InstanceManager", "a")
	g.Expect(Preflight(state.Snapshot(), intent)).To(And(
		HaveField("Verdict", "passed"),
		HaveField("Warnings", ContainElement(HaveField("Remedy", ContainSubstring("InstanceManager/storage/a")))),
	))
}

func TestRemediesAreSafe(t *testing.T) {
	for name, m := range mechanisms() {
		g := NewWithT(t)
		for _, cause := range diagnoseAfter(m.change).Causes {
			if cause.Certainty == Suspect {
				g.Expect(cause.Remedy).To(MatchRegexp(`^wait until 20\d\d-`), name)
			}
		}
		state := sample.Healthy()
		m.change(state)
		for _, cause := range Diagnose(state.Snapshot(), Question{Target: targetFor(state), Stalled: true}).Causes {
			g.Expect(cause.Remedy).NotTo(MatchRegexp(`(?i)(delete|remove) the (CRD|CustomResourceDefinition|claim)`), name)
			if _, risky, found := strings.Cut(cause.Remedy, "last resort"); found {
				g.Expect(risky).To(And(ContainSubstring("data"), Not(ContainSubstring(";"))), name)
			}
			if _, ofKeeper := keeperMechanisms()[name]; ofKeeper {
				g.Expect(cause.Remedy).NotTo(MatchRegexp(`relax|delete`), name)
			}
		}
	}
}
