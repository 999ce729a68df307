// Package gate turns the results of many runs into one yes or no. Whatever is in doubt is a no.
package gate

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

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
)

// Row is the answer for one scenario on one path.
type Row struct {
	Scenario string `json:"scenario"`
	Path     string `json:"path,omitempty"`
	Required bool   `json:"required"`
	Status   Status `json:"status"`
	Reason   string `json:"reason,omitempty"`
	// Dir holds the reports of the run that the row is about, if there is one.
	Dir string `json:"dir,omitempty"`

	run *results.Run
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
	runs      []results.Run
	candidate release.Release
	now       time.Time
	used      map[Waiver]bool
}

// Decide judges runs, which are oldest first. Without a policy, each of them must have passed on real evidence.
func Decide(policy *Policy, candidate string, runs []results.Run, damage []results.Damage, now time.Time) Decision {
	j := &judge{Policy: *cmp.Or(policy, &Policy{}), runs: runs, now: now, used: map[Waiver]bool{}}
	j.Candidate = cmp.Or(candidate, j.Candidate)
	j.candidate, _ = release.ParseRelease(j.Candidate) // none covers every release
	d := Decision{SchemaVersion: 1, Verdict: report.Passed, Candidate: j.Candidate, Time: now.UTC().Truncate(time.Second)}
	for _, broken := range damage {
		name := filepath.Base(broken.Dir)
		d.Rows = append(d.Rows, Row{Scenario: name, Required: !selects(j.Informing, name), Status: Unreadable, Reason: broken.Err.Error()})
	}
	for _, selector := range j.Required {
		for _, row := range j.required(selector) {
			if !slices.ContainsFunc(d.Rows, func(known Row) bool {
				return known.Scenario == row.Scenario && known.Path == row.Path && known.Status == row.Status && known.Required == row.Required
			}) {
				d.Rows = append(d.Rows, row)
			}
		}
	}
	for _, name := range j.names() {
		switch i := slices.IndexFunc(j.Informing, func(s Selector) bool { return s.From == "" && exception.Matches(s.Scenario, name) }); {
		case slices.ContainsFunc(d.Rows, func(row Row) bool { return row.Scenario == name && row.Status != Unreadable }):
		case policy == nil:
			d.Rows = append(d.Rows, j.eachRun(name)...)
		case i >= 0:
			d.Rows = append(d.Rows, j.scenario(name, j.Informing[i], false)...)
		default:
			d.Rows = append(d.Rows, j.scenario(name, Selector{}, len(j.Required) == 0)...)
		}
	}
	if !slices.ContainsFunc(d.Rows, func(row Row) bool { return row.Required }) {
		d.Rows = append(d.Rows, Row{Scenario: "*", Required: true, Status: Missing, Reason: "there is no required result at all"})
	}
	if slices.ContainsFunc(d.Rows, Row.Blocks) {
		d.Verdict = report.Failed
	}
	slices.SortStableFunc(d.Rows, func(a, b Row) int { return cmp.Or(cmp.Compare(a.Scenario, b.Scenario), cmp.Compare(a.Path, b.Path)) })
	d.Failures, d.Notes = j.group(d.Rows), j.idleWaivers()
	return d
}

func selects(selectors []Selector, name string) bool {
	return slices.ContainsFunc(selectors, func(s Selector) bool { return s.From == "" && exception.Matches(s.Scenario, name) })
}

// names gives the scenarios that have results, and those that the newest run of each was started with.
// The latter is how a lost shard is noticed.
func (j *judge) names() []string {
	batches := map[string][]string{}
	for _, run := range j.runs {
		batches[run.Scenario] = append([]string{run.Scenario}, run.Batch...)
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(batches))...))))
}

func (j *judge) required(selector Selector) (rows []Row) {
	for _, name := range j.names() {
		ran := slices.ContainsFunc(j.runs, func(run results.Run) bool { return run.Scenario == name && beginsAt(run, selector.From) })
		// A scenario that is named outright stays required.
		excepted := selector.Scenario != name && selects(j.Informing, name)
		if exception.Matches(selector.Scenario, name) && (ran || selector.From == "") && !excepted {
			rows = append(rows, j.scenario(name, selector, true)...)
		}
	}
	if len(rows) == 0 {
		rows = []Row{{Scenario: cmp.Or(selector.Scenario, "*"), Path: selector.From, Required: true, Status: Missing, Reason: "no result matches"}}
	}
	return rows
}

func beginsAt(run results.Run, from string) bool {
	wanted, anywhere := release.Parse(from)
	began, err := release.Parse(cmp.Or(run.Start.Version, run.Start.Requested))
	return anywhere != nil || (err == nil && wanted.Covers(began))
}

func (j *judge) evidence(selector Selector) []report.Evidence {
	for _, accepted := range [][]report.Evidence{selector.Evidence, j.Evidence} {
		if len(accepted) > 0 {
			return accepted
		}
	}
	return []report.Evidence{report.OpenShift, report.Kubernetes}
}

func rowOf(run results.Run, required bool, status Status, reason string) Row {
	return Row{Scenario: run.Scenario, Path: pathOf(run), Required: required, Status: status, Reason: reason, Dir: run.Dir, run: &run}
}

