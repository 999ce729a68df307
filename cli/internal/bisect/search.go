// Package bisect finds the first build on which a scenario fails as it does on a given bad one.
package bisect

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hopcheck/hopcheck/cli/internal/plural"
	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/report"
)

// spareRuns is how many more runs than it needs a search may make by default, for errors and other failures.
const spareRuns = 10

// Build is one candidate, and what is known of it.
type Build struct {
	release.Release
	// Unusable says why the scenario cannot be run on it, or is nil.
	Unusable error
	Runs     []results.Run
}

// Search holds no state but its builds' runs, so one that is given the same runs goes on where another stopped.
type Search struct {
	Scenario string
	// Builds go from the good one to the bad one.
	Builds []Build
	// Repeat is how many passes make a build good, and Parallel how many runs are made at once.
	Repeat, Parallel int
	// MaxRuns ends the search early. Zero is a few more than it needs.
	MaxRuns int

	made int
}

// Runner runs the scenario on builds side by side, and gives the runs in the same order. An error ends the search,
// and may come with runs.
type Runner func(ctx context.Context, builds []release.Release) ([]results.Run, error)

// Learn adds an earlier run, and reports whether it counts. One with no answer does not, since it may only have been
// interrupted.
func (s *Search) Learn(run results.Run) bool {
	i := s.placeOf(run)
	if i < 0 || run.Partial || whyUnanswered(run) != "" {
		return false
	}
	s.Builds[i].Runs = append(s.Builds[i].Runs, run)
	return true
}

// placeOf gives the place of a run's build, or -1.
func (s *Search) placeOf(run results.Run) int {
	last := run.LastHop()
	if last < 0 {
		return -1
	}
	reached := run.Build()
	return slices.IndexFunc(s.Builds, func(build Build) bool {
		// A cluster may report an image by digest that it was given by tag.
		return results.SameBuild(reached, build.Release) || release.SameImage(run.Hops[last].Requested, build.Image)
	})
}

// whyUnanswered says why a run tells nothing of its build, or gives "".
func whyUnanswered(run results.Run) string {
	last := run.LastHop()
	switch {
	case run.Verdict == report.Passed:
		return run.Shortfall()
	case run.Verdict != report.Failed:
		return cmp.Or(run.Reason, "the run gave no answer")
	case last < 0 || (run.Hops[last].Ending == "" && run.Hops[last].From == ""):
		return "it failed before the hop to this build began: " + run.Headline()
	}
	return ""
}

func failed(run results.Run) bool { return run.Verdict == report.Failed && whyUnanswered(run) == "" }

// wantedFailure gives the failure to look for: of the bad build's failures, the newest with the commonest cause.
func (s *Search) wantedFailure() (wanted results.Run, found bool) {
	failures := slices.DeleteFunc(slices.Clone(s.Builds[len(s.Builds)-1].Runs), func(run results.Run) bool { return !failed(run) })
	if len(failures) == 0 {
		return wanted, false
	}
	counts := map[results.Cause]int{}
	for _, run := range failures {
		counts[run.Cause()]++
	}
	return slices.MaxFunc(failures, func(a, b results.Run) int {
		return cmp.Or(cmp.Compare(counts[a.Cause()], counts[b.Cause()]), a.Started.Compare(b.Started))
	}), true
}

func (s *Search) state() searchState {
	b := searchState{tallies: make([]tally, len(s.Builds)), repeat: s.Repeat, parallel: s.Parallel}
	wanted, known := s.wantedFailure()
	for i, build := range s.Builds {
		t := &b.tallies[i]
		t.unusable = build.Unusable != nil
		for _, run := range build.Runs {
			switch {
			case whyUnanswered(run) != "":
				t.unanswered++
			case run.Verdict == report.Passed:
				t.passed++
			case known && run.FailsFor(wanted.Cause()):
				t.sameCause++
			default:
				t.otherCause++
			}
		}
	}
	return b
}

// Run makes runs until the first bad build is known, or no run can tell more, and gives the answer as it stands then.
func (s *Search) Run(ctx context.Context, run Runner, progress func(line string)) Answer {
	limit := s.Forecast().MaxRuns
	for round := s.state().next(); len(round) > 0; round = s.state().next() {
		if s.made >= limit {
			return s.answer(fmt.Sprintf("the search stopped after %s; run the same command again to continue", plural.Count(s.made, "run")))
		}
		round = round[:min(len(round), limit-s.made)]
		var builds []release.Release
		for _, i := range round {
			builds = append(builds, s.Builds[i].Release)
		}
		progress(s.describeRound(builds))
		runs, err := run(ctx, builds)
		for i, made := range runs {
			// An interrupted run may have stopped short of its real cause.
			if ctx.Err() == nil || !made.Partial {
				s.Builds[round[i]].Runs = append(s.Builds[round[i]].Runs, made)
			}
		}
		s.made += len(runs)
		if ctx.Err() != nil && err == nil {
			return s.answer("the search was interrupted; run the same command again to continue")
		}
		rows := s.rows()
		for _, i := range slices.Compact(round) {
			progress(rows[i].line())
		}
		if err != nil {
			return s.answer(err.Error())
		}
	}
	return s.answer("")
}
