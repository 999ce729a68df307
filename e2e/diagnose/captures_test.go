package diagnose

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/testing/corpus"
)

func readCapture(t *testing.T, path string) *snapshot.Snapshot {
	t.Helper()
	capture, err := snapshot.ReadCapture(t.Context(), nil, path)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return capture
}

func TestRealCaptures(t *testing.T) {
	table, err := os.ReadFile(corpus.Path(t, "captures", "EXPECTED.tsv"))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for _, row := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		columns := strings.Split(row, "\t")
		path, verdicts, root := columns[0], strings.Split(columns[1], "|"), columns[2]
		t.Run(path, func(t *testing.T) {
			g, d := NewWithT(t), Diagnose(readCapture(t, corpus.Path(t, "captures", path)), Question{})
			g.Expect(string(d.Verdict)).To(BeElementOf(verdicts))
			g.Expect(d.Unreadable).To(BeEmpty())
			var roots []string
			for _, cause := range d.Causes {
				roots = append(roots, cause.Object.Kind+"/"+cause.Object.Name)
				if !slices.Contains(verdicts, "stuck") {
					g.Expect(cause.Certainty).To(Equal(Suspect), "%s", cause)
				}
			}
			if root != "-" {
				g.Expect(roots[0]).To(Equal(root))
			}
		})
	}
}

func TestOperatorsThatEchoADownMasterAreOneCause(t *testing.T) {
	capture := readCapture(t, corpus.Path(t, "captures", "oc-status-4.14.1-degraded"))
	d := Diagnose(capture.At(capture.Time().Add(10*time.Minute)), Question{})
	NewWithT(t).Expect(withoutSuspects(d.Causes)).To(ConsistOf(And(HaveField("Object.Kind", "Node"), HaveField("Collect", Not(BeEmpty())))))
}

// mustGather saves a sample as a must-gather would, which does not say which kinds are whole.
func mustGather(t *testing.T, state cluster) string {
	t.Helper()
	dir := t.TempDir()
	NewWithT(t).Expect(state.Snapshot().Save(dir, nil)).To(Succeed())
	NewWithT(t).Expect(os.Remove(filepath.Join(dir, "hopcheck.json"))).To(Succeed())
	return dir
}

func TestTheDrainsLogNamesAPodThatWasNotGathered(t *testing.T) {
	g, state := NewWithT(t), sample.Healthy()
	state.Degrade("worker-0", "failed to drain node: worker-0 after 1 hour")
	state.AddPDB("shop", "db", "db", 1, 1, 1)
	dir := mustGather(t, state)
	g.Expect(Diagnose(readCapture(t, dir), Question{}).Causes[0]).To(And(
		HaveField("Rule", ruleDrainUnfinished), HaveField("Collect", ContainElement(ContainSubstring("poddisruptionbudgets")))))

	controller := snapshot.Ref{Namespace: "openshift-machine-config-operator", Name: "machine-config-controller-1"}
	g.Expect(snapshot.SaveLog(dir, controller, "machine-config-controller", false,
		[]byte(
			`node worker-0: Drain failed. Error message from drain: error when evicting pods/"db-0" -n "shop": global timeout reached`))).
		To(Succeed())
	g.Expect(Diagnose(readCapture(t, dir), Question{}).Causes[0]).To(And(HaveField("Object.Name", "db"), HaveField("Certainty", Overdue)))
}

func TestABrokenFileThatMattersPreventsConverged(t *testing.T) {
	g, state := NewWithT(t), sample.Healthy()
	state.AddDeployment("openshift-dns", "dns", "worker-0")
	state.AddPDB("openshift-dns", "dns", "dns", 0, 1, 1)
	dir := mustGather(t, state)
	breakFile := func(name string) Diagnosis {
		g.Expect(os.WriteFile(filepath.Join(dir, "namespaces/openshift-dns", name), []byte("items: [{"), 0o600)).To(Succeed())
		return Diagnose(readCapture(t, dir), Question{})
	}
	g.Expect(breakFile("policy/poddisruptionbudgets.yaml")).To(And(HaveField("Verdict", Converged), HaveField("Unreadable", HaveLen(1))))
	g.Expect(breakFile("apps/deployments.yaml")).
		To(And(HaveField("Verdict", Unknown), HaveField("Reason", ContainSubstring("apps/deployments.yaml"))))
}

func TestSavedEvidenceGivesTheSameCause(t *testing.T) {
	for name, m := range mechanisms() {
		state, dir := sample.Healthy(), filepath.Join(t.TempDir(), "evidence")
		m.change(state)
		question := Question{Stalled: true, Target: targetFor(state)}
		NewWithT(t).Expect(SaveEvidence(t.Context(), dir, nil, state.Snapshot(), question, nil)).To(Succeed())
		saved := readCapture(t, dir)
		NewWithT(t).Expect(Diagnose(saved, SavedQuestion(saved)).Causes).To(Equal(Diagnose(state.Snapshot(), question).Causes), name)
	}
}
