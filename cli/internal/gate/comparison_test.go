package gate

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
)

func to(build string) change {
	return func(r *report.Result) {
		r.Hops[0].Requested = build
		r.Hops[0].Image = ""
		if r.Hops[0].Version != "" {
			r.Hops[0].Version = build
		}
	}
}

// runsOf reads a text such as "4.17.4: 20+; 4.17.5: 9+ 1x", in which the runs are an hour apart and the last is now.
// "+" passes, "x" fails, "d" fails for what is waived, "?" is an error, "p" left checks out and "s" passes in simulation.
func runsOf(t *testing.T, text string) (runs []results.Run) {
	t.Helper()
	kinds := map[rune][]change{'x': {crash("etcd")}, 'd': {crash("dns")}, '?': {errored}, 'p': {partial}, 's': {simulated}}
	for part := range strings.SplitSeq(text, "; ") {
		build, groups, _ := strings.Cut(part, ": ")
		changes := []change{to(build)}
		if strings.HasPrefix(build, "4.16.") {
			changes = append(changes, from("4.15", "4.15.9"))
		}
		for group := range strings.FieldsSeq(groups) {
			var count int
			var kind rune
			_, err := fmt.Sscanf(group, "%d%c", &count, &kind)
			NewWithT(t).Expect(err).NotTo(HaveOccurred())
			for range count {
				result := resultOf("a", 0, append(kinds[kind], changes...)...)
				runs = append(runs, results.Run{Result: result, Dir: fmt.Sprint(len(runs))})
			}
		}
	}
	for i := range runs {
		runs[i].Started = sample.Now().Add(time.Duration(i-len(runs)) * time.Hour)
	}
	return runs
}

func loadPolicy(t *testing.T, text string) (*Policy, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "policy.yaml")
	NewWithT(t).Expect(os.WriteFile(path, []byte("apiVersion: hopcheck/v1\n"+text), 0o600)).To(Succeed())
	return LoadPolicy(path)
}

func decideOn(t *testing.T, policyText string, in Input) Decision {
	t.Helper()
	policy, err := loadPolicy(t, policyText)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return Decide(policy, "", in, sample.Now())
}

func TestFishersExactTest(t *testing.T) {
	// The first two are the lady who tastes tea, and the third is the example of dieting students that textbooks give.
	for want, table := range map[string][2]tally{
		"1/70":     {{0, 4}, {4, 0}},
		"17/70":    {{1, 3}, {3, 1}},
		"41/29716": {{1, 9}, {11, 3}},
		"1/1":      {{10, 0}, {5, 5}},
		"1/2":      {{49, 1}, {50, 0}},
	} {
		NewWithT(t).Expect(fisherExact(table[0], table[1]).String()).To(Equal(want))
	}
}

