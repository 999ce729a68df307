package cli

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/testing/corpus"
)

func TestReplayExitsAsARunDoes(t *testing.T) {
	for trace, code := range map[string]int{"cvo-success": 0, "cvo-unverified": 1, "cvo-operator-unavailable": 3} {
		u := newUser(t)
		stdout, _ := u.hopcheck(code, "replay -o json "+corpus.Path(t, "traces", trace+".jsonl"))
		var result report.Result
		u.Expect(json.Unmarshal([]byte(stdout), &result)).To(Succeed())
		u.Expect(result).To(And(HaveField("Replayed", true), Equal(u.result("replays/adhoc"))))
	}
}

func TestReplayTakesOtherLimitsAndChecksTheTarget(t *testing.T) {
	u := newUser(t)
	stdout, _ := u.hopcheck(1, "replay --stall 3m "+corpus.Path(t, "traces", "cvo-operator-unavailable.jsonl"))
	u.Expect(stdout).To(ContainSubstring("cause: ClusterOperator/ingress"))

	stdout, _ = u.hopcheck(3, "replay --to 4.21.7 "+corpus.Path(t, "traces", "cvo-success.jsonl"))
	u.Expect(stdout).To(ContainSubstring("was asked for 4.21.0"))
}

func TestTheGateNeverCountsAReplay(t *testing.T) {
	u := newUser(t)
	u.hopcheck(0, "replay "+corpus.Path(t, "traces", "cvo-success.jsonl"))

	u.Expect(u.exitCode(u.start("gate _artifacts"))).NotTo(BeZero())
}

func TestDiagnoseShowsAnyMomentOfARecording(t *testing.T) {
	u := newUser(t)
	trace := corpus.Path(t, "traces", "mco-budget.jsonl")

	u.diagnose(0, trace+" --at 0s")
	u.Expect(root(u.diagnose(1, trace+" --at 4m").Causes)).To(Equal("PodDisruptionBudget/shop/db"))
	u.diagnose(0, trace)
	_, stderr := u.hopcheck(2, "diagnose "+trace+" --at 2001-01-01T00:00:00Z")
	u.Expect(stderr).To(ContainSubstring("give --at a time within that"))
}

func TestReplayFindsAnOperatorsHop(t *testing.T) {
	u, trace := newUser(t), corpus.Path(t, "traces", "olm-automatic-vacuous.jsonl")
	u.hopcheck(0, "replay --to 1.1.0,1.2.0 "+trace)
	u.Expect(u.result("replays/adhoc").Hops).To(HaveExactElements(
		And(HaveField("Operator", "auto"), HaveField("From", "1.0.0"), HaveField("Version", "1.1.0")),
		And(HaveField("From", "1.1.0"), HaveField("Version", "1.2.0")),
	))

	stdout, _ := u.hopcheck(2, "replay --to 1.0.0 "+trace)
	u.Expect(stdout).To(ContainSubstring("tests nothing"))

	stdout, _ = u.hopcheck(1, "replay --confirm 1s "+corpus.Path(t, "traces", "olm-crd-too-strict.jsonl"))
	u.Expect(stdout).To(ContainSubstring("cause: Widget/badcrd/w"))
}
