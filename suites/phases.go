package suites

import (
	"context"
	"errors"
	"slices"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/edit"
	"github.com/hopcheck/hopcheck/suites/internal/live"
	"github.com/hopcheck/hopcheck/suites/internal/memory"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
)

// testRunner runs the phases of a scenario's tests on a live cluster. It implements runner.Tests.
type testRunner struct {
	scenario *scenario.Scenario
	cluster  *live.Cluster
	// dir is the run's folder.
	dir                    string
	observe, keep, resumed bool
	tests                  []*listedTest
	stepOf                 func(number int) runner.TestHop
	// selected reports whether the filters leave a test in a hop.
	selected func(test *listedTest, hop int) bool
	// cleanups is told just before and just after phases run, so that it can tell whose DeferCleanup fails later.
	cleanups cleanupWatcher
	// hasSpecs is true if there are AfterHop specs, which may want namespaces too.
	hasSpecs bool

	namespaces namespaces
	// memory and editor are nil until the run's state is known.
	memory *memory.Store
	editor *edit.Editor
	// preparedHop is the last hop that this process has seen from its beginning.
	preparedHop int
	// unmet holds what the cluster lacks for each test that has been asked about.
	unmet map[*listedTest]string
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
	r.listChanges(step)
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
func (r *testRunner) enlist(ctx context.Context, step runner.TestHop, tests []*listedTest) (stored bool) {
	state := step.State
	if state.Tests == nil {
		state.Tests = map[string]runner.TestState{}
	}
	changed, needsOwner := false, r.hasSpecs || len(r.scenario.Workloads.Manifests) > 0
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
	if !r.open(ctx, step) {
		return false
	}
	if !changed {
		return true
	}
	return r.succeeds(step.Checkpoint())
}

// succeeds ends the run if there is an error.
func (r *testRunner) succeeds(err error) bool {
	if err != nil {
		r.report.Fatal, r.report.BadInput = err.Error(), usage.Is(err)
	}
	return err == nil
}

// open takes over what an earlier process of the run has left, and gets ready to change the cluster.
func (r *testRunner) open(ctx context.Context, step runner.TestHop) (opened bool) {
	if r.editor != nil && r.namespaces.owner == step.State.Owner {
		return true
	}
	r.namespaces.owner = step.State.Owner
	var err error
	r.memory, err = memory.Open(r.dir, r.cluster.Client, func(ctx context.Context) (string, error) {
		if r.observe {
			return "", errors.New("--observe changes nothing")
		}
		return r.namespaces.of(ctx, runner.Prefix+"memory")
	})
	if err == nil {
		r.editor, err = edit.New(ctx, r.cluster.Client, r.memory, step.State.Owner, r.cluster.Timings().Stall)
	}
	return r.succeeds(err)
}

// listChanges puts them into the run's state, so that the result of a run that is killed names them too.
func (r *testRunner) listChanges(step runner.TestHop) {
	if r.editor != nil {
		step.State.Changed = r.editor.Outstanding()
	}
}

// lacks says why the cluster does not fit a test, or gives "".
func (r *testRunner) lacks(ctx context.Context, test *listedTest) string {
	unmet, known := r.unmet[test]
	if !known {
		var err error
		unmet, err = r.cluster.Unmet(ctx, test.Requires)
		r.succeeds(err)
		r.unmet[test] = unmet
	}
	return unmet
}

func (r *testRunner) setUp(ctx context.Context, step runner.TestHop) {
	due := slices.DeleteFunc(slices.Clone(r.tests), func(test *listedTest) bool {
		state := step.State.Tests[test.Name]
		return state.SetUp || state.Skipped != "" || r.nextHopOf(test, step.Number) == 0 || r.lacks(ctx, test) != ""
	})
	if r.halted(ctx) || !r.enlist(ctx, step, due) {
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
		if test.declared && test.Setup != nil {
			// What it has changed may take long to settle, and a resumed run must not change it twice.
			r.listChanges(step)
			r.succeeds(step.Checkpoint())
		}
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
	for _, test := range r.ready(ctx, step, !step.Joined) {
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
	if !step.Joined {
		r.prepare(ctx, step)
	}
}

// prepare comes after every Before, so that no test takes what another has changed for the hop's doing.
func (r *testRunner) prepare(ctx context.Context, step runner.TestHop) {
	r.preparedHop = step.Number
	for _, test := range r.ready(ctx, step, false) {
		subject := testInHop{test, step.Number}
		result := r.call(ctx, subject, beforeName, test.prepare, beforeRequest(step))
		if r.halted(ctx) {
			return
		}
		if result.Verdict.Fails() {
			r.dropped[subject] = true
		}
	}
}

// ready gives the tests that go on in a hop, and skips those that cannot. InTime is true if their Before is about to run.
func (r *testRunner) ready(ctx context.Context, step runner.TestHop, inTime bool) (ready []*listedTest) {
	for _, test := range r.tests {
		subject, state := testInHop{test, step.Number}, step.State.Tests[test.Name]
		missedSetup := test.Setup != nil && !state.SetUp
		missedBefore := test.Before != nil && state.Before != step.Number && !inTime
		switch {
		case !r.takesPart(test, step.Number) || r.dropped[subject]:
		case r.lacks(ctx, test) != "":
			r.skip(subject, "the test requires "+r.lacks(ctx, test), false)
		case state.Skipped != "" && !test.builtIn:
			r.skip(subject, state.Skipped, false)
		case (missedSetup || missedBefore) && !test.builtIn:
			r.skip(subject, "the test was not set up when the hop began", true)
		default:
			ready = append(ready, test)
		}
	}
	if !r.enlist(ctx, step, ready) {
		return nil
	}
	return ready
}

func (r *testRunner) startDuring(ctx context.Context, step runner.TestHop) {
	tests := slices.DeleteFunc(r.ready(ctx, step, false), func(test *listedTest) bool { return test.During == nil })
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
	for _, test := range r.ready(ctx, step, false) {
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
