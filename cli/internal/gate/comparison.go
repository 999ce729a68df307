package gate

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/report"
)

// Comparison judges a scenario by all its runs for the candidate, against a baseline, and not by its newest run alone.
// It follows the component readiness of openshift/sippy.
type Comparison struct {
	// Baseline is a version, a minor or an image. Without one it is every build that is older than the candidate.
	Baseline string `json:"baseline"`
	// Confidence is in percent. Tolerance is the drop that never blocks, in percentage points: Sippy's pity factor.
	Confidence  *int `json:"confidence"`
	Tolerance   *int `json:"tolerance"`
	MinFailures *int `json:"minFailures"`
	// MinRuns is for the candidate and for the baseline.
	MinRuns *int `json:"minRuns"`
}

// The first three defaults are those of Sippy's main views.
func (c *Comparison) confidence() int  { return ptr.Deref(c.Confidence, 95) }
func (c *Comparison) tolerance() int   { return ptr.Deref(c.Tolerance, 5) }
func (c *Comparison) minFailures() int { return ptr.Deref(c.MinFailures, 3) }
func (c *Comparison) minRuns() int     { return ptr.Deref(c.MinRuns, 10) }

func (c *Comparison) check(reject func(path, message string)) {
	if _, err := release.ParseRelease(c.Baseline); err != nil && c.Baseline != "" {
		reject("comparison.baseline", err.Error())
	}
	if c.confidence() < 50 || c.confidence() > 99 {
		reject("comparison.confidence", "out of range; write a percentage from 50 to 99, like 95")
	}
	if c.tolerance() < 0 || c.tolerance() > 99 {
		reject("comparison.tolerance", "out of range; write percentage points from 0 to 99, like 5")
	}
	if c.minFailures() < 1 {
		reject("comparison.minFailures", "out of range; write 1 or more")
	}
	if c.minRuns() < c.minFailures() {
		reject("comparison", fmt.Sprintf("%d runs cannot hold %d failures; raise minRuns, or lower minFailures", c.minRuns(), c.minFailures()))
	}
}

// dropped reports whether the sample has enough failures, is worse by more than the tolerance, and significantly so.
func (c *Comparison) dropped(sample, baseline tally) (bool, string) {
	drop := 100 * (baseline.passed*sample.runs() - sample.passed*baseline.runs())
	switch {
	case drop <= 0:
		return false, "no drop"
	case sample.failed < c.minFailures():
		return false, fmt.Sprintf("a drop takes at least %d failures", c.minFailures())
	case drop <= c.tolerance()*sample.runs()*baseline.runs():
		return false, fmt.Sprintf("within the tolerance of %d points", c.tolerance())
	}
	chance := fisherExact(sample, baseline)
	p, _ := chance.Float64() // it is only shown
	if chance.Cmp(big.NewRat(int64(100-c.confidence()), 100)) < 0 {
		return true, fmt.Sprintf("a drop, at %d%% confidence (p = %.2g)", c.confidence(), p)
	}
	return false, fmt.Sprintf("not significant at %d%% confidence (p = %.2g)", c.confidence(), p)
}

// inBaseline gives a run that both the candidate and the baseline cover to the one that names a single build.
func (j *judge) inBaseline(run results.Run) bool {
	baseline, err := release.ParseRelease(j.Comparison.Baseline)
	if err != nil {
		return !j.mayBeOfCandidate(run)
	}
	build := run.Build()
	wholeMinor := func(named release.Release) bool { return named.Image == "" && !named.Version.Exact() }
	if !results.SameBuild(baseline, build) && (!wholeMinor(baseline) || build.Version.IsZero() || !baseline.Version.Covers(build.Version)) {
		return false
	}
	return j.Candidate == "" || !j.mayBeOfCandidate(run) || (wholeMinor(j.candidate) && !wholeMinor(baseline))
}

// samples leaves one run of each path, the newest, to stand for those that a comparison takes together. It also gives the other runs.
func (j *judge) samples(runs []results.Run, selector Selector) (newest, rest []results.Run) {
	var ofBaseline []results.Run
	for _, run := range slices.Backward(runs) {
		switch {
		case !j.mayBeOfCandidate(run) || !j.counts(selector)(run):
			rest = append(rest, run)
		case j.inBaseline(run):
			ofBaseline = append(ofBaseline, run)
		case !slices.ContainsFunc(newest, func(later results.Run) bool { return j.history.Together(later, run) }):
			newest = append(newest, run)
		}
	}
	if len(newest) == 0 && len(ofBaseline) > 0 {
		// Its row will say that the sample is empty.
		newest = ofBaseline[:1]
	}
	return newest, rest
}

