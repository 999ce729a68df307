package gate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/e2e/report"
)

// A result from further in the future than clockSlack is distrusted.
const clockSlack = time.Hour

// judgeAlone is the one place that lets a run through. It does so only for what the result itself shows.
func (j *judge) judgeAlone(run results.Run) (Status, string) {
	status, reason := Passed, ""
	if run.Verdict == report.Failed {
		links := j.waivedFailure(run)
		if len(links) == 0 {
			return Failed, run.Headline()
		}
		status, reason = Waived, run.Headline()+" ["+strings.Join(links, " ")+"]"
	}
	switch _, surely := j.ofCandidate(run); {
	case run.Verdict == report.Error:
		return Errored, run.Reason
	case j.age(run) < -clockSlack:
		return Stale, "it is dated in the future, at " + run.Started.Format(time.RFC3339) + "; check its machine's clock"
	case !surely && !run.Partial:
		return OtherRelease, "its failure is waived, but the run ended too early to show that it tested " + j.Candidate
	case run.Shortfall() != "":
		return CutShort, run.Shortfall()
	}
	return status, reason
}

// judgeRun also holds a run to the policy's rate and limits, by the other runs of its scenario.
func (j *judge) judgeRun(run results.Run, others []results.Run) (Status, string) {
	status, reason := j.judgeAlone(run)
	if status != Passed && status != Waived {
		return status, reason
	}
	reasons := []string{reason}
	if (j.Duration != nil || j.Disruption != nil) && len(passedBefore(upTo(run, others))) == 0 {
		reasons = append(reasons, "no earlier run to compare with")
	}
	return j.applyBreaches(j.breaches(run, run, others), run.Scenario, status, reasons)
}

// breach is how a scenario falls short of a rule of the policy.
type breach struct{ rule, finding string }

// breaches checks the pass rate up to the newest run, and the duration and disruption of the measured one, which passed.
func (j *judge) breaches(newest, measured results.Run, others []results.Run) []breach {
	all := []breach{
		{"pass-rate", j.passRate(upTo(newest, others))},
		{"duration-regression", j.Duration.exceeded(upTo(measured, others), durations)},
		{"disruption-regression", j.Disruption.exceeded(upTo(measured, others), disruptions)},
	}
	return slices.DeleteFunc(all, func(b breach) bool { return b.finding == "" })
}

// upTo gives the runs like this one that began no later, and then this one.
func upTo(run results.Run, others []results.Run) []results.Run {
	before := filterRuns(others, func(other results.Run) bool {
		return other.Dir != run.Dir && !other.Started.After(run.Started) && sameStartAndShape(run, other)
	})
	return append(before, run)
}

// applyBreaches turns a pass into a failure at the first breach that is not waived.
func (j *judge) applyBreaches(breaches []breach, scenario string, status Status, reasons []string) (Status, string) {
	for _, b := range breaches {
		link := j.waiver(scenario, b.rule, "")
		if link == "" {
			return Failed, b.rule + ": " + b.finding
		}
		status = Waived
		reasons = append(reasons, b.finding+" ["+link+"]")
	}
	return status, strings.Join(slices.DeleteFunc(reasons, func(reason string) bool { return reason == "" }), "; ")
}

// qualifications gives what a reader should know before relying on a run.
func qualifications(run results.Run) (notes []string) {
	if run.Resumed {
		notes = append(notes, "the run was stopped and resumed")
	}
	if len(run.Faults) > 0 {
		notes = append(notes, "it ran with faults: "+strings.Join(run.Faults, ", "))
	}
	for i, hop := range run.Hops {
		if hop.UnobservedSeconds > 0 {
			notes = append(notes, fmt.Sprintf("%.0f s of hop %d's %.0f s went unobserved", hop.UnobservedSeconds, i+1, hop.Seconds))
		}
	}
	for _, issue := range run.KnownIssues {
		if issue.State == report.IssueUsed {
			notes = append(notes, "it relies on the known issue "+issue.Link)
		}
	}
	return append(notes, run.Notes...)
}
