package suites

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/live"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
)

// testRunner runs the phases of a scenario's tests on a live cluster. It implements runner.Tests.
type testRunner struct {
	scenario *scenario.Scenario
	cluster  *live.Cluster
	observe  bool
	tests    []*listedTest
	stepOf   func(number int) runner.TestHop
	// selected reports whether the filters leave a test in a hop.
	selected func(test *listedTest, hop int) bool
	// cleanups is told just before and just after phases run, so that it can tell whose DeferCleanup fails later.
	cleanups cleanupWatcher
	// hasSpecs is true if there are AfterHop specs, which may want namespaces too.
	hasSpecs bool

	namespaces namespaces
	// ended are the phases that have been reported, and during those that run beside the present hop.
	ended, during []*turn
	endDuring     func()
	// dropped holds the tests that take no further part in a hop.
	dropped map[testInHop]bool
	// report is what has not been given to the runner yet.
	report runner.TestReport
	// specAbout is the object that the running AfterHop spec has named.
	specAbout snapshot.Ref
}

// Run implements runner.Tests.
func (r *testRunner) Run(ctx context.Context, name runner.TestPhase, step runner.TestHop) runner.TestReport {
	for _, ended := range r.ended {
		// Whatever comes in now is from a cleanup or a stray goroutine, whose context was bound to have ended.
		late := ended.Take()
		late.CutShort = false
		r.fileFindings(ended.testInHop, late, false)
	}
	switch name {
	case runner.Setup:
		r.setUp(ctx, step)
	case runner.Before:
		r.before(ctx, step)
	case runner.StartDuring:
		r.startDuring(ctx, step)
	case runner.StopDuring:
		r.stopDuring(ctx)
	case runner.After:
		r.after(ctx, step)
	case runner.Teardown:
		r.tearDown(ctx, step)
	case runner.Collect:
	}
	report := r.report
	r.report = runner.TestReport{}
	return report
}

func (r *testRunner) takesPart(test *listedTest, hop int) bool {
	return test.testCase().IsFor(hop) && (test.builtIn || r.selected(test, hop))
}

// nextHopOf gives the first hop after a step that the test takes part in, or 0.
func (r *testRunner) nextHopOf(test *listedTest, step int) int {
	for hop := step + 1; hop <= len(r.scenario.Path); hop++ {
		if r.takesPart(test, hop) {
			return hop
		}
	}
	return 0
}

// enlist stores, before any of their code runs, that these tests are owed a Teardown and may have namespaces.
func (r *testRunner) enlist(step runner.TestHop, tests []*listedTest) (stored bool) {
	state := step.State
	if state.Tests == nil {
		state.Tests = map[string]runner.TestState{}
	}
	changed, needsOwner := false, r.hasSpecs
	for _, test := range tests {
		_, known := state.Tests[test.Name]
		if !known {
			state.Tests[test.Name] = runner.TestState{}
			changed = true
		}
		needsOwner = needsOwner || !test.builtIn || test.During != nil
	}
	if needsOwner && state.Owner == "" && !r.observe {
		state.Owner = newOwner()
		changed = true
	}
	if r.namespaces.owner != state.Owner {
		r.namespaces.owner = state.Owner
	}
	if !changed {
		return true
	}
	err := step.Checkpoint()
	if err != nil {
		r.report.Fatal = err.Error()
	}
	return err == nil
}

func (r *testRunner) setUp(ctx context.Context, step runner.TestHop) {
	due := slices.DeleteFunc(slices.Clone(r.tests), func(test *listedTest) bool {
		state := step.State.Tests[test.Name]
		return state.SetUp || state.Skipped != "" || r.nextHopOf(test, step.Number) == 0
	})
	if !r.enlist(step, due) {
		return
	}
	next := step
	next.Number, next.Spec, next.From = step.Number+1, r.scenario.Path[step.Number], step.Target()
	next = beforeRequest(next)
	for _, test := range due {
		result := r.call(ctx, testInHop{test, r.nextHopOf(test, step.Number)}, setupName, test.Setup, next)
		if r.halted(ctx) {
			return
		}
		state := runner.TestState{Skipped: result.Verdict.Skipped}
		if result.Verdict.Fails() {
			state.Skipped = "the test could not be set up"
		}
		state.SetUp = state.Skipped == ""
		step.State.Tests[test.Name] = state
	}
}

