package suites_test

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites"
)

const ownSpec = "runs the new kubelet"

// TestScenario runs a scenario as `go test` and `ginkgo` do, with a spec of our own added.
// HOPCHECK_SCENARIO chooses another than single-node.
func TestScenario(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a cluster")
	}
	g := NewWithT(t)
	s, err := scenario.Load(cmp.Or(os.Getenv("HOPCHECK_SCENARIO"), "single-node"))
	g.Expect(err).NotTo(HaveOccurred())
	artifacts := cmp.Or(os.Getenv("ARTIFACT_DIR"), t.TempDir())
	suites.Describe(s, suites.Options{Artifacts: artifacts, AfterHop: func(hop suites.Hop) {
		It(ownSpec, func() {
			Expect(hop.Snapshot()).To(converge.MeetGoal(converge.Nodes, hop.Target()))
			Expect(snapshot.All[*corev1.Node](hop.Snapshot())).NotTo(BeEmpty())
		})
	}})
	RegisterFailHandler(Fail)
	RunSpecs(t, "hopcheck")

	var result report.Result
	data, err := os.ReadFile(filepath.Join(artifacts, s.Name, "result.json"))
	g.Expect(json.Unmarshal(data, &result), err).To(Succeed())
	g.Expect(result.Verdict).To(Equal(report.Passed))
	if !result.Partial {
		g.Expect(result.Checks).To(ContainElement(And(HaveField("Name", ownSpec), HaveField("Status", report.CheckPassed))))
	}
}
