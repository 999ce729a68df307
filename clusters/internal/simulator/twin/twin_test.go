package twin

import (
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/internal/platform"
)

func TestOnlyWhatPeopleDidToANodeStays(t *testing.T) {
	g, cluster := NewWithT(t), sample.Healthy()
	for _, name := range []string{"worker-cordoned", "worker-down", "worker-draining", "worker-leaving"} {
		cluster.AddNode(name, sample.Version)
	}
	cluster.Node("worker-cordoned").Spec.Unschedulable = true
	cluster.Down("worker-down", 0)
	cluster.Drain("worker-draining", 0)
	cluster.Node("worker-leaving").Spec = corev1.NodeSpec{Unschedulable: true, Taints: []corev1.Taint{{Key: "ToBeDeletedByClusterAutoscaler"}}}

	blueprint, account, err := Build(cluster.Snapshot(), configv1.Release{Version: sample.Version})
	g.Expect(account, err).To(ContainElement(ContainSubstring("being scaled away (1)")))
	var outOfService []string
	for _, node := range blueprint.Nodes {
		if node.Spec.Unschedulable || (len(node.Spec.Taints) > 0 && !platform.IsMaster(node)) || node.Status.Phase == corev1.NodeTerminated {
			outOfService = append(outOfService, node.Name)
		}
	}
	g.Expect(outOfService).To(ConsistOf("worker-cordoned", "worker-down"))
}
