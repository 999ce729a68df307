package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/invariant"
	"github.com/hopcheck/hopcheck/suites/internal/knownissue"
)

// check is a judgement of a hop as a whole. Its failure does not stop the run.
type check struct {
	title, label string
	// rule is its name in causes and known issues.
	rule, remedy string
	judge        func(invariant.Hop) invariant.Verdict
}

// Verify judges what happened during a hop that has converged, and runs the tests' After.
// A check that fails is no error: later hops go on.
func (r *Run) Verify(ctx context.Context, hop int) error {
	s := r.steps[hop]
	if s.Done {
		return nil
	}
	noAlerts := r.readAlerts(ctx, s)
	if ctx.Err() != nil {
		return ErrInterrupted
	}
	seen := r.observedHop(s, s.status.Cluster)
	seen.NoAlerts = noAlerts
	s.record.Disruption = nil
	s.record.UnobservedSeconds = seen.Unobserved().Round(time.Millisecond).Seconds()
	for _, c := range r.hopChecks(s) {
		r.recordVerdict(ctx, s, c, c.judge(seen))
	}
	r.timeline.End(s.interval(), r.env.Clock.Now())
	r.readChanges(ctx, s)
	return orInterrupted(ctx, r.runTests(ctx, After, s))
}

func (r *Run) observedHop(s *step, cluster *snapshot.Snapshot) invariant.Hop {
	return invariant.Hop{
		Window:     r.timeline.Since(s.record.Started),
		Cluster:    cluster,
		Limits:     r.scenario.Invariants,
		Redirected: s.Redirect != nil,
	}
}

func (r *Run) hopChecks(s *step) []check {
	checks := r.disruptionChecks(s)
	add := func(rule, title, remedy string, judge func(invariant.Hop) invariant.Verdict) {
		checks = append(checks, check{title: Prefix + title, label: "invariants", rule: rule, remedy: remedy, judge: judge})
	}
	for _, known := range invariant.Invariants() {
		add(known.Name, known.Title, known.Remedy, known.Judge)
	}
	if s.hop.ProveGate {
		add(knownissue.GateCheck, "Admin gate blocks the hop until acknowledged",
			"check that the release has a gate, and that nobody acknowledged it before",
			func(invariant.Hop) invariant.Verdict { return adminGateOutcome(s) })
	}
	if len(s.hop.Unpause) > 0 {
		add(knownissue.RebootsCheck, "Nodes of paused pools reboot once", "find in the timeline what else rebooted the node",
			func(seen invariant.Hop) invariant.Verdict { return seen.Vouch("Node", r.rebootedOnce(s, seen)) })
	}
	add(knownissue.InventoryCheck, "Platform keeps its operators and workloads", "find in the audit log who removed it or scaled it down",
		func(seen invariant.Hop) invariant.Verdict { return s.Inventory.Kept(seen.Cluster, s.Target) })
	return checks
}

// rebootedOnce judges each pool that the hop unpauses, over all the hops for which it was paused.
func (r *Run) rebootedOnce(s *step, seen invariant.Hop) (verdict invariant.Verdict) {
	for _, pool := range s.From.Paused {
		if slices.Contains(s.Target.Paused, pool) {
			continue
		}
		first := s.number
		for first > 1 && slices.Contains(r.steps[first-1].Target.Paused, pool) {
			first--
		}
		seen.From = r.steps[first].record.Started
		verdict.Findings = append(verdict.Findings, seen.RebootedOnce(pool)...)
	}
	return verdict
}

// withUnobservedTime adds to a pass's note how much of its hop went unobserved.
func withUnobservedTime(note string, s *step) string {
	if s.record.UnobservedSeconds == 0 {
		return note
	}
	gap := time.Duration(s.record.UnobservedSeconds * float64(time.Second)).Round(time.Second)
	return strings.TrimPrefix(fmt.Sprintf("%s; %s of the hop went unobserved", note, gap), "; ")
}
