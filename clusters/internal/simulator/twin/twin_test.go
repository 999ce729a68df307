package twin

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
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
	cluster.Node("worker-leaving").Spec = corev1.NodeSpec{
		Unschedulable: true, Taints: []corev1.Taint{{Key: "ToBeDeletedByClusterAutoscaler"}},
	}

	blueprint, account, err := Build(cluster.Snapshot(), configv1.Release{Version: sample.Version})
	g.Expect(account, err).To(ContainElement(ContainSubstring("being scaled down (1)")))
	var outOfService []string
	for _, node := range blueprint.Nodes {
		if node.Spec.Unschedulable || (len(node.Spec.Taints) > 0 && !platform.IsMaster(node)) ||
			node.Status.Phase == corev1.NodeTerminated {
			outOfService = append(outOfService, node.Name)
		}
	}
	g.Expect(outOfService).To(ConsistOf("worker-cordoned", "worker-down"))
}

func TestQuotasAndLimitRangesComeWhenTheyDidInTheOriginal(t *testing.T) {
	g := NewWithT(t)
	cluster := sample.Healthy()
	cluster.AddDeployment("shop", "db", "worker-0")
	later := &corev1.LimitRange{ObjectMeta: sample.Meta("shop", "later")}
	later.CreationTimestamp = sample.Ago(time.Minute)
	cluster.Add(later, &corev1.LimitRange{ObjectMeta: sample.Meta("shop", "first")},
		&corev1.ResourceQuota{ObjectMeta: sample.Meta("shop", "compute")})

	blueprint, account, err := Build(cluster.Snapshot(), configv1.Release{Version: sample.Version})

	g.Expect(account, err).To(ContainElement(And(ContainSubstring("limit ranges (2)"), ContainSubstring("quotas (1)"))))
	g.Expect(blueprint.Objects).To(HaveExactElements(HaveField("GetName()", "first"), HaveField("GetName()", "db")))
	g.Expect(blueprint.Overlay).To(HaveExactElements(HaveField("GetName()", "later"), HaveField("GetName()", "compute")))
}

func TestTheAccountNamesTheCausesThatTheTwinCannotHave(t *testing.T) {
	for name, c := range map[string]struct {
		change    func(sample.Cluster)
		uncovered string
	}{
		"a failed plan": {func(c sample.Cluster) { c.FailPlan("a step has failed") }, "InstallPlan/operators/install-1"},
		"a node's disk": {func(c sample.Cluster) { c.Degrade("worker-0", "unexpected on-disk state: content mismatch") }, "Node/worker-0"},
		"a node down":   {change: func(c sample.Cluster) { c.Down("worker-0", time.Hour) }},
		"a cordon":      {change: func(c sample.Cluster) { c.Node("worker-0").Spec.Unschedulable = true }},
		"a PDB": {change: func(c sample.Cluster) {
			c.AddDeployment("shop", "db", "worker-0")
			c.AddPDB("shop", "db", "db", 1, 1, 1)
			c.Drain("worker-0", time.Hour)
		}},
		"an operator's PDB": {func(c sample.Cluster) {
			c.AddDeployment("shop", "db", "worker-0")
			c.AddPDB("shop", "db", "db", 1, 1, 1).OwnerReferences = sample.OwnedBy("Cluster", "db")
			c.Drain("worker-0", 2*time.Hour)
		}, "PodDisruptionBudget/shop/db"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			cluster := sample.Healthy()
			c.change(cluster)
			g.Expect(diagnose.Diagnose(cluster.Snapshot(), diagnose.Question{}).Verdict).To(Equal(diagnose.Stuck))

			_, account, err := Build(cluster.Snapshot(), configv1.Release{Version: sample.Version})

			if c.uncovered == "" {
				g.Expect(account, err).NotTo(ContainElement(HavePrefix("not covered")))
			} else {
				g.Expect(account, err).To(ContainElement(HavePrefix("not covered: the captured cluster is stuck on " + c.uncovered)))
			}
		})
	}
}
