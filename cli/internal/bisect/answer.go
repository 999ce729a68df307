package bisect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/cli/internal/plural"
	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
)

// Forecast is what a search says before its first run.
type Forecast struct {
	SchemaVersion int    `json:"schemaVersion"`
	Scenario      string `json:"scenario"`
	Good          string `json:"good"`
	Bad           string `json:"bad"`
	Builds        int    `json:"builds"`
	// Known counts the earlier results that are used.
	Known   int  `json:"known"`
	Need    Need `json:"need"`
	MaxRuns int  `json:"maxRuns"`
	// First are the builds that it runs first.
	First []string `json:"first"`
}

// Forecast says how many runs the search needs from here on.
func (s *Search) Forecast() Forecast {
	b := s.state()
	f := Forecast{
		SchemaVersion: 1, Scenario: s.Scenario, Good: s.Builds[0].String(), Bad: s.Builds[b.last()].String(),
		Builds: len(s.Builds), Need: b.need(), First: []string{},
	}
	f.MaxRuns = cmp.Or(s.MaxRuns, f.Need.Runs+spareRuns)
	for _, build := range s.Builds {
		f.Known += len(build.Runs)
	}
	for _, i := range slices.Compact(b.next()) {
		f.First = append(f.First, s.Builds[i].String())
	}
	return f
}

// Answer is how a search ended.
type Answer struct {
	SchemaVersion int `json:"schemaVersion"`
	// Verdict is "passed" if one build is to blame, "failed" if the bad build passes or the good one fails, and otherwise "error".
	Verdict report.Verdict `json:"verdict"`
	Reason  string         `json:"reason,omitempty"`
	// Causes are those of FirstBad's failure.
	Causes   []diagnose.Cause `json:"causes"`
	Evidence report.Evidence  `json:"evidence,omitempty"`
	Scenario string           `json:"scenario"`
	// LastGood and FirstBad are "" if there is none. Builds with no answer may lie between them.
	LastGood string `json:"lastGood"`
	FirstBad string `json:"firstBad"`
	// Suspects are the builds that may have brought the failure, oldest first. The last is FirstBad.
	Suspects []string `json:"suspects"`
	// Reports is the folder of FirstBad's failure.
	Reports   string   `json:"reports,omitempty"`
	Changelog string   `json:"changelog,omitempty"`
	Notes     []string `json:"notes,omitempty"`
	// Runs counts the runs that this command made.
	Runs   int   `json:"runs"`
	Builds []Row `json:"builds"`

	headline string
}

// Outcome is what the runs of one build say together.
type Outcome string

// The outcomes.
const (
	Good         Outcome = "good"
	Bad          Outcome = "bad"
	OtherFailure Outcome = "other failure"
	NoAnswer     Outcome = "no answer"
	// Unconfirmed is a build that has passed, but not often enough.
	Unconfirmed Outcome = "unconfirmed"
	NotRun      Outcome = "not run"
)

// Row is one build.
type Row struct {
	Build   string  `json:"build"`
	Image   string  `json:"image,omitempty"`
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"`
	Passed  int     `json:"passed"`
	// Dirs are the folders of its runs.
	Dirs []string `json:"dirs,omitempty"`
}

func (s *Search) rows() (rows []Row) {
	b := s.state()
	for i, build := range s.Builds {
		t := b.tallies[i]
		row := Row{Build: build.String(), Image: build.Image, Passed: t.passed}
		for _, run := range build.Runs {
			row.Dirs = append(row.Dirs, run.Dir)
		}
		switch {
		case b.isBad(i):
			row.Outcome, row.Reason = Bad, s.failureOf(i).Headline()
		case b.isGood(i):
			row.Outcome = Good
		case t.otherCause > 0:
			row.Outcome = OtherFailure
			row.Reason = build.Runs[slices.IndexFunc(build.Runs, failed)].Headline()
		case t.passed > 0:
			row.Outcome = Unconfirmed
			row.Reason = fmt.Sprintf("it has %d of the %d passes that it needs", t.passed, s.Repeat)
		case t.unanswered > 0:
			row.Outcome, row.Reason = NoAnswer, whyUnanswered(build.Runs[len(build.Runs)-1])
		case t.unusable:
			row.Outcome, row.Reason = NotRun, build.Unusable.Error()
		default:
			row.Outcome = NotRun
		}
		rows = append(rows, row)
	}
	return rows
}

