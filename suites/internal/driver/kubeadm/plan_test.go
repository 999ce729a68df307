package kubeadm

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
)

func TestThePlanTakesTheControlPlaneFirstAndLeavesFinishedNodes(t *testing.T) {
	state := sample.Cluster{}
	for name, kubelet := range map[string]string{"worker-0": "v1.31.4", "worker-1": "v1.30.4", "master-0": "v1.30.4"} {
		state.AddNode(name, sample.Version)
		state.Node(name).Status.NodeInfo.KubeletVersion = kubelet
	}

	plan := new(kubeadm).Plan(scenario.Hop{To: "v1.31.4"}, state.Snapshot())

	says := func(pattern string) OmegaMatcher { return HaveField("Description", MatchRegexp(pattern)) }
	needs := func(field, value string) OmegaMatcher {
		return HaveField("Needs", ContainElement(HaveField(field, value)))
	}
	want := []OmegaMatcher{says("^copy .* 1.31.4 to node master-0"), says("^copy .* worker-1")}
	for _, node := range []struct{ name, command string }{{"master-0", "apply v1.31.4"}, {"worker-1", "node"}} {
		want = append(want,
			says("kubeadm upgrade "+node.command+" .* "+node.name),
			And(says("^cordon"), needs("Name", node.name)),
			And(says("^drain node "+node.name), needs("Subresource", "eviction")),
			says("^replace .* "+node.name),
			And(says("^uncordon"), needs("Name", node.name)))
	}
	NewWithT(t).Expect(plan).To(HaveExactElements(want))
}
