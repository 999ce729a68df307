package bisect

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
)

func localSetup(t *testing.T) Setup {
	return Setup{Target: targetOf(t, scenario.Hop{To: scenario.Latest}), Provider: "local", Evidence: report.Simulated}
}

func TestHistorySparesRuns(t *testing.T) {
	g, s, l := NewWithT(t), searchOf(16), brokenFrom(10, nil)
	attached, other := runOf(8, passes), runOf(9, bug)
	attached.Provider = "kubeconfig"
	other.Scenario = "another"

	remarks := s.LearnHistory([]results.Run{
		attached, other, runOf(11, bug), runOf(15, bug), runOf(10, errs), runOf(40, passes),
	}, localSetup(t))

	g.Expect(remarks).To(BeEmpty())
	g.Expect(s.Forecast()).To(And(HaveField("Known", 3), HaveField("Need.Runs", 2)))
	g.Expect(l.search(t, s)).To(blames(10))
	g.Expect(l.tried).To(Equal([]int{10, 9}))
}

func TestAResultOfAnotherSetupIsLeftOut(t *testing.T) {
	for difference, change := range map[string]func(*results.Run){
		"evidence":     func(run *results.Run) { run.Provider, run.Evidence = "installer", report.OpenShift },
		"topology":     func(run *results.Run) { run.Topology = "compact" },
		"platform":     func(run *results.Run) { run.Platform = "AWS" },
		"faults":       func(run *results.Run) { run.Faults = []string{"on-disk-drift"} },
		"start":        func(run *results.Run) { run.Start = report.Hop{Requested: "4.16", Version: "4.16.21"} },
		"path":         func(run *results.Run) { run.Hops = append(run.Hops, report.Hop{Operator: "demo"}) },
		"known issues": func(run *results.Run) { run.KnownIssues = []report.KnownIssue{{State: report.IssueUsed}} },
	} {
		g, s, run := NewWithT(t), searchOf(16), runOf(8, passes)
		change(&run)
		g.Expect(s.LearnHistory([]results.Run{run}, localSetup(t))).To(ConsistOf(HaveSuffix("1 result with a difference in " + difference)))
		g.Expect(s.Forecast().Known).To(BeZero(), difference)
	}
}

func TestAPassFromBeforeATestWasWrittenIsLeftOut(t *testing.T) {
	g, setup, run := NewWithT(t), localSetup(t), runOf(8, passes)
	run.SchemaVersion, run.Started, run.Dir = 1, sample.Now(), t.TempDir()
	run.Hops[0].Goals = converge.Results{{State: converge.Met}}
	run.Checks = []report.Check{{Name: "[sig-upgrade] keeps replicas after hop 1", Status: report.CheckPassed}}
	data, err := json.Marshal(run.Result)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.WriteFile(filepath.Join(run.Dir, "result.json"), data, 0o600)).To(Succeed())
	found, damage := results.Find(run.Dir)
	g.Expect(damage).To(BeEmpty())

	setup.scenario.Tests = []scenario.Test{{Name: "keeps replicas"}}
	g.Expect(searchOf(16).LearnHistory(found, setup)).To(BeEmpty())
	setup.GoTests = []string{"keeps labels"}
	g.Expect(searchOf(16).LearnHistory(found, setup)).To(ConsistOf(HaveSuffix("in tests")))
}
