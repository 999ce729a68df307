// Package minimize finds the smallest scenario that fails for the same cause as a captured cluster.
//
// A recipe for the cause's rule writes a draft, and offers each piece that may not be needed as a part.
// The search runs drafts until one fails with the same root, and then drops the parts that it can.
package minimize

import (
	"context"
	"fmt"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/flowyaml"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// Search is what to minimize, and how to try a scenario.
type Search struct {
	Capture *snapshot.Snapshot
	// Base has the captured cluster's shape, and the path to take.
	Base      *scenario.Scenario
	Anonymize bool
	// Run runs a scenario file on a fresh cluster. An error ends the search.
	Run      func(ctx context.Context, text string) (report.Result, error)
	Progress func(line string)
}

// Answer is how a search ended.
type Answer struct {
	SchemaVersion int `json:"schemaVersion"`
	// Verdict is "passed" if there is a scenario, and otherwise "error", with a Reason.
	Verdict report.Verdict `json:"verdict"`
	Reason  string         `json:"reason,omitempty"`
	// Causes holds the one on which the scenario failed, under the scenario's names.
	Causes   []diagnose.Cause `json:"causes"`
	Scenario string           `json:"scenario,omitempty"`
	Runs     int              `json:"runs"`
}

// search is the state of one call of Minimize.
type search struct {
	Search
	cause diagnose.Cause
	names *names
	// results holds those of the scenarios that have been run, by their text.
	results map[string]report.Result
}

// Minimize gives an error only if a run could not be made.
func (s Search) Minimize(ctx context.Context) (Answer, error) {
	answer := Answer{SchemaVersion: 1, Verdict: report.Error, Causes: []diagnose.Cause{}}
	cause, lacking := firstCause(s.Capture, s.Base)
	if lacking != "" {
		answer.Reason = "there is no cause to reproduce: " + lacking
		return answer, nil
	}
	s.Progress(fmt.Sprintf("the cause is %s [%s]", redact.Line(cause.Headline(), 300), cause.Rule))
	state := &search{Search: s, cause: cause, names: newNames(s.Anonymize), results: map[string]report.Result{}}
	best, obstacle, err := state.reproduce(ctx)
	if err == nil && obstacle == "" {
		best, err = state.shrink(ctx, best)
	}
	answer.Runs = len(state.results)
	if err != nil {
		return answer, err
	}
	if obstacle != "" {
		answer.Reason = state.explain(obstacle)
		return answer, nil
	}
	answer.Verdict = report.Passed
	answer.Causes = best.result.Causes[:1]
	answer.Scenario = state.heading(best) + best.text
	return answer, nil
}

// firstCause gives the cause to reproduce, or else why there is none.
func firstCause(capture *snapshot.Snapshot, base *scenario.Scenario) (cause diagnose.Cause, lacking string) {
	diagnosis := diagnose.Diagnose(capture, diagnose.SavedQuestion(capture))
	if diagnosis.Verdict == diagnose.Stuck && len(diagnosis.Causes) > 0 {
		return diagnosis.Causes[0], ""
	}
	forecast := diagnose.Preflight(capture, diagnose.Intent{Hop: base.Path[0], Offers: diagnose.OffersIgnored})
	switch {
	case len(forecast.Causes) > 0:
		return forecast.Causes[0], ""
	case diagnosis.Reason != "":
		return cause, diagnosis.Reason
	}
	return cause, fmt.Sprintf("the cluster is %s and not stuck, and a preflight of the hop to %s finds no blocker",
		diagnosis.Verdict, forecast.To)
}

func (s *search) explain(obstacle string) string {
	reason := fmt.Sprintf("%s [%s] cannot be reproduced: %s", s.cause.Object, s.cause.Rule, obstacle)
	if len(s.cause.Collect) > 0 {
		reason += "; collect what the capture lacks with: " + strings.Join(s.cause.Collect, "; ")
	}
	return reason
}

// heading quotes no message of the cluster's in an anonymized scenario, since one can hold any name.
func (s *search) heading(best trial) string {
	paragraphs := []string{
		fmt.Sprintf("On a fresh local cluster this fails on %s [%s].", best.draft.rootName(), best.result.Causes[0].Rule),
	}
	if len(best.draft.parts) > 0 {
		paragraphs = append(paragraphs, "Each of these is needed for it to fail: "+namesOf(best.draft.parts)+".")
	}
	if !s.Anonymize {
		paragraphs = append(paragraphs, "In the capture: "+redact.Line(s.cause.Headline(), 240))
	}
	return flowyaml.Comment(append(paragraphs, best.draft.remarks...)...)
}
