package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/e2e/report"
)

// Cause is the failures that have one first cause, in all the scenarios.
type Cause struct {
	results.Cause
	// Summary is that of the newest failure.
	Summary string `json:"summary"`
	// State is Fixed if each of its rows has passed since, and NoAnswer if one has since only failed for other causes.
	State     State    `json:"state"`
	Scenarios []string `json:"scenarios"`
	Failures  int      `json:"failures"`
	// FirstBad has the first bad build of each row that fails for it now.
	FirstBad  []string  `json:"firstBad,omitempty"`
	FirstSeen time.Time `json:"firstSeen"`
	LastSeen  time.Time `json:"lastSeen"`

	// recent is true if it is the cause that some row shows.
	recent bool
	// unresolved is true if some row has not passed since it failed for this cause.
	unresolved bool
}

func causesOf(rows []*Row) []*Cause {
	causes := []*Cause{}
	known := map[results.Cause]*Cause{}
	for _, row := range rows {
		for _, run := range row.series.runs {
			if run.Verdict != report.Failed {
				continue
			}
			identity := run.Cause()
			if known[identity] == nil {
				known[identity] = &Cause{Cause: identity, State: Fixed, FirstSeen: run.Started}
				causes = append(causes, known[identity])
			}
			known[identity].addFailure(run)
		}
		if shown := known[row.Cause]; shown != nil {
			shown.addRow(row)
		}
		for _, failure := range row.failuresSinceLastPass() {
			known[failure.Cause()].unresolved = true
		}
	}
	for _, cause := range causes {
		if cause.State == Fixed && cause.unresolved {
			cause.State = NoAnswer
		}
		cause.Scenarios = slices.Compact(slices.Sorted(slices.Values(cause.Scenarios)))
	}
	slices.SortStableFunc(causes, func(a, b *Cause) int {
		return cmp.Or(a.State.compare(b.State), len(b.Scenarios)-len(a.Scenarios), b.LastSeen.Compare(a.LastSeen))
	})
	return causes
}

func (r *Row) failuresSinceLastPass() (failures []*results.Run) {
	for _, build := range slices.Backward(r.Builds) {
		if build.Outcome == Good || build.Outcome == Mixed {
			break
		}
		for _, run := range build.Runs {
			if run.failed() {
				failures = append(failures, run.result)
			}
		}
	}
	return failures
}

func (c *Cause) addFailure(run *results.Run) {
	c.Failures++
	c.Scenarios = append(c.Scenarios, run.Scenario)
	if run.Started.Before(c.FirstSeen) {
		c.FirstSeen = run.Started
	}
	if run.Started.After(c.LastSeen) {
		c.LastSeen = run.Started
		c.Summary = run.CauseSummary()
	}
}

// addRow leaves a cause new only if no row has been failing for it for longer.
func (c *Cause) addRow(row *Row) {
	c.recent = true
	if row.State == StillFailing || (c.State != StillFailing && row.State.compare(c.State) < 0) {
		c.State = row.State
	}
	if row.FirstBad != "" && !slices.Contains(c.FirstBad, row.FirstBad) {
		c.FirstBad = append(c.FirstBad, row.FirstBad)
	}
}
