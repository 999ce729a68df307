package workload

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/sample"
)

func TestMarks(t *testing.T) {
	g, c := NewWithT(t), sample.Healthy()
	node := c.Node("worker-0")
	node.Labels["team"], node.Labels["node.openshift.io/os_id"], node.Labels["beta.kubernetes.io/os"] = "shop", "rhcos", "linux"
	before := MarksOf(c.Snapshot())

	delete(node.Labels, "beta.kubernetes.io/os")
	node.Labels["node.openshift.io/os_id"], node.Labels["topology.ebs.csi.aws.com/zone"] = "rhel", "a"
	node.Spec.Taints = []corev1.Taint{{Key: "UpdateInProgress", Effect: corev1.TaintEffectPreferNoSchedule}}
	g.Expect(before.Kept(c.Snapshot())).To(BeZero())

	delete(node.Labels, "team")
	delete(node.Labels, "node-role.kubernetes.io/worker")
	node.Spec.Taints[0].Key = "gpu"
	g.Expect(before.Kept(c.Snapshot()).Findings).To(ConsistOf(HaveField("Message", "lost its label team=shop"),
		HaveField("Message", "lost its label node-role.kubernetes.io/worker="),
		HaveField("Message", "gained the taint gpu:PreferNoSchedule")))
	g.Expect(Marks{}.Kept(c.Snapshot()).Skipped).NotTo(BeEmpty())
}