// beforeRequest gives a hop the target that the scenario names, since the cluster has not resolved one yet.
func beforeRequest(hop runner.TestHop) runner.TestHop {
	target := hop.From
	if wanted, err := hop.Spec.Release(); err == nil && hop.Spec.OfCluster() {
		target.Version, target.Image = wanted.Version.String(), wanted.Image
	}
	hop.Target = func() converge.Target { return target }
	return hop
}

func (r *testRunner) before(ctx context.Context, step runner.TestHop) {
	for _, test := range r.ready(step, !step.Joined) {
		result := r.call(ctx, testInHop{test, step.Number}, beforeName, test.Before, beforeRequest(step))
		if r.halted(ctx) {
			return
		}
		if result.Verdict.Fails() {
			r.dropped[testInHop{test, step.Number}] = true
			continue
		}
		state := step.State.Tests[test.Name]
		state.Before = step.Number
		step.State.Tests[test.Name] = state
	}
}

// ready gives the tests that go on in a hop, and skips those that cannot. InTime is true if their Before is about to run.
func (r *testRunner) ready(step runner.TestHop, inTime bool) (ready []*listedTest) {
	for _, test := range r.tests {
		subject, state := testInHop{test, step.Number}, step.State.Tests[test.Name]
		missedSetup := test.Setup != nil && !state.SetUp
		missedBefore := test.Before != nil && state.Before != step.Number && !inTime
		switch {
		case !r.takesPart(test, step.Number) || r.dropped[subject]:
		case state.Skipped != "" && !test.builtIn:
			r.skip(subject, state.Skipped, false)
		case (missedSetup || missedBefore) && !test.builtIn:
			r.skip(subject, "the test was not set up when the hop began", true)
		default:
			ready = append(ready, test)
		}
	}
	if !r.enlist(step, ready) {
		return nil
	}
	return ready
}

func (r *testRunner) startDuring(ctx context.Context, step runner.TestHop) {
	tests := slices.DeleteFunc(r.ready(step, false), func(test *listedTest) bool { return test.During == nil })
	var bodies []cleanupOwner
	for _, test := range tests {
		bodies = append(bodies, cleanupOwner{testInHop{test, step.Number}, test.During})
	}
	r.endDuring = r.cleanups.watch(bodies...)
	for _, test := range tests {
		r.during = append(r.during, r.start(ctx, testInHop{test, step.Number}, duringName, test.During, step, 0))
	}
}

func (r *testRunner) stopDuring(ctx context.Context) {
	for _, running := range r.during {
		running.Stop()
	}
	for _, running := range r.during {
		r.finish(ctx, running)
	}
	if r.endDuring != nil {
		r.endDuring()
	}
	r.during, r.endDuring = nil, nil
}

func (r *testRunner) after(ctx context.Context, step runner.TestHop) {
	for _, test := range r.ready(step, false) {
		subject := testInHop{test, step.Number}
		result := r.call(ctx, subject, afterName, test.After, step)
		if r.halted(ctx) {
			return
		}
		if !result.Verdict.Fails() && !r.dropped[subject] {
			r.file(subject, runner.TestOutcome{Verdict: result.Verdict, Seconds: result.Seconds})
		}
	}
}

func (r *testRunner) tearDown(ctx context.Context, step runner.TestHop) {
	step.Number = max(step.Number, 1)
	for _, test := range r.tests {
		if _, owed := step.State.Tests[test.Name]; owed || test.builtIn {
			r.call(ctx, testInHop{test, step.Number}, teardownName, test.Teardown, step)
		}
	}
	step.State.Tests = nil
	r.namespaces.owner = step.State.Owner
	if r.namespaces.owner == "" || !r.cluster.Outlives() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, r.removalLimit(step))
	defer cancel()
	if err := r.namespaces.removeAll(ctx); err != nil {
		r.report.Notes = append(r.report.Notes, fmt.Sprintf("the tests' namespaces could not be removed: %v", err))
		return
	}
	step.State.Owner = ""
}

// removalLimit is short if the process is about to be killed, or the cluster does not answer.
func (r *testRunner) removalLimit(step runner.TestHop) time.Duration {
	if step.Interrupted || r.cluster.Snapshot().Stale() != nil {
		return interruptedTeardown
	}
	return removalLimit
}
