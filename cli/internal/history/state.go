package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/cli/internal/results"
)

// State is how a row or a cause stands at the newest build.
type State string

// The states.
const (
	New          State = "new"
	StillFailing State = "still failing"
	Flaky        State = "flaky"
	Fixed        State = "fixed"
	NoAnswer     State = "no answer"
	Passing      State = "passing"
)

// recentBuilds is how many of the newest builds must be good before a row that was fixed or flaky is only passing.
const recentBuilds = 5

// states gives them in the order in which a reader needs them.
func states() []State { return []State{New, StillFailing, Flaky, Fixed, NoAnswer, Passing} }

func (s State) compare(other State) int {
	return cmp.Compare(slices.Index(states(), s), slices.Index(states(), other))
}

// Origin says where a failure began. A build that is not known is "".
type Origin struct {
	LastGood string `json:"lastGood"`
	FirstBad string `json:"firstBad"`
	// Notes say why the first bad build may not be the one to blame.
	Notes []string `json:"notes,omitempty"`
}

// OriginOf gives the origin of a run's failure, by its own build and the older ones.
func (h History) OriginOf(failure results.Run) Origin {
	builds := h.rowOf[failure.Dir].Builds
	origin, _ := trace(builds[:min(h.placeOf(failure)+1, len(builds))], failure.Cause())
	return origin
}

// Inherited reports whether a build that is older than a run's, on its path, failed for a cause.
func (h History) Inherited(run results.Run, cause results.Cause) bool {
	return slices.ContainsFunc(h.rowOf[run.Dir].Builds[:h.placeOf(run)], func(build *Build) bool {
		return slices.ContainsFunc(build.Runs, func(older Run) bool { return older.result.FailsFor(cause) })
	})
}

// trace goes back from the last of builds to one that passed and never had the cause. It also gives the failures on the way, by build.
func trace(builds []*Build, cause results.Cause) (origin Origin, failures []Run) {
	var firstBad *Build
	var unjudged []string
	for _, build := range slices.Backward(builds) {
		same := slices.DeleteFunc(slices.Clone(build.Runs), func(run Run) bool { return !run.result.FailsFor(cause) })
		switch {
		case len(same) > 0:
			firstBad = build
			origin.FirstBad = build.Name
			unjudged = nil
			failures = append(failures, same...)
		case build.Outcome == Good || build.Outcome == Mixed:
			origin.LastGood = build.Name
			origin.Notes = originNotes(build, firstBad, unjudged, cause)
			return origin, failures
		default:
			unjudged = append(unjudged, build.Name)
		}
	}
	origin.Notes = originNotes(nil, firstBad, nil, cause)
	return origin, failures
}

// originNotes says why the failure may have begun elsewhere. between holds the builds between the two, newest first.
func originNotes(lastGood, firstBad *Build, between []string, cause results.Cause) (notes []string) {
	if firstBad == nil {
		return nil
	}
	failure := firstBad.Runs[slices.IndexFunc(firstBad.Runs, func(run Run) bool { return run.result.FailsFor(cause) })].result
	if firstBad.Outcome == Mixed {
		notes = append(notes, firstBad.Name+" also passed")
	}
	if last := failure.LastHop(); last >= 0 && failure.Hops[last].Ending == "" && failure.Hops[last].From == "" {
		notes = append(notes, "the run failed before its hop to "+firstBad.Name+" began")
	}
	if lastGood == nil {
		return append(notes, "no older build passed, so the failure may be older")
	}
	if len(between) > 0 {
		span := strings.Join(slices.Compact([]string{between[len(between)-1], between[0]}), " to ")
		notes = append(notes, "it may have begun in "+span+", which gave no answer or failed for another cause")
	}
	pass := lastGood.firstPass()
	if before, after := pass.Start.Version, failure.Start.Version; before != after && after != "" && before != "" {
		notes = append(notes, fmt.Sprintf("the start changed too, from %s to %s", before, after))
	}
	if !slices.Equal(pass.Faults, failure.Faults) {
		notes = append(notes, "the last good and the first bad build ran with different faults")
	}
	return notes
}

