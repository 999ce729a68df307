package gate

import (
	"cmp"
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/cli/internal/history"
	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/internal/order"
)

// Failure is one cause, and the rows that share it.
type Failure struct {
	results.Cause
	// Summary is that of the first row.
	Summary   string   `json:"summary"`
	Scenarios []string `json:"scenarios"`
	// Blocking is true if one of its rows closes the gate.
	Blocking bool `json:"blocking"`
	// FirstBad has the first bad build of each row.
	FirstBad []string `json:"firstBad,omitempty"`
	// A cause is new if only rows of the newest night have it, and no older build on their paths did.
	// Otherwise FirstSeen is the start of the oldest run that had it.
	New       bool      `json:"new"`
	FirstSeen time.Time `json:"firstSeen,omitzero"`
}

// addOrigins tells each failure's row where it began.
func (j *judge) addOrigins(rows []Row) {
	for i, row := range rows {
		if row.failure != nil && row.Status != Passed {
			origin := j.history.OriginOf(*row.failure)
			rows[i].LastGood = origin.LastGood
			rows[i].FirstBad = origin.FirstBad
			rows[i].Notes = append(rows[i].Notes, origin.Notes...)
		}
	}
}

// group puts the causes that close the gate first, then new ones, and then those that fail the most.
func (j *judge) group(rows []Row) []Failure {
	failures := []Failure{}
	shown := map[string]bool{}
	for _, row := range rows {
		if row.failure == nil {
			continue
		}
		shown[row.failure.Dir] = true
		cause := row.failure.Cause()
		i := slices.IndexFunc(failures, func(known Failure) bool { return known.Cause == cause })
		if i < 0 {
			i = len(failures)
			failures = append(failures, Failure{Cause: cause, Summary: row.failure.CauseSummary()})
		}
		failures[i].Scenarios = addOnce(failures[i].Scenarios, row.Scenario)
		failures[i].FirstBad = addOnce(failures[i].FirstBad, row.FirstBad)
		failures[i].Blocking = failures[i].Blocking || row.Blocks()
	}
	tonight := j.newestStart().Add(-history.Night)
	for i, failure := range failures {
		sightings := filterRuns(j.known, func(run results.Run) bool { return run.FailsFor(failure.Cause) })
		failures[i].New = !slices.ContainsFunc(sightings, func(run results.Run) bool {
			return !shown[run.Dir] || run.Started.Before(tonight) || j.history.Inherited(run, failure.Cause)
		})
		if !failures[i].New {
			failures[i].FirstSeen = sightings[0].Started
		}
	}
	slices.SortStableFunc(failures, func(a, b Failure) int {
		return cmp.Or(order.TrueFirst(a.Blocking, b.Blocking), order.TrueFirst(a.New, b.New), len(b.Scenarios)-len(a.Scenarios))
	})
	return failures
}

// newestStart passes over runs that are dated in the future.
func (j *judge) newestStart() time.Time {
	for _, run := range slices.Backward(j.runs) {
		if !run.Started.After(j.now) {
			return run.Started
		}
	}
	return j.now
}

func addOnce(names []string, name string) []string {
	if name == "" || slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}
