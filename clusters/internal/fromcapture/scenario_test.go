package fromcapture

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/testing/corpus"
)

func load(t *testing.T, capture *snapshot.Snapshot, anonymize bool) (string, *scenario.Scenario) {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "s.yaml")
	text, err := Scenario(capture, nil, anonymize)
	g.Expect(os.WriteFile(path, []byte(text), 0o600), err).To(Succeed())
	s, err := scenario.Load(path)
	g.Expect(err).NotTo(HaveOccurred(), text)
	return text, s
}

func TestTheScenarioOfAnOldCluster(t *testing.T) {
	g, c := NewWithT(t), sample.Healthy()
	status := &c.ClusterVersion().Status
	status.History = append(status.History, configv1.UpdateHistory{Version: "4.17.1", State: "Partial"}, configv1.UpdateHistory{Version: "4.16.9", State: "Completed"})
	c.BeginUpdate("dns")
	sample.Get[*configv1.Infrastructure](c, "cluster").Status.InfrastructureName = "acme\nfaults: [x]"
	c.Add(&configv1.Proxy{ObjectMeta: sample.Meta("", "cluster"), Spec: configv1.ProxySpec{HTTPProxy: "http://bob:hunter2@proxy.acme.com:3128", NoProxy: "proxy.acme.com,.acme.com"}},
		&olmv1alpha1.Subscription{ObjectMeta: sample.Meta("acme-ops", "a"), Spec: &olmv1alpha1.SubscriptionSpec{Package: "acme", CatalogSource: "acme-catalog", CatalogSourceNamespace: "acme-ops"}},
		&olmv1alpha1.Subscription{ObjectMeta: sample.Meta("acme-ops", "b"), Spec: &olmv1alpha1.SubscriptionSpec{Package: "loki", Channel: "5.10", CatalogSource: "redhat-operators"}})
	text, s := load(t, c.Snapshot(), false)
	g.Expect(fmt.Sprint(s.From, s.Path)).To(Equal("4.16.9[4.17.1 4.17.5 4.18.3]"))
	g.Expect(text).To(And(ContainSubstring("acme-catalog"), Not(ContainSubstring("bob"))))

	text, s = load(t, c.Snapshot(), true)
	g.Expect(text).NotTo(ContainSubstring("acme"))
	g.Expect(s.Cluster.Proxy).To(Equal(&scenario.Proxy{HTTPProxy: "http://host-2.example.com:3128", NoProxy: "host-2.example.com,host-3.example.com"}))
	g.Expect(s.Operators[1]).To(And(HaveField("Package", "loki"), HaveField("Channel", "5.10"), HaveField("Namespace", s.Operators[0].CatalogNamespace)))
}

func TestAnArbiterIsATopologyAndNotACustomPool(t *testing.T) {
	c := sample.Healthy()
	c.AddNode("arbiter-0", sample.Version)
	pool := c.Pool("master").DeepCopy()
	pool.Name = "arbiter"
	c.Add(pool)
	_, s := load(t, c.Snapshot(), false)
	NewWithT(t).Expect(s).To(And(HaveField("Cluster.Topology", scenario.Arbiter), HaveField("Pools", BeEmpty())))
}

func TestRealCapturesGiveValidScenarios(t *testing.T) {
	for name, last := range map[string]string{
		"mg-4.8-aws": "4.9.0", "mg-4.9-metal": "4.10.0", "oc-status-4.14.1-degraded": "4.14.1", "oc-status-4.15.0-ec2-early": "4.15.0-ec.2",
		"oc-status-4.16.0-ec2-control-plane-updated-pdb-prohibits-draining": "4.16.0-ec.3", "oc-recommend-4.19.0-okd-scos.16": "4.20.0",
	} {
		capture, err := snapshot.ReadCapture(t.Context(), nil, corpus.Path(t, "captures", name))
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		_, s := load(t, capture, true)
		NewWithT(t).Expect(s.Path[len(s.Path)-1].To).To(Equal(last), name)
	}
}
