package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/exception"
)

// scenarioRows judges the runs of a scenario that a selector may mean. A run leaves the table only
// if it is for another release, has been made again, or is a pass with a newer run on its path.
func (j *judge) scenarioRows(name string, selector Selector, required bool) (rows []Row) {
	selected := func(run results.Run) bool { return run.Scenario == name && mayBeginAt(run, selector.From) }
	runs, known := filterRuns(j.runs, selected), filterRuns(j.known, selected)
	relevant := filterRuns(runs, j.mayBeOfCandidate)
	if len(relevant) == 0 && len(runs) > 0 {
		relevant = runs[len(runs)-1:]
	}
	counting := filterRuns(relevant, j.hasRightEvidence(selector))
	var shown []results.Run
	alone := slices.Clone(relevant)
	slices.Reverse(alone)
	if j.Comparison != nil {
		shown, alone = j.representatives(relevant, selector)
	}
	shown = append(shown, filterRuns(alone, func(run results.Run) bool { return j.getsRow(run, relevant, counting) })...)
	for _, run := range shown {
		informs := selector.From == "" && slices.ContainsFunc(j.Informing, func(s Selector) bool {
			return s.From != "" && exception.Matches(s.Scenario, name) && beginsAt(run, s.From)
		})
		rows = append(rows, j.rowOf(run, selector, required && !informs, known))
	}
	return j.withLostShard(name, required, rows)
}

// eachRun is for a gate with no policy, where no run makes up for another.
func (j *judge) eachRun(name string) (rows []Row) {
	for _, run := range j.runs {
		if run.Scenario == name {
			rows = append(rows, j.rowOf(run, Selector{}, true, []results.Run{run}))
		}
	}
	return j.withLostShard(name, true, rows)
}

// withLostShard keeps an earlier pass from filling in for a result that is lost.
func (j *judge) withLostShard(name string, required bool, rows []Row) []Row {
	if !j.lost[name] {
		return rows
	}
	const reason = "the newest batch of runs includes this scenario, but has no result for it; check whether a shard was lost"
	rows = slices.DeleteFunc(rows, func(row Row) bool { return row.Status == Passed })
	return append(rows, Row{Scenario: name, Required: required, Status: Missing, Reason: reason})
}

// getsRow reports whether a run gets a row. Counting are those of the runs that have the right evidence.
func (j *judge) getsRow(run results.Run, runs, counting []results.Run) bool {
	if slices.ContainsFunc(counting, func(later results.Run) bool { return j.supersedes(later, run) }) {
		return false
	}
	if status, _ := j.judgeAlone(run); status != Passed && status != Waived {
		return true
	}
	onPath := func(other results.Run) bool { return askedPath(other) == askedPath(run) }
	rivals := filterRuns(counting, onPath)
	if len(rivals) == 0 {
		rivals = filterRuns(runs, onPath)
	}
	// A pass from the future is shown, and does not take the place of the run before it.
	return !slices.ContainsFunc(rivals, func(rival results.Run) bool { return j.startedAfter(rival, run) }) &&
		slices.ContainsFunc(rivals, func(rival results.Run) bool { return rival.Dir == run.Dir })
}

// startedAfter reports whether one run is known to have begun after another. A clock that is ahead proves nothing.
func (j *judge) startedAfter(later, earlier results.Run) bool {
	return later.Started.Sub(earlier.Started) >= time.Second && !later.Started.After(j.now)
}

// supersedes reports whether a later run has made an earlier one's upgrade again, from the very same version.
func (j *judge) supersedes(later, earlier results.Run) bool {
	start := earlier.Start
	if start.Requested+start.Version == "" {
		// It never learnt where it began.
		later.Start = start
	}
	sameStart := start.Version == "" || start.Version == later.Start.Version
	return sameStart && askedPath(later) == askedPath(earlier) && j.startedAfter(later, earlier)
}

func (j *judge) evidence(selector Selector) []report.Evidence {
	for _, accepted := range [][]report.Evidence{selector.Evidence, j.Evidence} {
		if len(accepted) > 0 {
			return accepted
		}
	}
	return []report.Evidence{report.OpenShift, report.Kubernetes}
}

// hasRightEvidence gives a test for the runs whose evidence a selector accepts, or that ended before they had any.
func (j *judge) hasRightEvidence(selector Selector) func(results.Run) bool {
	return func(run results.Run) bool {
		return slices.Contains(j.evidence(selector), run.Evidence) || (run.Evidence == "" && run.Verdict != report.Passed)
	}
}

// rowOf judges one run, beside the others of its scenario.
func (j *judge) rowOf(run results.Run, selector Selector, required bool, others []results.Run) Row {
	row := Row{Scenario: run.Scenario, Path: pathOf(run), Required: required, Dir: run.Dir, Notes: qualifications(run), run: &run}
	// A failure of another release says nothing about the candidate.
	if run.Verdict == report.Failed && j.mayBeOfCandidate(run) {
		row.failure = &run
	}
	switch {
	case !j.mayBeOfCandidate(run):
		row.Status, row.Reason = OtherRelease, "its newest result is not for "+j.Candidate
	case !j.hasRightEvidence(selector)(run):
		row.Status = WrongEvidence
		row.Reason = fmt.Sprintf("its evidence is %s, and the gate needs %s; its verdict was %s",
			cmp.Or(run.Evidence, "missing"), anyOf(j.evidence(selector)), run.Verdict)
	case j.MaxAge > 0 && j.age(run) > j.MaxAge:
		row.Status = Stale
		row.Reason = fmt.Sprintf("its newest result is from %s; its verdict was %s", run.Started.Format(time.RFC3339), run.Verdict)
	case j.Comparison != nil:
		j.judgeSample(&row, filterRuns(others, j.hasRightEvidence(selector)))
	default:
		row.Status, row.Reason = j.judgeRun(run, filterRuns(others, j.hasRightEvidence(selector)))
	}
	return row
}

func (j *judge) age(run results.Run) time.Duration { return j.now.Sub(endOf(run)) }

func filterRuns(runs []results.Run, wanted func(results.Run) bool) (kept []results.Run) {
	for _, run := range runs {
		if wanted(run) {
			kept = append(kept, run)
		}
	}
	return kept
}

func anyOf(accepted []report.Evidence) string {
	var names []string
	for _, evidence := range accepted {
		names = append(names, string(evidence))
	}
	return strings.Join(names, " or ")
}
