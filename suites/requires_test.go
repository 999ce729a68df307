package suites

import (
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"

	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/scripted"
)

func TestAScenarioWhoseRequirementsAreUnmetChangesNothing(t *testing.T) {
	for requires, want := range map[string]string{
		"proxy: true":              "requires a cluster with a proxy, and this is a cluster without it",
		"fips: true":               "requires a cluster with FIPS mode, and this is a cluster without it",
		"encryptEtcd: false":       "requires a cluster without etcd encryption, and hopcheck could not read that",
		"platform: [Azure, oVirt]": "requires platform Azure or oVirt, and the cluster is on ",
		"topology: hosted":         "requires topology hosted, and the cluster is ",
		"bornBefore: 4.2":          "requires a cluster that was installed before 4.2, and this one was at " + sample.Version,
		"operators: [dns, demo]":   "requires operator demo, and none of that name is seen",
	} {
		t.Run(requires, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				outcome := f.runOnly(oneHop + "requires: {" + requires + "}")

				f.Expect(outcome.BadInput).To(BeTrue())
				f.Expect(outcome.Result.Reason).To(ContainSubstring(want))
				f.Expect(f.cluster.Writes()).To(BeEmpty())
			})
		})
	}
}

func TestATestWhoseRequirementsAreUnmetIsSkipped(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.addShop()
		f.cluster.Edit(func(state sample.Cluster) {
			state.Add(&configv1.Proxy{ObjectMeta: sample.Meta("", "cluster"), Status: configv1.ProxyStatus{HTTPProxy: "http://proxy:3128"}})
		})
		f.options.Tests = []Test{{Name: "in Go", Requires: scenario.Requirements{Proxy: new(false)}, After: failing, Teardown: failing}}
		go f.cluster.Upgrade()

		result := f.run(report.Passed, "requires: {proxy: true, fips: false, bornBefore: 4.18, operators: dns}\n"+
			declared(`requires: {fips: true}, setup: [{delete: {`+cart+`}}], teardown: [{delete: {`+cart+`}}]`))

		f.Expect(result).To(And(
			haveCheck(mine, report.CheckSkipped, "requires a cluster with FIPS mode"),
			haveCheck("in Go", report.CheckSkipped, "requires a cluster without a proxy"),
			HaveField("Partial", false),
		))
		f.Expect(f.writesTo("Deployment")).To(BeEmpty())
	})
}

func TestTheFoundingBugsAreRefusedWhereTheyCannotHappen(t *testing.T) {
	for name, change := range map[string]func(*scenario.Scenario){
		"proxy-os-update":      func(s *scenario.Scenario) { s.Cluster.Proxy = nil },
		"born-in-4.1":          func(s *scenario.Scenario) { s.From, s.Path = "4.16.20", []scenario.Hop{{To: "4.17"}} },
		"hosted-virt-operator": func(s *scenario.Scenario) { s.Cluster.Topology = scenario.Standard },
		"master-drain":         func(s *scenario.Scenario) { s.Cluster.Topology = scenario.SingleNode },
		"registry-storage":     func(s *scenario.Scenario) { s.Cluster.Platform = "AWS" },
	} {
		g := NewWithT(t)
		s, err := scenario.Load(name)
		g.Expect(err).NotTo(HaveOccurred())
		local := Options{Provider: clusters.Local{}}
		g.Expect(checkScenario(s, local)).To(Succeed(), name)

		change(s)
		g.Expect(checkScenario(s, local)).To(And(Satisfy(usage.Is), MatchError(ContainSubstring("scenario "+name+" requires"))))
	}
}

func TestARequirementThatMayNotBeReadIsUnmet(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Break(scripted.Faults{Forbidden: []string{"Proxy"}})

		f.Expect(f.runOnly(oneHop + "requires: {proxy: false}").Result.Reason).To(ContainSubstring("could not read that"))
	})
}
