package gate

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/e2e/report"
)

// Failure is one cause, and the rows that share it.
type Failure struct {
	Rule   string `json:"rule"`
	Object string `json:"object"`
	// Summary is that of the first row.
	Summary   string   `json:"summary"`
	Scenarios []string `json:"scenarios"`
	// FirstSeen is the start of the oldest earlier run with this cause. A new one has none.
	New       bool      `json:"new"`
	FirstSeen time.Time `json:"firstSeen,omitzero"`
}

// generated matches what differs between clusters in an object's name: a pod's suffixes, our own namespace, a node.
var generated = regexp.MustCompile(`(-[bcdfghjklmnpqrstvwxz2456789]{8,10})?-[bcdfghjklmnpqrstvwxz2456789]{5}$|(hopcheck|run|hc)-[a-z2-7]{8}\b|\bip-\d+-\d+-\d+-\d+[\w.-]*`)

func failureOf(run results.Run) (failure Failure) {
	if len(run.Causes) == 0 {
		return Failure{Rule: "unexplained", Summary: run.Reason}
	}
	cause := run.Causes[0]
	if cause.Object.Kind == "Node" {
		cause.Object.Name = "*"
	}
	return Failure{Rule: cause.Rule, Object: generated.ReplaceAllString(cause.Object.String(), "*"), Summary: cause.Summary}
}

func (f Failure) same(other Failure) bool { return f.Rule == other.Rule && f.Object == other.Object }

// group puts new causes first, and then those that fail the most.
func (j *judge) group(rows []Row) []Failure {
	failures, current := []Failure{}, map[string]bool{}
	for _, row := range rows {
		if current[row.Dir] = true; row.run == nil || row.run.Verdict != report.Failed {
			continue
		}
		failure := failureOf(*row.run)
		i := slices.IndexFunc(failures, failure.same)
		if i < 0 {
			i, failure.New = len(failures), true
			failures = append(failures, failure)
		}
		failures[i].Scenarios = append(failures[i].Scenarios, row.Scenario)
	}
	for _, run := range j.runs {
		if i := slices.IndexFunc(failures, failureOf(run).same); i >= 0 && run.Verdict == report.Failed && !current[run.Dir] && failures[i].New {
			failures[i].New, failures[i].FirstSeen = false, run.Started
		}
	}
	slices.SortStableFunc(failures, func(a, b Failure) int {
		return cmp.Or(cmp.Compare(min(a.FirstSeen.Unix(), 0), min(b.FirstSeen.Unix(), 0)), len(b.Scenarios)-len(a.Scenarios))
	})
	return failures
}
