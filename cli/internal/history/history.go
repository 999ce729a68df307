// Package history sets the results of many nights side by side, and tells which build broke what.
package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/report"
)

// Night is how long before the newest run another may have begun, and still be of the same night.
const Night = 12 * time.Hour

// History is what a set of runs says about each scenario, build by build.
type History struct {
	SchemaVersion int          `json:"schemaVersion"`
	Rows          []*Row       `json:"rows"`
	Causes        []*Cause     `json:"causes"`
	Unreadable    []Unreadable `json:"unreadable,omitempty"`

	// These give a run's row, and the place of its build in that row, by the run's folder.
	rowOf  map[string]*Row
	places map[string]int
}

// Unreadable is a folder whose result is left out.
type Unreadable struct {
	Dir    string `json:"dir"`
	Reason string `json:"reason"`
}

// Row is one scenario on one path.
type Row struct {
	Scenario string          `json:"scenario"`
	Path     string          `json:"path"`
	Topology string          `json:"topology,omitempty"`
	Platform string          `json:"platform,omitempty"`
	Evidence report.Evidence `json:"evidence,omitempty"`
	State    State           `json:"state"`
	Origin
	// BrokenIn and FixedIn are the first bad build of a row that is fixed, and the first good one after it.
	BrokenIn string `json:"brokenIn,omitempty"`
	FixedIn  string `json:"fixedIn,omitempty"`
	// Cause and Summary are those of the failure that gives the row its state.
	Cause   results.Cause `json:"cause,omitzero"`
	Summary string        `json:"summary,omitempty"`

	Passed     int `json:"passed"`
	Failed     int `json:"failed"`
	Unanswered int `json:"unanswered"`
	// PassRate is the share of the answers that are passes, from 0 to 1.
	PassRate   *float64 `json:"passRate,omitempty"`
	Duration   *Trend   `json:"duration,omitempty"`
	Disruption *Trend   `json:"disruption,omitempty"`

	// Builds are oldest first. UnknownBuild has the runs that ended before a word such as "latest" was resolved.
	Builds       []*Build `json:"builds"`
	UnknownBuild []Run    `json:"unknownBuild,omitempty"`

	series series
	// idle is true if the row had no run in the newest night.
	idle bool
}

// Outcome is what the runs of one build say together.
type Outcome string

// The outcomes.
const (
	Good      Outcome = "good"
	Bad       Outcome = "bad"
	Mixed     Outcome = "flaky"
	Undecided Outcome = "no answer"
)

// Build is one release in one row. Its name is its version, or else its image.
type Build struct {
	Name    string  `json:"build"`
	Image   string  `json:"image,omitempty"`
	Outcome Outcome `json:"outcome"`
	// Seconds and DisruptionSeconds are medians of the passes: of the hops' length, and of the worst backend's outage.
	Seconds           *float64 `json:"seconds,omitempty"`
	DisruptionSeconds *float64 `json:"disruptionSeconds,omitempty"`
	Runs              []Run    `json:"runs"`

	sighting results.Sighting
}

// Run is one result.
type Run struct {
	Verdict report.Verdict `json:"verdict"`
	// Reason says why the run did not pass, or why its pass does not count.
	Reason  string    `json:"reason,omitempty"`
	Started time.Time `json:"started"`
	Dir     string    `json:"dir"`

	result *results.Run
	// build is the name of its build, or "" if that is not known.
	build string
}

// passed is false for a pass that left checks out, or saw next to nothing. Like an error, that is neither good nor bad.
func (r Run) passed() bool { return r.Verdict == report.Passed && r.result.Shortfall() == "" }
func (r Run) failed() bool { return r.Verdict == report.Failed }

func runOf(result *results.Run) Run {
	run := Run{Verdict: result.Verdict, Started: result.Started, Dir: result.Dir, result: result}
	switch result.Verdict {
	case report.Passed:
		run.Reason = result.Shortfall()
	case report.Failed:
		run.Reason = result.Headline()
	default:
		run.Reason = result.Reason
	}
	return run
}

