package diagnose

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

func kubeadmCluster() cluster {
	c := sample.Cluster{}
	c.AddNode("master-0", sample.Version)
	node := c.Node("master-0")
	node.Annotations, node.Status.NodeInfo = nil, corev1.NodeSystemInfo{KubeletVersion: "v1.30.3"}
	for _, name := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
		c.AddPod("kube-system", name+"-master-0", "master-0").Spec.Containers =
			[]corev1.Container{{Image: "registry.k8s.io/" + name + ":v1.30.3"}}
	}
	return c
}

func TestKubeadmVersions(t *testing.T) {
	target := converge.Target{Version: "1.30.3"}
	for goal, change := range map[converge.Goal]func(cluster){
		converge.Version: func(c cluster) {
			sample.Get[*corev1.Pod](c, "kube-scheduler-master-0").Spec.Containers[0].Image = "registry.k8s.io/kube-scheduler:v1.30.30"
		},
		converge.Nodes: func(c cluster) { c.Node("master-0").Status.NodeInfo.KubeletVersion = "v1.30.2" },
	} {
		g, c := NewWithT(t), kubeadmCluster()
		g.Expect(c.Snapshot()).To(converge.MeetGoal(goal, target))
		change(c)
		g.Expect(c.Snapshot()).NotTo(converge.MeetGoal(goal, target))
	}
}

type stepCase struct {
	step       converge.Step
	rule, root string
	certainty  Certainty
}

func stepCases() []stepCase {
	node := snapshot.Ref{Kind: "Node", Name: "master-0"}
	return []stepCase{
		{converge.Step{Object: node, Fact: "kubeadm is running"}, ruleStepUnfinished, "Node/master-0", Suspect},
		{converge.Step{Object: node, Fact: "failed: unknown flag: --network-plugin", Failed: true},
			ruleStepUnfinished, "Node/master-0", Proven},
		{converge.Step{Object: node, Fact: "static Pod hash for component etcd on Node master-0 did not change after 5m0s", Failed: true},
			ruleStaticPod, "Pod/kube-system/etcd-master-0", Proven},
	}
}

func TestKubeadmSteps(t *testing.T) {
	for _, c := range stepCases() {
		target := converge.Target{Version: "1.30.3", Steps: []converge.Step{c.step}}
		state := kubeadmCluster().Snapshot()
		NewWithT(t).Expect(state).NotTo(converge.MeetGoal(converge.Version, target))
		NewWithT(t).Expect(Diagnose(state, Question{Target: target}).Causes).To(ContainElement(And(
			HaveField("Rule", c.rule), HaveField("Object.String()", c.root), HaveField("Certainty", c.certainty))))
	}
}
