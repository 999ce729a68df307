package bisect

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/cli/internal/plural"
	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
)

// Setup is how a search's own runs are made.
type Setup struct {
	Target
	Provider string
	// Evidence is what those runs will have.
	Evidence report.Evidence
	// GoTests are the names of the tests that the binary adds to the scenario's.
	GoTests []string
}

// LearnHistory adds the runs that are as good as the search's own, and says which others of its builds it has left out.
func (s *Search) LearnHistory(runs []results.Run, setup Setup) (remarks []string) {
	leftOut := map[string]int{}
	for _, run := range runs {
		if run.Scenario != s.Scenario || s.placeOf(run) < 0 {
			continue
		}
		if difference := setup.difference(run); difference != "" {
			leftOut[difference]++
		} else {
			s.Learn(run)
		}
	}
	for _, difference := range slices.Sorted(maps.Keys(leftOut)) {
		remarks = append(remarks,
			fmt.Sprintf("--history: leaving out %s with a difference in %s", plural.Count(leftOut[difference], "result"), difference))
	}
	return remarks
}

// difference names what, apart from its build, sets a run apart from the search's own, or gives "".
func (t Setup) difference(run results.Run) string {
	s := t.scenario
	standard := string(scenario.Standard)
	switch {
	case run.Provider != t.Provider && run.Evidence != t.Evidence:
		return "evidence"
	case cmp.Or(run.Topology, standard) != cmp.Or(string(s.Cluster.Topology), standard):
		return "topology"
	case cmp.Or(run.Platform, "None") != cmp.Or(s.Cluster.Platform, "None"):
		return "platform"
	case !slices.Equal(faultNames(run.Faults), faultNames(s.Faults)):
		return "faults"
	case s.From != "" && !wentTo(run.Start, scenario.Hop{To: s.From}):
		return "start"
	case len(run.Hops) != len(s.Path):
		return "path"
	}
	for i, hop := range s.Path {
		made := run.Hops[i]
		if made.Operator != hop.Operator || !slices.Equal(made.Unpaused, hop.Unpause) || (i != t.place && !wentTo(made, hop)) {
			return "path"
		}
	}
	excused := func(issue report.KnownIssue) bool { return issue.State == report.IssueUsed && !issue.BuiltIn }
	switch {
	case run.Verdict != report.Passed:
	case s.KnownIssues == "" && slices.ContainsFunc(run.KnownIssues, excused):
		return "known issues"
	case t.lacksTests(run):
		return "tests"
	}
	return ""
}

// lacksTests is true of a pass from before a test was written, which says nothing of the bug that the test finds.
func (t Setup) lacksTests(run results.Run) bool {
	names := slices.Clone(t.GoTests)
	for _, test := range t.scenario.Tests {
		names = append(names, test.Name)
	}
	if len(names) == 0 {
		return false
	}
	whole, err := results.Read(run.Dir) // Find keeps only the checks that failed
	return err != nil || slices.ContainsFunc(names, func(name string) bool {
		return !slices.ContainsFunc(whole.Checks, func(check report.Check) bool { return strings.Contains(check.Name, name) })
	})
}

// faultNames leaves out the files' folders, which depend on where the command was run.
func faultNames(faults []string) (names []string) {
	for _, fault := range faults {
		names = append(names, filepath.Base(fault))
	}
	slices.Sort(names)
	return names
}

func wentTo(made report.Hop, hop scenario.Hop) bool {
	if made.Requested == hop.To {
		return true
	}
	wanted, err := hop.Release()
	got := results.Target(made)
	return err == nil && (release.SameImage(wanted.Image, got.Image) || (!wanted.Version.IsZero() && wanted.Version.Covers(got.Version)))
}