// firstPass is for a build that is good or flaky.
func (b *Build) firstPass() *results.Run { return b.Runs[slices.IndexFunc(b.Runs, Run.passed)].result }

func lastFailure(runs []Run) (Run, bool) {
	for _, run := range slices.Backward(runs) {
		if run.failed() {
			return run, true
		}
	}
	return Run{}, false
}

// judge gives a row its state, by the newest builds that have an answer. It takes the start of the newest night.
func (r *Row) judge(tonight time.Time) {
	r.idle = r.series.newest().Started.Before(tonight)
	answered := slices.DeleteFunc(slices.Clone(r.Builds), func(build *Build) bool { return build.Outcome == Undecided })
	newest := len(answered) - 1
	troubled := newest
	for troubled >= 0 && answered[troubled].Outcome == Good {
		troubled--
	}
	unplaced, hasUnplaced := r.unplacedFailure()
	switch {
	case hasUnplaced:
		r.judgeFailing(unplaced, tonight)
	case newest < 0:
		r.State = NoAnswer
	case troubled < 0 || newest-troubled >= recentBuilds:
		r.State = Passing
		r.LastGood = answered[newest].Name
	case answered[newest].Outcome == Bad:
		failure, _ := lastFailure(answered[newest].Runs)
		r.judgeFailing(failure, tonight)
	default:
		r.judgeRecovered(answered[troubled], answered[troubled+1:])
	}
}

// unplacedFailure gives the last failure of an unknown build, unless a known build has given an answer since.
func (r *Row) unplacedFailure() (Run, bool) {
	failure, found := lastFailure(r.UnknownBuild)
	answersLater := func(run Run) bool { return (run.passed() || run.failed()) && run.Started.After(failure.Started) }
	for _, build := range r.Builds {
		if slices.ContainsFunc(build.Runs, answersLater) {
			return Run{}, false
		}
	}
	return failure, found
}

// judgeRecovered is for a row whose newest answer has a pass. It takes the newest build with a failure, and the good ones after it.
func (r *Row) judgeRecovered(troubled *Build, good []*Build) {
	failure, _ := lastFailure(troubled.Runs)
	r.Cause = failure.result.Cause()
	r.Summary = failure.Reason
	origin, _ := trace(r.Builds[:slices.Index(r.Builds, troubled)+1], r.Cause)
	r.LastGood = origin.LastGood
	if len(good) > 0 {
		r.LastGood = good[len(good)-1].Name
	}
	if troubled.Outcome == Mixed {
		r.State = Flaky
		r.Notes = []string{troubled.Name + " both passed and failed"}
		if origin.FirstBad != troubled.Name {
			r.Notes = append(r.Notes, "builds have failed for this cause since "+origin.FirstBad)
		}
		if !slices.Equal(troubled.firstPass().Faults, failure.result.Faults) {
			r.Notes = append(r.Notes, "the pass and the failure ran with different faults")
		}
		return
	}
	r.State = Fixed
	r.BrokenIn = origin.FirstBad
	r.FixedIn = good[0].Name
}

// judgeFailing calls a failure new if no other build has it, and no earlier night.
func (r *Row) judgeFailing(failure Run, tonight time.Time) {
	r.Cause = failure.result.Cause()
	r.Summary = failure.Reason
	var failures []Run
	r.Origin, failures = trace(r.Builds, r.Cause)
	builds := map[string]bool{}
	for _, run := range failures {
		builds[run.build] = true
	}
	if failure.build == "" {
		r.Notes = append(r.Notes, "the newest failed run ended before it knew its target build")
		for _, run := range r.UnknownBuild {
			if run.result.FailsFor(r.Cause) {
				failures = append(failures, run)
			}
		}
	}
	r.State = New
	if len(builds) > 1 || slices.ContainsFunc(failures, func(run Run) bool { return run.Started.Before(tonight) }) {
		r.State = StillFailing
	}
}
