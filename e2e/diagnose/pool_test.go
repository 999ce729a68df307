package diagnose

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

func inOrder(changes ...func(cluster)) func(cluster) {
	return func(c cluster) {
		for _, change := range changes {
			change(c)
		}
	}
}

func buildFailed(age time.Duration) func(cluster) {
	return func(c cluster) {
		setPool(c.Pool("worker"), "ImageBuildDegraded", "True", "Failed to build OS image for pool worker", age)
		setPool(c.Pool("worker"), "Degraded", "True", "Custom OS image build failed", age)
	}
}

func completed(age time.Duration) func(cluster) {
	return func(c cluster) { c.ClusterVersion().Status.History[0].CompletionTime = new(sample.Ago(age)) }
}

func poolMechanisms() map[string]mechanism {
	const worker = "MachineConfigPool/worker"
	leftPaused := inOrder(rendered("worker"), pausing("worker"))
	return map[string]mechanism{
		"image build failed":           {buildFailed(time.Hour), ruleImageBuild, Overdue, worker},
		"image build has just failed":  {buildFailed(time.Minute), ruleImageBuild, Suspect, worker},
		"image build fails in mid-hop": {inOrder(awaitingMachineConfig, buildFailed(time.Hour)), ruleImageBuild, Overdue, worker},
		"image build of a paused pool": {inOrder(pausing("worker"), buildFailed(time.Hour)), ruleImageBuild, Overdue, worker},
		"image build was interrupted": {func(c cluster) {
			c.Pool("worker").Status.UpdatedMachineCount = 0
			setPool(c.Pool("worker"), "Updating", "False",
				"Pool update stopped due to OS image build being interrupted (mosb: w-1)", time.Hour)
		}, ruleImageBuild, Overdue, worker},
		"degraded before its config is rendered": {inOrder(awaitingMachineConfig, func(c cluster) {
			setPool(c.Pool("worker"), "Degraded", "True", "", time.Hour)
		}), rulePoolUnfinished, Overdue, worker},
		"still paused as the update completes": {inOrder(leftPaused, completed(time.Second)), rulePaused, Suspect, worker},
		"still paused after the update":        {inOrder(leftPaused, completed(5*time.Minute)), rulePaused, Proven, worker},
		"drain is asked for, and has not begun": {inOrder(tightPDB, drainOf("worker-0"), func(c cluster) {
			c.Node("worker-0").Spec = corev1.NodeSpec{}
		}), ruleDrainUnfinished, Suspect, "Node/worker-0"},
		"version operator was evicted": {func(c cluster) {
			c.BeginUpdate("")
			c.Drain("master-0", time.Minute)
		}, ruleDrainUnfinished, Suspect, "Node/master-0"},
	}
}

func reportDrain(c cluster, status metav1.ConditionStatus, message string) {
	node := &mcfgv1.MachineConfigNode{ObjectMeta: sample.Meta("", "worker-0")}
	node.Spec.Pool.Name = "worker"
	node.Status.Conditions = []metav1.Condition{
		{Type: "Cordoned", Status: "True", LastTransitionTime: sample.Ago(2 * time.Hour)},
		{Type: "Drained", Status: status, Message: message, LastTransitionTime: sample.Ago(time.Minute)},
	}
	c.Add(node)
}

const evictionFailed = `Error: Node Drain has not succeeded. Error is: error when evicting pods/"db-0" -n "shop": global timeout reached: 1m30s`

func TestAMachineConfigNodeNamesWhatHoldsADrain(t *testing.T) {
	g, state := NewWithT(t), sample.Healthy()
	first := func() Cause { return Diagnose(readCapture(t, mustGather(t, state)), Question{}).Causes[0] }
	state.Drain("worker-0", 2*time.Hour)
	state.AddPDB("shop", "db", "db", 1, 1, 1)
	pdb := And(HaveField("Object.Kind", "PodDisruptionBudget"), HaveField("Certainty", Overdue),
		HaveField("Chain", ContainElements(HaveField("Object.Name", "worker-0"), HaveField("Object.Name", "db-0"))))

	reportDrain(state, "Unknown", evictionFailed)
	g.Expect(first()).To(pdb)

	reportDrain(state, "False", "Action during update to rendered-worker-1: "+evictionFailed)
	g.Expect(first().Object.String()).To(Equal("Node/worker-0"), "an earlier drain's error is history")

	delete(state, snapshot.RefTo(state.Node("worker-0")))
	reportDrain(state, "Unknown", evictionFailed)
	g.Expect(first()).To(pdb, "the node itself need not be captured")

	reportDrain(state, "Unknown", "Draining node.")
	g.Expect(first()).To(And(HaveField("Object.Name", "worker-0"), HaveField("Rule", ruleDrainUnfinished)))
}

func TestADrainThatNoPodExplainsQuotesItsError(t *testing.T) {
	d := diagnoseAfter(func(c cluster) {
		c.Drain("worker-0", time.Minute)
		c.AddDeployment("shop", "db", "worker-0")
		reportDrain(c, "Unknown", `error when evicting pods/"db-0" -n "shop": admission webhook "keep.example.com" denied the request`)
	})
	NewWithT(t).Expect(d.Causes[0].Summary).To(ContainSubstring("keep.example.com"))
}

func TestStaticPodsThatRollKeepTheirOperatorWithinItsGrace(t *testing.T) {
	for age, verdict := range map[time.Duration]Verdict{5 * time.Minute: Progressing, 45 * time.Minute: Stuck} {
		d := diagnoseAfter(func(c cluster) {
			c.SetOperatorCondition("etcd", "Progressing=True", "NodeInstaller",
				"1 node is at revision 8; 2 nodes are at revision 9", time.Hour)
			pod := c.AddPod("openshift-etcd", "etcd-master-0", "master-0")
			pod.CreationTimestamp, pod.Labels["revision"], pod.Annotations[corev1.MirrorPodAnnotationKey] = sample.Ago(age), "9", "hash"
		})
		NewWithT(t).Expect(d.Verdict).To(Equal(verdict), "the last revision is %s old", age)
	}
}
