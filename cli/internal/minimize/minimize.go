// Package minimize finds the smallest scenario that fails for the same cause as a captured cluster.
//
// A recipe for the cause's rule writes a draft, and offers each piece that may not be needed as a part.
// The search runs drafts until one fails with the same root, and then drops the parts that it can.
package minimize

import (
	"context"
	"fmt"
	"maps"
	"slices"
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

// choice is which draft to write.
type choice struct {
	// inPlace puts the root among the platform's own workloads. Otherwise placeholders for those get a namespace of their own.
	inPlace bool
	// extras adds the parts that are not in the cause's chain.
	extras  bool
	dropped map[string]bool
}

func (c choice) without(parts []part) choice {
	dropped := map[string]bool{}
	maps.Copy(dropped, c.dropped)
	for _, part := range parts {
		dropped[part.name] = true
	}
	c.dropped = dropped
	return c
}

// trial is a draft that has been run.
type trial struct {
	choice
	draft  *draft
	text   string
	result report.Result
}

func (t trial) reproduces() bool {
	return t.result.Verdict == report.Failed && len(t.result.Causes) > 0 && t.draft.isSame(t.result.Causes[0])
}

func (t trial) outcome() string {
	switch result := t.result; {
	case t.reproduces():
		return "failed on " + result.Causes[0].Object.String() + ", the same cause"
	case result.Verdict == report.Passed:
		return "passed"
	case len(result.Causes) > 0:
		return fmt.Sprintf("failed for another cause [%s]: %s", result.Causes[0].Rule, redact.Line(result.Causes[0].Headline(), 240))
	}
	return "did not get as far as the cause: " + redact.Line(t.result.Reason, 240)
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

// reproduce gives the first draft that fails for the cause, or else what stood in the way.
func (s *search) reproduce(ctx context.Context) (found trial, obstacle string, err error) {
	for _, next := range []choice{{inPlace: true}, {}, {extras: true}} {
		d := s.write(next)
		if d.obstacle != "" {
			return found, d.obstacle, nil
		}
		if next.inPlace && !d.usesPlatform {
			continue
		}
		found, err = s.try(ctx, next, "with "+d.contents())
		if err != nil || found.reproduces() {
			return found, "", err
		}
	}
	return found, fmt.Sprintf("with %s, a fresh local cluster %s", found.draft.contents(), found.outcome()), nil
}

// shrink tries the extras in halves, since most of those can go, and then the chain's parts one by one, since most must stay.
func (s *search) shrink(ctx context.Context, best trial) (trial, error) {
	var extras []part
	var queue [][]part
	for _, offered := range best.draft.parts {
		if offered.extra {
			extras = append(extras, offered)
		} else {
			queue = append(queue, []part{offered})
		}
	}
	queue = slices.Insert(queue, 0, extras)
	for len(queue) > 0 {
		// A part may have gone already, with the one that held it.
		group := slices.DeleteFunc(slices.Clone(queue[0]), func(p part) bool { return !slices.Contains(best.draft.parts, p) })
		queue = queue[1:]
		if len(group) == 0 {
			continue
		}
		smaller, err := s.try(ctx, best.without(group), "without "+namesOf(group))
		switch half := len(group) / 2; {
		case err != nil:
			return best, err
		case smaller.reproduces():
			best = smaller
		case half > 0:
			queue = slices.Insert(queue, 0, group[:half], group[half:])
		}
	}
	return best, nil
}

// try runs a draft, unless the very same has been run.
func (s *search) try(ctx context.Context, next choice, description string) (trial, error) {
	t := trial{choice: next, draft: s.write(next)}
	var err error
	t.text, err = t.draft.text()
	if err != nil {
		return t, fmt.Errorf("write a scenario: %w", err)
	}
	var known bool
	t.result, known = s.results[t.text]
	if known {
		return t, nil
	}
	number := len(s.results) + 1
	s.Progress(fmt.Sprintf("run %d: %s", number, description))
	t.result, err = s.Run(ctx, t.text)
	if err != nil {
		return t, err
	}
	s.results[t.text] = t.result
	s.Progress(fmt.Sprintf("run %d %s (%.0fs)", number, t.outcome(), t.result.Seconds))
	return t, nil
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
	paragraphs := []string{fmt.Sprintf("On a fresh local cluster this fails on %s [%s].", best.draft.rootName(), best.result.Causes[0].Rule)}
	if len(best.draft.parts) > 0 {
		paragraphs = append(paragraphs, "Each of these is needed for it to fail: "+namesOf(best.draft.parts)+".")
	}
	if !s.Anonymize {
		paragraphs = append(paragraphs, "In the capture: "+redact.Line(s.cause.Headline(), 240))
	}
	return flowyaml.Comment(append(paragraphs, best.draft.remarks...)...)
}
