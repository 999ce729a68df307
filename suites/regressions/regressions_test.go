package regressions

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/testing/scratch"
	"github.com/hopcheck/hopcheck/suites"
	"github.com/hopcheck/hopcheck/suites/internal/scripted"
)

func TestEachRegressionNamesABuiltInScenario(t *testing.T) {
	g := NewWithT(t)
	for _, test := range All() {
		g.Expect(test.Scenarios).To(HaveExactElements(BeElementOf(scenario.BuiltIn())), test.Name)
	}
}

// The other regressions fail in the runs of their faults. This one's fault stops the install, before any test.
func TestAnAttacherThatIsDeniedAfterTheHopFailsItsRegression(t *testing.T) {
	g, cluster := NewWithT(t), scripted.OpenShift(t.Context())
	cluster.Pace = time.Millisecond
	cluster.Edit(func(state sample.Cluster) {
		sample.Get[*configv1.Infrastructure](state, "cluster").Status.PlatformStatus =
			&configv1.PlatformStatus{Type: configv1.OvirtPlatformType}
	})
	go cluster.Upgrade()
	s := &scenario.Scenario{
		APIVersion: scenario.APIVersion,
		Name:       "registry-storage",
		Path:       []scenario.Hop{{To: sample.NextVersion}},
		Timings:    scenario.Timings{Settle: time.Millisecond, Confirm: 200 * time.Millisecond},
		Workloads:  scenario.Workloads{Skip: true},
	}
	options := suites.Options{Provider: cluster, Tests: All(), Artifacts: scratch.Dir(t), Progress: t.Output()}

	outcomes, err := suites.Execute(t.Context(), []*scenario.Scenario{s}, options, suites.Filter{})

	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(outcomes[0].Result.Causes).To(ConsistOf(And(
		HaveField("Object.Kind", "ServiceAccount"), HaveField("Summary", ContainSubstring("must be allowed to list")))))
}
