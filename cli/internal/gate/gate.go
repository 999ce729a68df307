// Package gate turns the results of many runs into one yes or no. Whatever is in doubt is a no.
package gate

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/cli/internal/history"
	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/report"
)

// Status is how one row stands. Only Passed and Waived let a required one through.
type Status string

// The statuses.
const (
	Passed        Status = "passed"
	Waived        Status = "waived"
	Failed        Status = "failed"
	Errored       Status = "error"
	Missing       Status = "missing"
	Stale         Status = "stale"
	Unreadable    Status = "unreadable"
	CutShort      Status = "cut short"
	OtherRelease  Status = "other release"
	WrongEvidence Status = "wrong evidence"
	TooFewRuns    Status = "too few runs"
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
		d.Rows = append(d.Rows,
			Row{Scenario: name, Required: named || !j.isInforming(name), Status: Unreadable, Reason: broken.Err.Error()})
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
	d.Notes = append(d.Notes, j.unusedWaivers()...)
	return d
}
