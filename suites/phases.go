package suites

import (
	"context"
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
	ended, during []*runningPhase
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
		r.recordFindings(ended.testInHop, late, false)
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

// check makes an error end the run. It reports whether there was none.
func (r *testRunner) check(err error) bool {
	if err != nil {
		r.report.Fatal, r.report.BadInput = err.Error(), usage.Is(err)
	}
	return err == nil
}

// unmetRequirement says why the cluster does not fit a test, or gives "".
func (r *testRunner) unmetRequirement(ctx context.Context, test *listedTest) string {
	unmet, known := r.unmet[test]
	if !known {
		var err error
		unmet, err = r.cluster.Unmet(ctx, test.Requires)
		r.check(err)
		r.unmet[test] = unmet
	}
	return unmet
}

func (r *testRunner) setUp(ctx context.Context, step runner.TestHop) {
	due := slices.DeleteFunc(slices.Clone(r.tests), func(test *listedTest) bool {
		state := step.State.Tests[test.Name]
		return state.SetUp || state.Skipped != "" || r.nextHopOf(test, step.Number) == 0 || r.unmetRequirement(ctx, test) != ""
	})
	if r.halted(ctx) || !r.register(ctx, step, due) {
		return
	}
	next := step
	next.Number = step.Number + 1
	next.Spec = r.scenario.Path[step.Number]
	next.From = step.Target()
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
			r.check(step.Checkpoint())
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
	for _, test := range r.readyTests(ctx, step, !step.Joined) {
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

// prepare records the objects as they are before the hop. It comes after every Before, so that no test blames the hop
// for what another test has changed.
func (r *testRunner) prepare(ctx context.Context, step runner.TestHop) {
	r.preparedHop = step.Number
	for _, test := range r.readyTests(ctx, step, false) {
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

// readyTests gives the tests that go on in a hop, and skips those that cannot. InTime is true if their Before is about to run.
func (r *testRunner) readyTests(ctx context.Context, step runner.TestHop, inTime bool) (ready []*listedTest) {
	for _, test := range r.tests {
		subject, state := testInHop{test, step.Number}, step.State.Tests[test.Name]
		missedSetup := test.Setup != nil && !state.SetUp
		missedBefore := test.Before != nil && state.Before != step.Number && !inTime
		switch {
		case !r.takesPart(test, step.Number) || r.dropped[subject]:
		case r.unmetRequirement(ctx, test) != "":
			r.skip(subject, "the test requires "+r.unmetRequirement(ctx, test), false)
		case state.Skipped != "" && !test.builtIn:
			r.skip(subject, state.Skipped, false)
		case (missedSetup || missedBefore) && !test.builtIn:
			r.skip(subject, "the test was not set up when the hop began", true)
		default:
			ready = append(ready, test)
		}
	}
	if !r.register(ctx, step, ready) {
		return nil
	}
	return ready
}

func (r *testRunner) startDuring(ctx context.Context, step runner.TestHop) {
	tests := slices.DeleteFunc(r.readyTests(ctx, step, false), func(test *listedTest) bool { return test.During == nil })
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
	for _, test := range r.readyTests(ctx, step, false) {
		subject := testInHop{test, step.Number}
		result := r.call(ctx, subject, afterName, test.After, step)
		if r.halted(ctx) {
			return
		}
		if !result.Verdict.Fails() && !r.dropped[subject] {
			r.record(subject, runner.TestOutcome{Verdict: result.Verdict, Seconds: result.Seconds})
		}
	}
}
