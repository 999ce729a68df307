package replay

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/internal/testing/corpus"
)

// eachMoment diagnoses a recording of real controllers after each line, from the end of its starting state.
func eachMoment(t *testing.T, name string, check func(line int, d diagnose.Diagnosis)) {
	t.Helper()
	g := NewWithT(t)
	recording, err := Open(corpus.Path(t, "traces", name+".jsonl"))
	g.Expect(err).NotTo(HaveOccurred())
	behind, err := recording.PoolsLeftBehind()
	g.Expect(err).NotTo(HaveOccurred())
	tape, err := recording.openTape()
	g.Expect(err).NotTo(HaveOccurred())
	defer tape.close()
	for range corpus.Events(t, name) {
		g.Expect(tape.advance()).To(Succeed())
		if tape.position >= recording.listed {
			check(tape.position, diagnose.Diagnose(tape.snapshot(), diagnose.Question{Target: converge.Target{Paused: behind}}))
		}
	}
}

// lines is a span of a recording. With no last line it goes to the end.
type lines struct{ first, last int }

func (l lines) hold(line int) bool {
	return l.first > 0 && line >= l.first && (l.last == 0 || line <= l.last)
}

// faults gives the lines at which something is really wrong. A recording that is not listed is healthy throughout.
func faults() map[string]lines {
	return map[string]lines{
		"cvo-unverified": {9, 10}, "cvo-not-upgradeable": {10, 14}, "cvo-operator-unavailable": {first: 31}, "cvo-stale-refusal": {1, 7},
		"mco-budget": {442, 609}, "mco-gate-paused": {95, 103}, "mco-os-fails": {1, 183},
		"olm-deployment-never-ready": {first: 26}, "olm-immutable-selector": {first: 22}, "olm-resolution-failed": {first: 9},
		"olm-crd-too-strict": {first: 78}, "olm-bundle-unpullable": {first: 78}, "virt-workers-only": {first: 21},
	}
}

func TestNoHealthyMomentIsStuckOrHasAProvenCause(t *testing.T) {
	files, err := filepath.Glob(corpus.Path(t, "traces", "*.jsonl"))
	NewWithT(t).Expect(files, err).NotTo(BeEmpty())
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".jsonl")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachMoment(t, name, func(line int, d diagnose.Diagnosis) {
				if !faults()[name].hold(line) {
					NewWithT(t).Expect(slices.Concat(d.Causes, d.OtherFaults)).
						NotTo(ContainElement(HaveField("Certainty", diagnose.Proven)), "line %d", line)
					NewWithT(t).Expect(d.Verdict).NotTo(Equal(diagnose.Stuck), "line %d: %s", line, d.Causes)
				}
			})
		})
	}
}

func TestTheMachineConfigOperatorsRecordingsAreDoneWhenTheyAre(t *testing.T) {
	for name, c := range map[string]struct {
		unfinished lines
		// root is the first cause at the line blockedAt.
		blockedAt int
		root      string
	}{
		"mco-install":         {unfinished: lines{1, 344}},
		"mco-healthy":         {lines{75, 613}, 378, "Node/master-"},
		"mco-budget":          {lines{77, 638}, 606, "PodDisruptionBudget/shop/db"},
		"mco-canary-retarget": {unfinished: lines{102, 581}},
		"mco-gate-paused":     {lines{89, 575}, 95, "ConfigMap/openshift-config/admin-acks"},
		"mco-os-fails":        {lines{1, 183}, 149, "Node/worker-1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			var last diagnose.Diagnosis
			eachMoment(t, name, func(line int, d diagnose.Diagnosis) {
				last = d
				if c.unfinished.hold(line) {
					g.Expect(d.Verdict).NotTo(Equal(diagnose.Converged), "line %d", line)
				}
				if !faults()[name].hold(line) {
					g.Expect(d.Verdict).NotTo(Equal(diagnose.Stuck), "line %d: %s", line, d.Causes)
				}
				if line == c.blockedAt {
					g.Expect(d.Causes[0].Object.String()).To(HavePrefix(c.root), "%s", d.Causes)
				}
			})
			g.Expect(last.Verdict).To(Equal(diagnose.Converged), "%s", last.Goals)
		})
	}
}
