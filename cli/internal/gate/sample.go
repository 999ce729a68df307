package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/report"
)

// brokenBuildRuns is how many failures, with no pass, show that the newest builds are broken.
const brokenBuildRuns = 3

// inBaseline reports whether the policy puts a run in the baseline. If both the candidate and the baseline cover it,
// it goes to the one that names a single build.
func (j *judge) inBaseline(run results.Run) bool {
	baseline, err := release.ParseRelease(j.Comparison.Baseline)
	if err != nil {
		return !j.mayBeOfCandidate(run)
	}
	build := run.Build()
	inMinor := isWholeMinor(baseline) && !build.Version.IsZero() && baseline.Version.Covers(build.Version)
	if !inMinor && !results.SameBuild(baseline, build) {
		return false
	}
	return j.Candidate == "" || !j.mayBeOfCandidate(run) || (isWholeMinor(j.candidate) && !isWholeMinor(baseline))
}

func isWholeMinor(named release.Release) bool { return named.Image == "" && !named.Version.Exact() }

// representatives gives the newest run of each path, which stands for all that a comparison takes together.
// It also gives the runs that no comparison takes.
func (j *judge) representatives(runs []results.Run, selector Selector) (newest, rest []results.Run) {
	var ofBaseline []results.Run
	for _, run := range slices.Backward(runs) {
		switch {
		case !j.mayBeOfCandidate(run) || !j.hasRightEvidence(selector)(run):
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

// judgeSample fills in the row of a path's newest run. It takes the scenario's runs that have the right evidence.
func (j *judge) judgeSample(row *Row, others []results.Run) {
	newest := *row.run
	row.Status, row.Reason = j.judgeAlone(newest)
	if !slices.Contains([]Status{Passed, Waived, Failed}, row.Status) {
		return
	}
	answers := filterRuns(others, j.givesAnswer)
	baseline := j.baseline(newest, answers)
	sample := j.sample(newest, answers, baseline)
	row.Status, row.Reason = j.compare(newest, sample, baseline, others)
	failures := filterRuns(sample, func(run results.Run) bool { return !j.accepts(run) })
	if len(failures) == 0 {
		return
	}
	last := failures[len(failures)-1]
	row.Reason += "; the last failure: " + last.Headline()
	if row.Status != Passed {
		row.failure = &last
	}
}

func (j *judge) compare(newest results.Run, sample, baseline, others []results.Run) (Status, string) {
	c, own, earlier := j.Comparison, j.tally(sample), j.tally(baseline)
	baselineName := cmp.Or(c.Baseline, "the baseline")
	if min(own.runs(), earlier.runs()) < c.minRuns() {
		return TooFewRuns, fmt.Sprintf("the candidate has %d and %s has %d, and each needs %d",
			own.runs(), baselineName, earlier.runs(), c.minRuns())
	}
	accepted := filterRuns(sample, j.accepts)
	if len(accepted) == 0 {
		return Failed, "no run of the candidate passed"
	}
	// Sippy has no such rule. Without it, weeks of passes would outweigh a build that fails every time.
	if failures := j.afterLastGoodBuild(sample, accepted); failures >= max(brokenBuildRuns, c.minFailures()) {
		return Failed, fmt.Sprintf("the newest builds failed all their %d runs", failures)
	}
	dropped, why := c.dropped(own, earlier)
	finding := fmt.Sprintf("%s runs passed, against %s in %s: %s", own, earlier, baselineName, why)
	measured := accepted[len(accepted)-1]
	status, reason := j.judgeAlone(measured)
	breaches := j.breaches(newest, measured, others)
	reasons := []string{reason}
	if dropped {
		breaches = slices.Insert(breaches, 0, breach{"pass-rate-regression", finding})
	} else {
		reasons = append(reasons, finding)
	}
	return j.applyBreaches(breaches, newest.Scenario, status, reasons)
}

// afterLastGoodBuild counts the runs whose build is newer than any that passed.
func (j *judge) afterLastGoodBuild(sample, accepted []results.Run) int {
	lastGood := accepted[0]
	for _, run := range accepted {
		if j.history.Older(lastGood, run) {
			lastGood = run
		}
	}
	return len(filterRuns(sample, func(run results.Run) bool { return j.history.Older(lastGood, run) }))
}

// givesAnswer is false for an error, and for a pass that the gate would not take.
func (j *judge) givesAnswer(run results.Run) bool {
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

// baseline gives the runs that a path is compared with: its own, or else those of the same kind of upgrade to another minor.
func (j *judge) baseline(newest results.Run, answers []results.Run) []results.Run {
	all := filterRuns(answers, func(run results.Run) bool {
		if j.Comparison.Baseline != "" {
			return j.inBaseline(run)
		}
		return j.history.Older(run, newest) && (j.Candidate == "" || j.inBaseline(run))
	})
	if own := filterRuns(all, func(run results.Run) bool { return j.history.Together(run, newest) }); len(own) > 0 {
		return own
	}
	return filterRuns(all, func(run results.Run) bool {
		return upgradeKind(run) == upgradeKind(newest) && run.Build().Version.Minor() != newest.Build().Version.Minor()
	})
}

// sample gives the candidate's runs on a path. Without a candidate they are those of the newest run's build.
// Builds from before the baseline are left out, since their passes would hide a drop.
func (j *judge) sample(newest results.Run, answers, baseline []results.Run) []results.Run {
	return filterRuns(answers, func(run results.Run) bool {
		switch {
		case !j.history.Together(run, newest) || !j.mayBeOfCandidate(run) || j.inBaseline(run):
			return false
		case j.MaxAge > 0 && j.age(run) > j.MaxAge:
			return false
		case !j.history.Older(run, newest):
			return true
		}
		return j.Candidate != "" && (!isWholeMinor(j.candidate) || len(baseline) == 0 || !j.history.Older(run, baseline[0]))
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
