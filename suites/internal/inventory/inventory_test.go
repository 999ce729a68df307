package inventory

import (
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

const monitoring = "openshift-monitoring"

func deploy(c sample.Cluster, namespace, name, container string) {
	c.AddDeployment(namespace, name, "worker-0").Spec.Template.Spec.Containers = []corev1.Container{{Name: container}}
}

func remove(c sample.Cluster, names ...string) {
	for _, name := range names {
		for ref := range c {
			if ref.Name == name {
				delete(c, ref)
			}
		}
	}
}

func TestALossIsToldFromAReleasesOwnChange(t *testing.T) {
	for name, test := range map[string]struct {
		change func(sample.Cluster)
		// fails has an entry for each finding.
		fails []bool
	}{
		"nothing changes":         {func(sample.Cluster) {}, nil},
		"a customer's workload":   {func(c sample.Cluster) { remove(c, "shop") }, nil},
		"an essential workload":   {func(c sample.Cluster) { remove(c, "prometheus-operator") }, []bool{true}},
		"another workload":        {func(c sample.Cluster) { remove(c, "grafana") }, []bool{false}},
		"an operator alone":       {func(c sample.Cluster) { remove(c, "catalog") }, []bool{true}},
		"an operator and its own": {func(c sample.Cluster) { remove(c, "catalog", "broker") }, []bool{false, false}},
		"scaled to zero": {func(c sample.Cluster) {
			sample.Get[*appsv1.Deployment](c, "grafana").Spec.Replicas = new(int32(0))
		}, []bool{true}},
		"renamed": {func(c sample.Cluster) {
			remove(c, "grafana")
			deploy(c, monitoring, "dashboards", "grafana")
		}, nil},
		"gone, beside something new": {func(c sample.Cluster) {
			remove(c, "grafana")
			deploy(c, monitoring, "plugin", "nginx")
		}, []bool{false}},
		"gone, though its operator names it": {func(c sample.Cluster) {
			remove(c, "grafana")
			sample.Get[*configv1.ClusterOperator](c, "monitoring").Status.RelatedObjects = []configv1.ObjectReference{
				{Group: "apps", Resource: "deployments", Namespace: monitoring, Name: "grafana"},
			}
		}, []bool{true}},
	} {
		c := sample.Healthy()
		c.AddOperator("catalog")
		deploy(c, "openshift-catalog", "broker", "broker")
		deploy(c, monitoring, "grafana", "grafana")
		deploy(c, monitoring, "prometheus-operator", "operator")
		deploy(c, "shop", "shop", "web")
		before := Take(c.Snapshot(), converge.Target{})
		test.change(c)

		verdict := before.Kept(c.Snapshot(), converge.Target{})

		var fails []bool
		for _, finding := range verdict.Findings {
			fails = append(fails, finding.Fails)
		}
		NewWithT(t).Expect(fails).To(Equal(test.fails), "%s: %v", name, verdict.Findings)
	}
}

func TestNoInventoryIsNoPass(t *testing.T) {
	NewWithT(t).Expect(Inventory{}.Kept(snapshot.New(sample.Now()), converge.Target{}).Skipped).NotTo(BeEmpty())
}
