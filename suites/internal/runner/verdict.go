package runner

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// Outcome is how a run ended.
type Outcome struct {
	Result report.Result
	// BadInput is true if the run could not go on because the scenario does not fit the cluster.
	BadInput bool
}

// HasFailedCheck reports whether any check has failed so far, after which the run cannot pass.
func (r *Run) HasFailedCheck() bool { return r.firstFailedCheck() != nil }

func (r *Run) firstFailedCheck() *report.Check {
	i := slices.IndexFunc(r.result.Checks, func(check report.Check) bool { return check.Status == report.CheckFailed })
	if i < 0 {
		return nil
	}
	return &r.result.Checks[i]
}

// checksMissing reports whether any check has neither been made nor skipped for a reason.
func (r *Run) checksMissing() bool {
	return slices.ContainsFunc(r.result.Checks, func(check report.Check) bool { return check.Message == notRun })
}

// finished gives the result of a run that has stopped.
func (r *Run) finished() report.Result {
	result := r.result
	result.Checks = slices.Clone(result.Checks)
	result.Notes = slices.Concat(result.Notes, r.goalNotes(), r.leftChanged())
	result.Seconds = r.secondsSince(result.Started)
	if r.ending == nil {
		r.judgeCompleted(&result)
	} else {
		r.judgeEnded(&result)
	}
	result.Reason = redact.Text(result.Reason)
	last := report.Check{Name: r.checkName(r.steps[0], FinishedName), Status: report.CheckPassed}
	// A failed run must have a failed check, so this one fails if no other has.
	if result.Verdict != report.Passed && (!r.ranToItsEnd() || !r.HasFailedCheck()) {
		last.Status = report.CheckFailed
		last.Message = withFirstCause(result.Causes, result.Reason)
	}
	result.Checks = append(result.Checks, last)
	return result
}

// ranToItsEnd reports whether every hop has converged, and nothing cut the run short afterwards.
func (r *Run) ranToItsEnd() bool {
	return r.ending == nil && !slices.ContainsFunc(r.result.Hops, func(hop report.Hop) bool { return hop.Ending != report.Reached })
}

// judgeCompleted gives the verdict of a run that no error has ended.
func (r *Run) judgeCompleted(result *report.Result) {
	result.Partial = result.Partial || r.checksMissing()
	notSetUp := slices.ContainsFunc(result.Checks, func(check report.Check) bool { return strings.HasPrefix(check.Message, notSetUp) })
	switch failed := r.firstFailedCheck(); {
	case len(result.Causes) > 0:
		result.Verdict, result.Reason = report.Failed, "every hop converged, but a check failed"
		if r.checksMissing() {
			result.Reason = "a check failed, and some others did not run"
		}
		// A waiver of the causes must not hide a test that never ran.
		result.Partial = result.Partial || notSetUp
	case failed != nil:
		result.Verdict = report.Error
		result.Reason = fmt.Sprintf("%s: %s", failed.Name, failed.Message)
	default:
		result.Verdict = report.Passed
	}
}

// judgeEnded gives the verdict of a run that an error has ended.
func (r *Run) judgeEnded(result *report.Result) {
	for i, check := range result.Checks {
		if check.Message == notRun {
			result.Checks[i].Message = notReached
		}
	}
	earlier := result.Causes
	result.Verdict, result.Reason = report.Error, r.ending.Error()
	explained := false
	if failure, diagnosed := errors.AsType[*Failure](r.ending); diagnosed {
		result.Causes = append(append([]diagnose.Cause{}, failure.Causes...), earlier...)
		explained = len(failure.Causes) > 0 && !failure.NoAnswer
		if !failure.NoAnswer {
			result.Verdict = report.Failed
		}
	}
	if len(earlier) > 0 {
		// Whatever ended the run, that much is known. If no cause stands for the ending, a waiver of the rest must not hide it.
		result.Verdict = report.Failed
		result.Partial = result.Partial || !explained
	}
}

// unfinished gives the result that stands if the run is killed now.
func (r *Run) unfinished(reason string) report.Result {
	result := r.result
	result.Verdict, result.Reason = report.Error, reason
	result.Seconds = r.secondsSince(result.Started)
	result.Notes = slices.Concat(result.Notes, r.goalNotes(), r.leftChanged())
	last := report.Check{Name: r.checkName(r.steps[0], FinishedName), Status: report.CheckFailed, Message: reason}
	result.Checks = append(slices.Clone(result.Checks), last)
	return result
}

// goalNotes gives what the goals noted in the last wait. What an earlier one noted may have been put right since.
func (r *Run) goalNotes() (notes []string) {
	for _, note := range r.current.record.Goals.Notes() {
		notes = append(notes, redact.Text(note))
	}
	return notes
}
