package converge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// Blocker is an object that holds a goal up, and how.
type Blocker struct {
	Object snapshot.Ref `json:"object"`
	Fact   string       `json:"fact"`
}

func (b Blocker) String() string { return b.Object.String() + ": " + b.Fact }

// Result is the judgement of one goal.
type Result struct {
	Goal  Goal  `json:"goal"`
	State State `json:"state"`
	// Reason says why a goal is NotApplicable or Unknown.
	Reason   string    `json:"reason,omitempty"`
	Blockers []Blocker `json:"blockers,omitempty"`
	// Notes tell of what is amiss, and does not hold the goal up.
	Notes []string `json:"notes,omitempty"`
}

func (r Result) String() string {
	const shown = 10
	lines := []string{strings.TrimSuffix(fmt.Sprintf("goal %s is %s: %s", r.Goal, r.State, r.Reason), ": ")}
	for _, blocker := range r.Blockers[:min(len(r.Blockers), shown)] {
		lines = append(lines, "  "+blocker.String())
	}
	if len(r.Blockers) > shown {
		lines = append(lines, fmt.Sprintf("  and %d more", len(r.Blockers)-shown))
	}
	return strings.Join(lines, "\n")
}

// Results holds a result for each goal.
type Results []Result

// Of gives one goal's result.
func (results Results) Of(goal Goal) Result {
	if i := slices.IndexFunc(results, func(r Result) bool { return r.Goal == goal }); i >= 0 {
		return results[i]
	}
	return Result{Goal: goal, State: Unknown, Reason: "it was not judged"}
}

// In gives the results that are in one of the states.
func (results Results) In(states ...State) Results {
	found := results[:0:0]
	for _, result := range results {
		if slices.Contains(states, result.State) {
			found = append(found, result)
		}
	}
	return found
}

// Notes gives the notes of every goal.
func (results Results) Notes() []string {
	var notes []string
	for _, result := range results {
		notes = append(notes, result.Notes...)
	}
	return notes
}

// Converged reports whether some goal is met, and none is unmet or unknown.
func (results Results) Converged() bool {
	return len(results.In(Met)) > 0 && len(results.In(Unmet, Unknown)) == 0
}

func (results Results) String() string {
	lines := make([]string, len(results))
	for i, result := range results {
		lines[i] = result.String()
	}
	return strings.Join(lines, "\n")
}