// judgeSample takes the newest run of a path, and the scenario's runs that have the right evidence.
func (j *judge) judgeSample(newest results.Run, others []results.Run) (Status, string) {
	if status, reason := j.judgeAlone(newest); status != Passed && status != Waived && status != Failed {
		return status, reason
	}
	answers := keep(others, j.answers)
	sample := keep(answers, func(run results.Run) bool {
		fresh := j.MaxAge == 0 || j.age(run) <= j.MaxAge
		return fresh && j.history.Together(run, newest) && j.mayBeOfCandidate(run) && !j.inBaseline(run)
	})
	own, baseline := j.tally(sample), j.tally(j.baseline(newest, answers))
	failures := keep(sample, func(run results.Run) bool { return !j.accepts(run) })
	latest := ""
	if len(failures) > 0 {
		latest = "; the last failure: " + failures[len(failures)-1].Headline()
	}
	c := j.Comparison
	if min(own.runs(), baseline.runs()) < c.minRuns() {
		return TooFewRuns, fmt.Sprintf("the candidate has %d and %s has %d, and each needs %d%s",
			own.runs(), cmp.Or(c.Baseline, "the baseline"), baseline.runs(), c.minRuns(), latest)
	}
	// Sippy has no such rule. Without it, weeks of passes would outweigh a build that fails every time.
	if !slices.ContainsFunc(sample[len(sample)-c.minFailures():], j.accepts) {
		return Failed, fmt.Sprintf("none of the last %d runs passed%s", c.minFailures(), latest)
	}
	dropped, why := c.dropped(own, baseline)
	finding := fmt.Sprintf("%s runs passed, against %s in %s: %s%s", own, baseline, cmp.Or(c.Baseline, "the baseline"), why, latest)
	accepted := keep(sample, j.accepts)
	measured := accepted[len(accepted)-1]
	status, reason := j.judgeAlone(measured)
	breaches := j.breaches(newest, measured, others)
	reasons := []string{reason}
	if dropped {
		breaches = slices.Insert(breaches, 0, breach{"pass-rate-regression", finding})
	} else {
		reasons = append(reasons, finding)
	}
	return j.holdTo(breaches, newest.Scenario, status, reasons)
}

// answers is false for an error, and for a pass that the gate would not take.
func (j *judge) answers(run results.Run) bool {
	return run.Verdict == report.Failed || (run.Verdict == report.Passed && run.Shortfall() == "" && j.age(run) >= -clockSlack)
}

// accepts reports whether a run of the candidate would pass the gate by itself.
func (j *judge) accepts(run results.Run) bool {
	status, _ := j.judgeAlone(run)
	return status == Passed || status == Waived
}

// tally counts a waived failure as a pass, in the baseline too, so that a known bug neither blocks nor lowers the bar.
func (j *judge) tally(answers []results.Run) (t tally) {
	for _, run := range answers {
		if j.countsAsPass(run) {
			t.passed++
		} else {
			t.failed++
		}
	}
	return t
}

// baseline gives the runs that a path is compared with: its own, or else those that made the same kind of upgrade to another minor.
func (j *judge) baseline(newest results.Run, answers []results.Run) []results.Run {
	all := keep(answers, func(run results.Run) bool {
		return j.inBaseline(run) && (j.Comparison.Baseline != "" || j.history.Older(run, newest))
	})
	if own := keep(all, func(run results.Run) bool { return j.history.Together(run, newest) }); len(own) > 0 {
		return own
	}
	return keep(all, func(run results.Run) bool {
		return upgradeKind(run) == upgradeKind(newest) && run.Build().Version.Minor() != newest.Build().Version.Minor()
	})
}

// upgradeKind is a run's shape, and whether each hop leaves its minor, as Sippy compares only jobs of the same variants.
func upgradeKind(run results.Run) string {
	words := []string{run.Topology, run.Platform}
	from := results.Target(run.Start).Version
	for _, hop := range run.Hops {
		if hop.Operator != "" || len(hop.Unpaused) > 0 {
			words = append(words, hop.Operator)
			continue
		}
		to := results.Target(hop).Version
		words = append(words, fmt.Sprint(to.Minor() != from.Minor()))
		from = to
	}
	return strings.Join(words, "/")
}
