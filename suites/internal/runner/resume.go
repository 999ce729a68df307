package runner

import (
	"slices"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

// CheckResumable says why the run in dir cannot go on with a scenario.
func CheckResumable(dir string, s *scenario.Scenario) error {
	_, _, err := readResumable(dir, s)
	return err
}

func readResumable(dir string, s *scenario.Scenario) (checkpoint, timeline.Journal, error) {
	saved, journal, err := readCheckpoint(dir)
	sameLength := len(saved.Steps) == len(s.Path)+1 && len(saved.Result.Hops) == len(s.Path)
	switch {
	case err != nil:
	case saved.Result.Replayed:
		err = usage.Errorf("%s holds a replay, which cannot be resumed; give --artifacts the folder of the run itself", dir)
	case saved.Ended:
		err = usage.Errorf("the run of %s has %s, so there is nothing to resume; leave out --resume", s.Name, saved.Result.Verdict)
	case saved.Path != pathDigest(s) || !sameLength || slices.Contains(saved.Steps, nil):
		err = usage.Errorf("the run of %s had another path; resume it with the same scenario and flags", s.Name)
	}
	return saved, journal, err
}

// restore takes over the steps that were judged, and all that is known of the one that was not.
func (r *Run) restore(saved checkpoint) {
	steps := r.state.Steps
	r.state = saved.state
	r.state.Steps = steps
	r.result.Resumed = true
	r.result.Started = saved.Result.Started
	r.result.Provider = saved.Result.Provider
	r.result.Partial = saved.Settled.Partial
	r.result.Notes = saved.Settled.Notes
	r.result.Causes = append(r.result.Causes, saved.Settled.Causes...)
	for i, issue := range r.result.KnownIssues {
		issue.State = report.IssueUsed
		if slices.Contains(saved.Settled.KnownIssues, issue) {
			r.result.KnownIssues[i] = issue
		}
	}
	for _, issue := range saved.Settled.KnownIssues {
		if issue.BuiltIn {
			r.result.KnownIssues = append(r.result.KnownIssues, issue)
		}
	}
	records := append([]report.Hop{saved.Result.Start}, saved.Result.Hops...)
	for i, s := range r.steps {
		s.stepState = *saved.Steps[i]
		s.setTarget(s.Target)
		if s.Asked || s.Done {
			*s.record = records[i]
			r.current = s
		}
		if s.Done {
			s.converged = true
			// This stands for a check that the earlier run did not have, such as a new test.
			for _, c := range r.Cases(i) {
				r.setCheck(s, c.Name, report.CheckSkipped, "the step was judged before the run was resumed")
			}
		}
	}
	for _, check := range saved.Settled.Checks {
		if check.Message != notRun {
			*r.findCheck(check.Name) = check
		}
	}
}

// markEarlierStepsDone makes the result so far the one that a resumed run begins with.
func (r *Run) markEarlierStepsDone(s *step) {
	for _, earlier := range r.steps[:s.number] {
		earlier.Done, earlier.Marks, earlier.Inventory = true, nil, nil
	}
	r.state.Settled = report.Result{
		Checks:      slices.Clone(r.result.Checks),
		Notes:       slices.Clone(r.result.Notes),
		KnownIssues: slices.Clone(r.result.KnownIssues),
		Causes:      slices.Clone(r.result.Causes),
		Partial:     r.result.Partial,
	}
}
