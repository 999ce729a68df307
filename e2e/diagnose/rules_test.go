package diagnose

import (
	"maps"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

type cluster = sample.Cluster

// mechanism is a change to a healthy cluster, and the first cause that it must give.
type mechanism struct {
	change    func(cluster)
	rule      string
	certainty Certainty
	root      string
}

func mechanisms() map[string]mechanism {
	all := map[string]mechanism{}
	for _, group := range []map[string]mechanism{
		drainMechanisms(), nodeMechanisms(), versionMechanisms(), podMechanisms(),
		schedulingMechanisms(), olmMechanisms(), hostedMechanisms(), healthMechanisms(),
		twoNodeMechanisms(), poolMechanisms(), arrivalMechanisms(), gateMechanisms(), nodePoolMechanisms(), jobMechanisms(),
		machineConfigMechanisms(), keeperMechanisms(), peerMechanisms(), refusalMechanisms(), operandMechanisms(), allowanceMechanisms(),
	} {
		maps.Copy(all, group)
	}
	return all
}

func diagnoseAfter(change func(cluster)) Diagnosis {
	state := sample.Healthy()
	change(state)
	return Diagnose(state.Snapshot(), Question{Target: targetFor(state)})
}

// targetFor keeps the healthy nodes, and asks for the HostedCluster and for demo 1.2 where a sample has them.
func targetFor(state cluster) converge.Target {
	target := converge.Target{}.KeepingNodes(sample.Healthy().Snapshot())
	if state[snapshot.Ref{Kind: "HostedCluster", Namespace: "clusters", Name: "guest"}] != nil {
		target.Hosted = &converge.HostedTarget{Namespace: "clusters", Name: "guest", Requested: sample.Image, NodePools: true}
		target.Masters = nil
	}
	if state[snapshot.Ref{Kind: "Demo", Namespace: "operators", Name: "demo"}] != nil {
		target.Operators = []converge.OperatorTarget{{Namespace: "operators", Package: "demo", Version: "1.2", Operands: []scenario.Operand{
			{Kind: "Demo", Name: "demo", Expression: "self.status.version == version"},
		}}}
	}
	return target
}

func TestMechanisms(t *testing.T) {
	for name, m := range mechanisms() {
		t.Run(name, func(t *testing.T) {
			g, d := NewWithT(t), diagnoseAfter(m.change)
			g.Expect(d.Causes).NotTo(BeEmpty(), "%s", d.Goals)
			first := d.Causes[0]
			g.Expect([]string{first.Rule, string(first.Certainty), first.Object.String()}).
				To(Equal([]string{m.rule, string(m.certainty), m.root}), "%s", d.Causes)
			g.Expect(first).To(And(HaveField("Chain", Not(BeEmpty())),
				HaveField("Remedy", Not(BeEmpty())), HaveField("Commands", Not(BeEmpty()))))
			if m.certainty == Suspect {
				g.Expect(d.Verdict).To(Equal(Progressing))
			} else {
				g.Expect(d.Verdict).To(Equal(Stuck))
			}
		})
	}
}

func TestEveryRuleHasAMechanism(t *testing.T) {
	// Only the passing of time gives the first, and it has a test of its own.
	tested := []string{ruleGoalUnmet}
	var listed []string
	for _, p := range predictions() {
		if p.rule != "" {
			tested = append(tested, p.rule)
		}
	}
	for _, c := range stepCases() {
		tested = append(tested, c.rule)
	}
	for _, m := range mechanisms() {
		tested = append(tested, m.rule)
	}
	for _, rule := range Rules() {
		listed = append(listed, rule.Name)
	}
	slices.Sort(tested)
	NewWithT(t).Expect(listed).To(ConsistOf(slices.Compact(tested)))
}

func TestSymptomsOfOneRootAreOneCause(t *testing.T) {
	d := diagnoseAfter(func(c cluster) {
		c.Down("master-0", time.Hour)
		c.AddDeployment("openshift-dns", "dns", "master-0")
		c.Starting("dns-0")
		c.SetOperatorCondition("dns", "Degraded=True", "", "DNS default is degraded", time.Hour)
		c.SetOperatorCondition("etcd", "Degraded=True", "", "2 of 3 members are available, master-0 is unhealthy", time.Hour)
		c.SetOperatorCondition("monitoring", "Progressing=True", "", "awaiting 1 nodes", time.Hour)
	})
	NewWithT(t).Expect(d.Causes).To(ConsistOf(And(
		HaveField("Object.Name", "master-0"),
		HaveField("Symptoms", ContainElements(HaveField("Name", "etcd"), HaveField("Name", "monitoring"))),
	)))
}

func TestUnrelatedFaultsRankBelowAndDecideNothing(t *testing.T) {
	g := NewWithT(t)
	unrelated := func(c cluster) {
		c.AddDeployment("shop", "web", "worker-1")
		c.Waiting("web-0", "InvalidImageName", "")
	}
	d := diagnoseAfter(unrelated)
	g.Expect(d).To(And(HaveField("Verdict", Converged), HaveField("Causes", BeEmpty()), HaveField("OtherFaults", HaveLen(1))))

	d = diagnoseAfter(func(c cluster) { unrelated(c); c.Down("worker-0", time.Hour) })
	g.Expect(d.Causes).To(HaveExactElements(
		And(HaveField("Object.Name", "worker-0"), HaveField("Certainty", Overdue)),
		And(HaveField("Object.Name", "web"), HaveField("Certainty", Proven), HaveField("Blocking", false)),
	))
}

func TestAStallMakesSuspectsOverdue(t *testing.T) {
	state := sample.Healthy()
	state.Down("worker-0", time.Minute)
	d := Diagnose(state.Snapshot(), Question{Stalled: true})
	NewWithT(t).Expect(d).To(And(HaveField("Verdict", Stuck), HaveField("Causes", ConsistOf(HaveField("Certainty", Overdue)))))
}

func TestClusterTextStaysTextInCommands(t *testing.T) {
	d := diagnoseAfter(func(c cluster) {
		c.AddOperator("x'; rm -rf ~\x1b[2J")
		c.SetOperatorCondition("x'; rm -rf ~\x1b[2J", "Degraded=True", "", "via http://bob:hunter2@proxy", time.Hour)
	})
	NewWithT(t).Expect(d.Causes[0].Commands[0]).
		To(Equal(`oc get 'clusteroperators.config.openshift.io/x'"'"'; rm -rf ~` + "\uFFFD" + `[2J' -o yaml`))
	NewWithT(t).Expect(d.Causes[0].String()).NotTo(ContainSubstring("hunter2"))
}
