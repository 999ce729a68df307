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
	status.History = append(status.History, configv1.UpdateHistory{Version: "4.17.1", State: "Partial"},
		configv1.UpdateHistory{Version: "4.16.9", State: "Completed"})
	c.BeginUpdate("dns")
	sample.Get[*configv1.Infrastructure](c, "cluster").Status.InfrastructureName = "acme\nfaults: [x]"
	c.Add(&configv1.Proxy{
		ObjectMeta: sample.Meta("", "cluster"),
		Spec:       configv1.ProxySpec{HTTPProxy: "http://bob:hunter2@proxy.acme.com:3128", NoProxy: "proxy.acme.com,.acme.com"},
	},
		&olmv1alpha1.Subscription{
			ObjectMeta: sample.Meta("acme-ops", "a"),
			Spec:       &olmv1alpha1.SubscriptionSpec{Package: "acme", CatalogSource: "acme-catalog", CatalogSourceNamespace: "acme-ops"},
		},
		&olmv1alpha1.Subscription{
			ObjectMeta: sample.Meta("acme-ops", "b"),
			Spec:       &olmv1alpha1.SubscriptionSpec{Package: "loki", Channel: "5.10", CatalogSource: "redhat-operators"},
		})
	text, s := load(t, c.Snapshot(), false)
	g.Expect(fmt.Sprint(s.From, s.Path)).To(Equal("4.16.9[4.17.1 4.17.5 4.18.3]"))
	g.Expect(text).To(And(ContainSubstring("acme-catalog"), Not(ContainSubstring("bob"))))

	text, s = load(t, c.Snapshot(), true)
	g.Expect(text).NotTo(ContainSubstring("acme"))
	g.Expect(s.Cluster.Proxy).
		To(Equal(&scenario.Proxy{HTTPProxy: "http://host-5.example.com:3128", NoProxy: "host-5.example.com,host-6.example.com"}))
	g.Expect(s.Operators).
		To(ConsistOf(And(HaveField("Package", "loki"), HaveField("Channel", "5.10"), HaveField("Namespace", HavePrefix("namespace-")))))
}

func TestAPrivateCatalogIsMadeOrItsOperatorLeftOut(t *testing.T) {
	const image = "quay.io/acme/index:v1"
	for name, c := range map[string]struct {
		catalog   *olmv1alpha1.CatalogSourceSpec
		anonymize bool
		leftOut   string
	}{
		"an image":     {catalog: &olmv1alpha1.CatalogSourceSpec{Image: image}},
		"anonymized":   {catalog: &olmv1alpha1.CatalogSourceSpec{Image: image}, anonymize: true, leftOut: "would name its owner"},
		"not captured": {leftOut: "was not captured"},
		"an address":   {catalog: &olmv1alpha1.CatalogSourceSpec{Address: "10.0.0.1:50051"}, leftOut: "has no image"},
		"a pull secret": {
			catalog: &olmv1alpha1.CatalogSourceSpec{Image: image, Secrets: []string{"login"}},
			leftOut: "needs a pull secret",
		},
		"the cluster's": {catalog: &olmv1alpha1.CatalogSourceSpec{Image: "registry.images.svc:5000/a/b"}, leftOut: "own registry"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			cluster := sample.Healthy()
			cluster.Subscribe("", "")
			if c.catalog != nil {
				c.catalog.SourceType = olmv1alpha1.SourceTypeGrpc
				cluster.Add(&olmv1alpha1.CatalogSource{ObjectMeta: sample.Meta("openshift-marketplace", "catalog"), Spec: *c.catalog})
			}

			text, s := load(t, cluster.Snapshot(), c.anonymize)

			g.Expect(s.Operators).To(BeEmpty())
			if c.leftOut != "" {
				g.Expect(s.Tests).To(BeEmpty())
				g.Expect(text).To(And(MatchRegexp("# Left out: operator .*"+c.leftOut), Not(ContainSubstring("acme"))))
				return
			}
			g.Expect(s.Tests[0].Setup[0].Apply.Manifests).To(HaveExactElements(
				ContainSubstring(`"Namespace"`), ContainSubstring(`"CatalogSource"`),
				ContainSubstring(`"OperatorGroup"`), ContainSubstring(`"Subscription"`)))
			g.Expect(text).To(ContainSubstring(image))
		})
	}
}

func TestADroppedCauseIsNamed(t *testing.T) {
	g := NewWithT(t)
	cluster := sample.Healthy()
	text, _ := load(t, cluster.Snapshot(), false)
	g.Expect(text).NotTo(ContainSubstring("Left out"))

	cluster.FailPlan("a step has failed")
	text, _ = load(t, cluster.Snapshot(), false)
	g.Expect(text).To(ContainSubstring("# Left out: InstallPlan/operators/install-1 [install-plan-failed]"))
	text, _ = load(t, cluster.Snapshot(), true)
	g.Expect(text).To(And(ContainSubstring("[install-plan-failed]"), Not(ContainSubstring("install-1"))))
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