// Of gives the history of runs, which are oldest first. The rows that most need a reader come first.
func Of(runs []results.Run, damage []results.Damage) History {
	h := History{SchemaVersion: 1, Rows: []*Row{}, rowOf: map[string]*Row{}, places: map[string]int{}}
	versions := versionsOfImages(runs)
	for _, s := range split(runs) {
		row := newRow(s, versions)
		row.judge(runs[len(runs)-1].Started.Add(-Night))
		h.Rows = append(h.Rows, row)
		for _, run := range s.runs {
			h.rowOf[run.Dir] = row
		}
		for place, build := range row.Builds {
			for _, run := range build.Runs {
				h.places[run.Dir] = place
			}
		}
	}
	slices.SortFunc(h.Rows, func(a, b *Row) int {
		return cmp.Or(a.State.compare(b.State), cmp.Compare(a.Scenario, b.Scenario), cmp.Compare(a.Path, b.Path),
			cmp.Compare(a.series.runs[0].Dir, b.series.runs[0].Dir))
	})
	h.Causes = causesOf(h.Rows)
	for _, broken := range damage {
		h.Unreadable = append(h.Unreadable, Unreadable{broken.Dir, broken.Err.Error()})
	}
	return h
}

// Together reports whether two runs are in one row.
func (h History) Together(a, b results.Run) bool { return h.rowOf[a.Dir] == h.rowOf[b.Dir] }

// Older reports whether one run's build is known to be older than another's.
// An unknown build of the same row is taken to be the newest.
func (h History) Older(a, b results.Run) bool {
	if !h.Together(a, b) {
		first, second := a.Build().Version, b.Build().Version
		return !first.IsZero() && results.CompareVersions(first, second) < 0
	}
	return h.placeOf(a) < h.placeOf(b)
}

// placeOf gives the place of a run's build in its row. An unknown one comes after them all.
func (h History) placeOf(run results.Run) int {
	if place, known := h.places[run.Dir]; known {
		return place
	}
	return len(h.rowOf[run.Dir].Builds)
}

// versionsOfImages lets a run that never learnt its image's version take it from another. The keys are digests, or else tags.
func versionsOfImages(runs []results.Run) map[string]release.Version {
	versions := map[string]release.Version{}
	for _, run := range runs {
		if build := run.Build(); build.Image != "" && !build.Version.IsZero() {
			versions[imageKey(build.Image)] = build.Version
		}
	}
	return versions
}

func imageKey(image string) string { return cmp.Or(release.Digest(image), image) }

func newRow(s series, versions map[string]release.Version) *Row {
	first := s.runs[0]
	row := &Row{
		Scenario: first.Scenario,
		Path:     s.path(),
		Topology: first.Topology,
		Platform: first.Platform,
		Evidence: report.Evidence(s.traits[0]),
		Builds:   []*Build{},
		series:   s,
	}
	builds := map[string]*Build{}
	var sightings []results.Sighting
	for _, result := range s.runs {
		run, target := runOf(result), result.Build()
		row.count(run)
		if target.Version.IsZero() {
			target.Version = versions[imageKey(target.Image)]
		}
		name := target.String()
		run.build = name
		if name == "" {
			row.UnknownBuild = append(row.UnknownBuild, run)
			continue
		}
		if builds[name] == nil {
			builds[name] = &Build{Name: name, sighting: results.Sighting{Build: target, At: run.Started}}
			sightings = append(sightings, builds[name].sighting)
		}
		builds[name].Image = cmp.Or(builds[name].Image, target.Image)
		builds[name].Runs = append(builds[name].Runs, run)
	}
	for _, target := range results.Order(sightings) {
		build := builds[target.String()]
		build.Outcome = outcomeOf(build.Runs)
		build.measure()
		row.Builds = append(row.Builds, build)
	}
	if answers := row.Passed + row.Failed; answers > 0 {
		row.PassRate = new(float64(row.Passed) / float64(answers))
	}
	row.Duration = trendOf(row.Builds, (*Build).duration)
	row.Disruption = trendOf(row.Builds, (*Build).disruption)
	return row
}

func (r *Row) count(run Run) {
	switch {
	case run.passed():
		r.Passed++
	case run.failed():
		r.Failed++
	default:
		r.Unanswered++
	}
}

func outcomeOf(runs []Run) Outcome {
	switch passed, failed := slices.ContainsFunc(runs, Run.passed), slices.ContainsFunc(runs, Run.failed); {
	case passed && failed:
		return Mixed
	case passed:
		return Good
	case failed:
		return Bad
	}
	return Undecided
}
