// Package gate turns the results of many runs into one yes or no. Whatever is in doubt is a no.
package gate

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/cli/internal/history"
	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/exception"
)

// Status is how one row stands. Only Passed and Waived let a required one through.
type Status string

// The statuses.
const (
	Passed       Status = "passed"
	Waived       Status = "waived"
	Failed       Status = "failed"
	Errored      Status = "error"
	Missing      Status = "missing"
	Stale        Status = "stale"
	Unreadable   Status = "unreadable"
	CutShort     Status = "cut short"
	OtherRelease Status = "other release"
	WeakEvidence Status = "wrong evidence"
	TooFewRuns   Status = "too few runs"
)

// Row is the answer for one scenario on one path.
type Row struct {
	Scenario string `json:"scenario"`
	Path     string `json:"path,omitempty"`
	Required bool   `json:"required"`
	Status   Status `json:"status"`
	Reason   string `json:"reason,omitempty"`
	// FirstBad is the build that a failure began in, and LastGood the one that passed before it.
	FirstBad string `json:"firstBad,omitempty"`
	LastGood string `json:"lastGood,omitempty"`
	// Notes qualify the run that the row is about.
	Notes []string `json:"notes,omitempty"`
	// Dir holds the reports of the run that the row is about, if there is one.
	Dir string `json:"dir,omitempty"`

	run *results.Run
	// failure is the row's run if that failed. Under a comparison it may be an earlier one.
	failure *results.Run
}

// Blocks reports whether the row closes the gate.
func (r Row) Blocks() bool { return r.Required && r.Status != Passed && r.Status != Waived }

// Decision is the answer.
type Decision struct {
	SchemaVersion int            `json:"schemaVersion"`
	Verdict       report.Verdict `json:"verdict"`
	Candidate     string         `json:"candidate,omitempty"`
	Time          time.Time      `json:"time"`
	Rows          []Row          `json:"rows"`
	Failures      []Failure      `json:"failures"`
	Notes         []string       `json:"notes,omitempty"`
}

// Input is what the gate has read. Its runs are oldest first.
type Input struct {
	Runs   []results.Run
	Damage []results.Damage
	// Earlier runs get no rows. They tell where a failure began, and count in rates, limits and comparisons.
	Earlier       []results.Run
	EarlierDamage []results.Damage
}

// Read finds the runs to judge, and the others in the folders of earlier nights, which may hold those too.
func Read(dirs, earlierDirs []string) Input {
	var in Input
	in.Runs, in.Damage = results.Find(dirs...)
	if len(earlierDirs) == 0 {
		return in
	}
	judged := map[string]bool{}
	for _, run := range in.Runs {
		judged[run.Dir] = true
	}
	for _, broken := range in.Damage {
		judged[broken.Dir] = true
	}
	runs, damage := results.Find(slices.Concat(dirs, earlierDirs)...)
	in.Earlier = slices.DeleteFunc(runs, func(run results.Run) bool { return judged[run.Dir] })
	in.EarlierDamage = slices.DeleteFunc(damage, func(broken results.Damage) bool { return judged[broken.Dir] })
	return in
}

type judge struct {
	Policy
	// runs are judged. known are those and the earlier ones.
	runs, known []results.Run
	history     history.History
	lost        map[string]bool
	candidate   release.Release
	now         time.Time
	used        map[Waiver]bool
}