// failureOf gives the run that makes a build bad.
func (s *Search) failureOf(build int) results.Run {
	wanted, _ := s.wantedFailure()
	runs := s.Builds[build].Runs
	return runs[slices.IndexFunc(runs, func(run results.Run) bool { return failed(run) && run.FailsFor(wanted.Cause()) })]
}

// answer sums up the search so far. stopped says why it ended early, and is "" if it did not.
func (s *Search) answer(stopped string) Answer {
	b := s.state()
	a := Answer{
		SchemaVersion: 1, Verdict: report.Error, Reason: stopped, Causes: []diagnose.Cause{}, Scenario: s.Scenario,
		Suspects: []string{}, Runs: s.made, Builds: s.rows(),
	}
	switch newest := a.Builds[b.last()]; {
	case newest.Outcome == Bad:
		s.blame(&a, b)
	case stopped != "":
	case newest.Outcome == Good:
		a.Verdict = report.Failed
		a.Reason = fmt.Sprintf("the bad build %s passed %s and never failed; if the bug is flaky, raise --repeat",
			newest.Build, plural.Count(newest.Passed, "time"))
	default:
		a.Reason = fmt.Sprintf("the bad build %s gave no answer, so there is no failure to look for: %s", newest.Build, newest.Reason)
	}
	return a
}

// blame fills in the answer of a search whose bad build has failed.
func (s *Search) blame(a *Answer, b searchState) {
	good, bad := b.bounds()
	failure := s.failureOf(bad)
	a.FirstBad = a.Builds[bad].Build
	a.Causes = append(a.Causes, failure.Causes...)
	a.Evidence = failure.Evidence
	a.Reports = failure.Dir
	a.headline = failure.Headline()
	if bad == 0 {
		a.Verdict = report.Failed
		a.Reason = fmt.Sprintf("the good build %s fails for the same cause; give an older one", a.FirstBad)
		return
	}
	if oldest := a.Builds[0]; good < 0 {
		good = 0
		a.Notes = append(a.Notes, fmt.Sprintf("%s is assumed to be good, but no run has shown that: %s",
			oldest.Build, cmp.Or(oldest.Reason, "it was not run")))
	}
	a.LastGood = a.Builds[good].Build
	for _, row := range a.Builds[good+1 : bad+1] {
		a.Suspects = append(a.Suspects, row.Build)
	}
	a.Notes = append(a.Notes, s.flakeNotes(b, good, bad)...)
	switch {
	case a.Reason != "":
	case len(a.Suspects) > 1:
		a.Reason = fmt.Sprintf("%s gave no answer or failed for another cause", strings.Join(a.Suspects[:len(a.Suspects)-1], ", "))
	default:
		a.Verdict = report.Passed
	}
}

// flakeNotes says what suggests that a good build may only have been lucky.
func (s *Search) flakeNotes(b searchState, good, bad int) (notes []string) {
	const advice = "; a flaky bug needs a higher --repeat"
	for i, t := range b.tallies {
		switch {
		case t.sameCause == 0:
		case i < good:
			notes = append(notes, fmt.Sprintf("the older %s failed for the same cause, so the bug is flaky or was fixed for a while",
				s.Builds[i])+advice)
		case i >= bad && t.passed >= s.Repeat:
			notes = append(notes, fmt.Sprintf("%s both passed and failed", s.Builds[i])+advice)
		}
	}
	return notes
}
