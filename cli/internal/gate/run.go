package gate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/junitname"
)

const (
	// A result from further in the future than clockSlack is distrusted.
	clockSlack = time.Hour
	// leastObserved is the share of a hop that must have been seen for its checks to mean anything.
	leastObserved = 0.1
)

// judgeAlone is the one place that lets a run through. It does so only for what the result itself shows.
func (j *judge) judgeAlone(run results.Run) (Status, string) {
	status, reason := Passed, ""
	if run.Verdict == report.Failed {
		links := j.waivedFailure(run)
		if len(links) == 0 {
			return Failed, headline(run)
		}
		status, reason = Waived, headline(run)+" ["+strings.Join(links, " ")+"]"
	}
	switch _, surely := j.ofCandidate(run); {
	case run.Verdict == report.Error:
		return Errored, run.Reason
	case j.age(run) < -clockSlack:
		return Stale, "it is dated in the future, at " + run.Started.Format(time.RFC3339) + "; check its machine's clock"
	case !surely && !run.Partial:
		return OtherRelease, "its failure is waived, but it ended before it was known to be for " + j.Candidate
	case shortfall(run) != "":
		return CutShort, shortfall(run)
	}
	return status, reason
}

// shortfall says what of its scenario a run has not done or not seen, or gives "".
func shortfall(run results.Run) string {
	const notMade = "hop %d of %d was not made, which no waiver excuses"
	if run.Partial {
		return "a filter or an interruption left checks out"
	}
	if len(run.Hops) == 0 {
		return "it has no hop"
	}
	for i, hop := range run.Hops {
		if !slices.Contains([]report.Ending{report.Reached, report.Proven, report.Stalled, report.TimedOut}, hop.Ending) {
			return fmt.Sprintf(notMade, i+1, len(run.Hops))
		}
		if hop.UnobservedSeconds > 0 && hop.UnobservedSeconds >= hop.Seconds*(1-leastObserved) {
			return fmt.Sprintf("next to nothing of hop %d was observed", i+1)
		}
	}
	refused := slices.ContainsFunc(run.Checks, func(check report.Check) bool {
		return check.Status == report.CheckFailed && strings.HasPrefix(check.Name, junitname.Acknowledged)
	})
	if refused {
		return fmt.Sprintf(notMade, len(run.Hops), len(run.Hops))
	}
	return ""
}

// judgeRun also holds a run to the policy's rate and limits, by the other runs of its scenario.
func (j *judge) judgeRun(run results.Run, others []results.Run) (Status, string) {
	status, reason := j.judgeAlone(run)
	if status != Passed && status != Waived {
		return status, reason
	}
	reasons := slices.DeleteFunc([]string{reason}, func(reason string) bool { return reason == "" })
	history := keep(others, func(other results.Run) bool {
		return other.Dir != run.Dir && !other.Started.After(run.Started) && alike(run, other)
	})
	history = append(history, run)
	for _, trend := range []struct{ rule, breach string }{
		{"pass-rate", j.passRate(history)},
		{"duration-regression", j.Duration.exceeded(history, durations)},
		{"disruption-regression", j.Disruption.exceeded(history, disruptions)},
	} {
		if trend.breach == "" {
			continue
		}
		link := j.waiver(run.Scenario, trend.rule, "")
		if link == "" {
			return Failed, trend.rule + ": " + trend.breach
		}
		status = Waived
		reasons = append(reasons, trend.breach+" ["+link+"]")
	}
	if (j.Duration != nil || j.Disruption != nil) && len(passedBefore(history)) == 0 {
		reasons = append(reasons, "no earlier run to compare with")
	}
	return status, strings.Join(reasons, "; ")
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

func headline(run results.Run) string {
	if len(run.Causes) == 0 {
		return run.Reason
	}
	return run.Causes[0].Headline()
}