func keep(runs []results.Run, wanted func(results.Run) bool) []results.Run {
	return slices.DeleteFunc(slices.Clone(runs), func(run results.Run) bool { return !wanted(run) })
}

func (j *judge) eachRun(name string) (rows []Row) {
	for _, run := range keep(j.runs, func(run results.Run) bool { return run.Scenario == name }) {
		rows = append(rows, j.newest([]results.Run{run}, name, Selector{}, true)...)
	}
	if len(rows) == 0 {
		return j.newest(nil, name, Selector{}, true)
	}
	return rows
}

func (j *judge) scenario(name string, selector Selector, required bool) []Row {
	return j.newest(keep(j.runs, func(run results.Run) bool { return run.Scenario == name && beginsAt(run, selector.From) }), name, selector, required)
}

// newest judges the newest run on each path, of those that can count at all.
func (j *judge) newest(runs []results.Run, name string, selector Selector, required bool) (rows []Row) {
	if len(runs) == 0 {
		return []Row{{Scenario: name, Required: required, Status: Missing, Reason: "it has no result, though its batch has others; look for a lost shard"}}
	}
	accepted := j.evidence(selector)
	counts := func(run results.Run) bool {
		return slices.Contains(accepted, run.Evidence) || (run.Evidence == "" && run.Verdict != report.Passed)
	}
	mayBeOfCandidate := func(run results.Run) bool {
		maybe, _ := j.ofCandidate(run)
		return maybe
	}
	history := keep(runs, counts)
	for _, test := range []struct {
		status Status
		passes func(results.Run) bool
		reason func(results.Run) string
	}{
		{OtherRelease, mayBeOfCandidate, func(run results.Run) string { return "its newest result is not for " + j.Candidate }},
		{WeakEvidence, counts, func(run results.Run) string {
			return fmt.Sprintf("its evidence is %s, and the gate needs one of %v; its verdict was %s", cmp.Or(run.Evidence, "missing"), accepted, run.Verdict)
		}},
		{Stale, j.fresh, func(run results.Run) string { return "its newest result is from " + run.Started.Format(time.RFC3339) }},
	} {
		last := runs[len(runs)-1]
		if runs = keep(runs, test.passes); len(runs) == 0 {
			return []Row{rowOf(last, required, test.status, test.reason(last))}
		}
	}
	judged := map[string]bool{}
	for _, run := range slices.Backward(runs) {
		// Later runs of a path supersede an attempt that never learnt where it began.
		if asked := askedPath(run); !judged[asked] && (len(rows) == 0 || run.Start.Requested+run.Start.Version != "") {
			judged[asked] = true
			informs := slices.ContainsFunc(j.Informing, func(s Selector) bool {
				return s.From != "" && selector.From == "" && exception.Matches(s.Scenario, name) && beginsAt(run, s.From)
			})
			status, reason := j.judgeRun(run, history)
			rows = append(rows, rowOf(run, required && !informs, status, reason))
		}
	}
	return rows
}

func (j *judge) age(run results.Run) time.Duration {
	return j.now.Sub(run.Started) - time.Duration(run.Seconds*float64(time.Second))
}

func (j *judge) fresh(run results.Run) bool { return j.MaxAge == 0 || j.age(run) <= j.MaxAge }

// ofCandidate reports whether a run may be for the candidate, and whether it surely is. The
// doubt is that of a run which did not get to its last hop, and must only ever close the gate.
func (j *judge) ofCandidate(run results.Run) (maybe, surely bool) {
	last := run.Start
	for _, hop := range run.Hops {
		if hop.Operator == "" && len(hop.Unpaused) == 0 {
			last = hop
		}
	}
	wanted := j.candidate
	asked, _ := release.ParseRelease(last.Requested) // "latest" names none
	version, _ := release.Parse(last.Version)
	rolledBack := last.Version == last.From && asked.String() != "" && !release.SameImage(asked.Image, last.Image)
	switch {
	case j.Candidate == "":
		return true, true
	case last.Version != "" && !rolledBack:
		surely = release.SameImage(wanted.Image, last.Image) || (wanted.Image == "" && wanted.Version.Covers(version))
		return surely, surely
	}
	surely = release.SameImage(wanted.Image, asked.Image) || (wanted.Image == "" && asked.Version.Exact() && wanted.Version.Covers(asked.Version))
	open := asked.Version.IsZero() || wanted.Version.IsZero() || asked.Version.Covers(wanted.Version) || wanted.Version.Covers(asked.Version)
	return surely || (open && run.Verdict != report.Passed), surely
}

// pathOf gives the releases that a run went through, and askedPath the scenario's words for them.
func pathOf(run results.Run) string {
	return joinPath(run, func(hop report.Hop) string { return cmp.Or(hop.Version, hop.Requested) })
}

func askedPath(run results.Run) string {
	return joinPath(run, func(hop report.Hop) string { return cmp.Or(hop.Requested, hop.Version) }) + " on " + run.Topology + run.Platform
}

func joinPath(run results.Run, name func(report.Hop) string) string {
	words := []string{cmp.Or(name(run.Start), "?")}
	for _, hop := range run.Hops {
		if len(hop.Unpaused) == 0 {
			words = append(words, strings.TrimSpace(hop.Operator+" "+name(hop)))
		}
	}
	return strings.Join(words, " → ")
}