func TestComparisons(t *testing.T) {
	const (
		exact = "candidate: 4.17.5\ncomparison: {}\n"
		minor = "candidate: 4.17\ncomparison: {baseline: 4.16}\n"
		drop  = "4.17.4: 50+; 4.17.5: 5x 45+"
	)
	with := func(setting string) string { return strings.Replace(exact, "{}", "{"+setting+"}", 1) }
	for name, test := range map[string]struct {
		runs, policy string
		status       Status
		reason       string
	}{
		"one flake in fifty, and the newest": {"4.17.4: 50+; 4.17.5: 49+ 1x", exact, Passed, "49 of 50 runs passed, against 50 of 50"},
		"a drop, though the newest passed":   {drop, exact, Failed, "a drop, at 95% confidence (p = 0.028)"},
		"a drop that chance explains": {
			"4.17.4: 50+; 4.17.5: 46+ 4x", exact, Passed, "not significant at 95% confidence (p = 0.059)",
		},
		"more confidence":           {drop, with("confidence: 99"), Passed, "not significant at 99%"},
		"on the very tolerance":     {drop, with("tolerance: 10"), Passed, "within the tolerance of 10 points"},
		"just beyond the tolerance": {drop, with("tolerance: 9"), Failed, "pass-rate-regression"},
		"too few failures":          {drop, with("minFailures: 6"), Passed, "at least 6 failures"},
		"just enough failures":      {drop, with("minFailures: 5"), Failed, "a drop"},
		"as flaky as ever":          {"4.17.4: 10x 10+; 4.17.5: 10+ 10x", exact, Passed, "no drop"},
		"as broken as ever":         {"4.17.4: 10x; 4.17.5: 10x", exact, Failed, "no run of the candidate passed"},

		"too few runs":               {"4.17.4: 50+; 4.17.5: 9+", exact, TooFewRuns, "the candidate has 9"},
		"too few, as the policy has": {"4.17.4: 3+; 4.17.5: 3+", with("minRuns: 3"), Passed, "3 of 3"},
		"too small a baseline":       {"4.17.4: 9+; 4.17.5: 50+", exact, TooFewRuns, "the baseline has 9"},
		"runs that give no answer":   {"4.17.4: 50+; 4.17.5: 5? 5p 5s 9+", exact, TooFewRuns, "the candidate has 9"},
		"runs that are too old":      {"4.17.4: 50+; 4.17.5: 50+", exact + "maxAge: 5h", TooFewRuns, "the baseline has 50"},
		"an error at the end":        {"4.17.4: 50+; 4.17.5: 50+ 1?", exact, Errored, ""},
		"only the baseline":          {"4.17.4: 50+", "comparison: {baseline: 4.17.4}", TooFewRuns, "the candidate has 0"},
		"a later build is no base":   {"4.17.6: 50+; 4.17.5: 50+", exact, TooFewRuns, "the baseline has 0"},

		"a named baseline": {
			"4.17.3: 50+; 4.17.4: 50x; 4.17.5: 5x 45+", with("baseline: 4.17.3"), Failed, "against 50 of 50 in 4.17.3",
		},
		"no candidate":        {"4.17.3: 50+; 4.17.4: 50+; 4.17.5: 5x 45+", "comparison: {baseline: 4.17.3}", Failed, "45 of 50"},
		"before the baseline": {"4.17.3: 50+; " + drop, "candidate: 4.17\ncomparison: {baseline: 4.17.4}", Failed, "45 of 50"},
		"nothing named":       {drop, "comparison: {}", Failed, "45 of 50 runs passed, against 50 of 50"},
		"the minor before": {
			"4.16.9: 50+; 4.17.4: 25+ 1x; 4.17.5: 24+", minor, Passed, "49 of 50 runs passed, against 50 of 50 in 4.16",
		},
		"broken newest builds": {
			"4.16.9: 50+; 4.17.3: 90+; 4.17.4: 2x; 4.17.5: 1x", minor, Failed, "the newest builds failed all their 3 runs",
		},
		"a waived bug": {"4.17.4: 50+; 4.17.5: 20d 30+", exact + waiver, Passed, "50 of 50"},
		"a waived drop": {
			drop, exact + strings.Replace(waiver, "object: Pod/a/dns*", "rule: pass-rate-regression", 1), Waived, "b.test",
		},
		"a pass rate on top": {"4.17.4: 50+; 4.17.5: 49+ 1x", exact + "passRate: {runs: 2, percent: 100}", Failed, "1 of the last 2"},
	} {
		t.Run(name, func(t *testing.T) {
			g, decision := NewWithT(t), decideOn(t, test.policy, Input{Runs: runsOf(t, test.runs)})
			g.Expect(decision.Rows).To(ConsistOf(And(HaveField("Status", test.status), HaveField("Reason", ContainSubstring(test.reason)))))
			g.Expect(decision.Verdict == report.Passed).To(Equal(test.status == Passed || test.status == Waived))
		})
	}
}

func TestADropNamesItsCauseAndAFlakeNoBuild(t *testing.T) {
	const policy = "candidate: 4.17.5\ncomparison: {}"
	g := NewWithT(t)
	drop := decideOn(t, policy, Input{Runs: runsOf(t, "4.17.4: 20+; 4.17.5: 10x 10+")})
	g.Expect(drop.Rows[0].Origin()).To(Equal("first bad build 4.17.5, last good 4.17.4"))
	g.Expect(drop.Failures).To(ConsistOf(And(HaveField("Object", "Pod/a/etcd"), HaveField("Blocking", true))))

	flake := decideOn(t, policy, Input{Runs: runsOf(t, "4.17.4: 20+; 4.17.5: 19+ 1x")})
	g.Expect(flake.Rows[0].Origin()).To(BeEmpty())
	g.Expect(flake.Failures).To(ConsistOf(HaveField("Blocking", false)))
}

func TestAComparisonOutOfRangeIsRefused(t *testing.T) {
	for _, setting := range []string{
		"baseline: old", "confidence: 100", "confidence: 0.95", "tolerance: -1", "minFailures: 0", "minRuns: 2",
	} {
		_, err := loadPolicy(t, "comparison: {"+setting+"}")
		key, _, _ := strings.Cut(setting, ":")
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(key)), setting)
	}
}