// Decide judges the runs. Without a policy, each of them must have passed on real evidence.
func Decide(policy *Policy, candidate string, in Input, now time.Time) Decision {
	j := &judge{Policy: *cmp.Or(policy, &Policy{}), runs: in.Runs, lost: lostScenarios(in.Runs), now: now, used: map[Waiver]bool{}}
	j.known = slices.Concat(in.Earlier, in.Runs)
	slices.SortStableFunc(j.known, func(a, b results.Run) int { return a.Started.Compare(b.Started) })
	j.history = history.Of(j.known, nil)
	j.Candidate = cmp.Or(candidate, j.Candidate)
	j.candidate, _ = release.ParseRelease(j.Candidate) // none covers every release
	d := Decision{SchemaVersion: 1, Verdict: report.Passed, Candidate: j.Candidate, Time: now.UTC().Truncate(time.Second)}
	d.Rows = j.rows(policy != nil)
	damage := in.Damage
	if j.PassRate != nil || j.Comparison != nil {
		// An earlier result that is lost may be a failure that would have counted.
		damage = slices.Concat(damage, in.EarlierDamage)
	} else {
		for _, broken := range in.EarlierDamage {
			d.Notes = append(d.Notes, "an earlier result is left out: "+broken.Err.Error())
		}
	}
	for _, broken := range damage {
		name := filepath.Base(broken.Dir)
		named := slices.ContainsFunc(j.Required, func(s Selector) bool { return s.Scenario == name })
		d.Rows = append(d.Rows, Row{Scenario: name, Required: named || !j.informs(name), Status: Unreadable, Reason: broken.Err.Error()})
	}
	if !slices.ContainsFunc(d.Rows, func(row Row) bool { return row.Required }) {
		d.Rows = append(d.Rows, Row{Scenario: "*", Required: true, Status: Missing, Reason: "there is no required result at all"})
	}
	if slices.ContainsFunc(d.Rows, Row.Blocks) {
		d.Verdict = report.Failed
	}
	slices.SortStableFunc(d.Rows, func(a, b Row) int { return cmp.Or(cmp.Compare(a.Scenario, b.Scenario), cmp.Compare(a.Path, b.Path)) })
	j.addOrigins(d.Rows)
	d.Failures = j.group(d.Rows)
	d.Notes = append(d.Notes, j.idleWaivers()...)
	return d
}

// rows gives what the policy requires, and then the rest.
func (j *judge) rows(hasPolicy bool) (rows []Row) {
	for _, selector := range j.Required {
		for _, row := range j.required(selector) {
			repeats := func(known Row) bool {
				return known.sameSubject(row) && known.Status == row.Status && known.Required == row.Required
			}
			if !slices.ContainsFunc(rows, repeats) {
				rows = append(rows, row)
			}
		}
	}
	for _, name := range j.names() {
		var rest []Row
		switch i := slices.IndexFunc(j.Informing, func(s Selector) bool { return s.takesAllOf(name) }); {
		case !hasPolicy:
			rest = j.eachRun(name)
		case i >= 0:
			rest = j.scenarioRows(name, j.Informing[i], false)
		default:
			rest = j.scenarioRows(name, Selector{}, len(j.Required) == 0)
		}
		for _, row := range rest {
			if !slices.ContainsFunc(rows, row.sameSubject) {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

func (r Row) sameSubject(other Row) bool {
	return r.Scenario == other.Scenario && r.Path == other.Path && r.Dir == other.Dir
}

func (s Selector) takesAllOf(name string) bool {
	return s.From == "" && exception.Matches(s.Scenario, name)
}

func (j *judge) informs(name string) bool {
	return slices.ContainsFunc(j.Informing, func(s Selector) bool { return s.takesAllOf(name) })
}

// names gives the scenarios that have results, and those whose shard is lost.
func (j *judge) names() []string {
	names := maps.Clone(j.lost)
	for _, run := range j.runs {
		names[run.Scenario] = true
	}
	return slices.Sorted(maps.Keys(names))
}

// required takes whatever a selector may mean, so a result that is lost could have begun anywhere.
func (j *judge) required(selector Selector) (rows []Row) {
	for _, name := range j.names() {
		// A scenario that is named outright stays required.
		excepted := selector.Scenario != name && j.informs(name)
		if exception.Matches(selector.Scenario, name) && !excepted {
			rows = append(rows, j.scenarioRows(name, selector, true)...)
		}
	}
	matched := slices.ContainsFunc(rows, func(row Row) bool { return row.Blocks() || row.run == nil || beginsAt(*row.run, selector.From) })
	if !matched {
		missing := Row{Scenario: cmp.Or(selector.Scenario, "*"), Path: selector.From, Required: true, Status: Missing, Reason: "no result matches"}
		rows = append(rows, missing)
	}
	return rows
}
