package suites

import (
	"context"
	"fmt"
	"time"

	"github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/invariant"
	"github.com/hopcheck/hopcheck/suites/internal/phase"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
)

const (
	phaseGrace          = time.Minute
	simulatedPhaseGrace = 5 * time.Second
	// After a signal there is little time: Prow kills the process 15 s later.
	interruptedGrace    = 2 * time.Second
	interruptedTeardown = 4 * time.Second
	removalLimit        = time.Minute
)

// The phases, as messages name them.
const (
	setupName    = "Setup"
	beforeName   = "Before"
	duringName   = "During"
	afterName    = "After"
	teardownName = "Teardown"
)

type testInHop struct {
	test *listedTest
	hop  int
}

// runningPhase is one phase of one test.
type runningPhase struct {
	testInHop
	*phase.Run
	name string
}

// halted reports whether the run is ending, so that no further test should begin.
func (r *testRunner) halted(ctx context.Context) bool {
	return ctx.Err() != nil || r.report.Fatal != ""
}

// call runs a phase to its end. Body may be nil.
func (r *testRunner) call(ctx context.Context, subject testInHop, name string, body phaseFunc, step runner.TestHop) phase.Result {
	if body == nil {
		return phase.Result{}
	}
	if step.Interrupted {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, interruptedTeardown)
		defer cancel()
	}
	limit := r.cluster.Timings().Timeout
	// The built-in tests and a scenario's steps name their own waits.
	if !subject.test.builtIn && !subject.test.declared {
		step.Progress(fmt.Sprintf("running %s of %q, for up to %s", name, subject.test.Name, limit))
	}
	defer r.cleanups.watch(cleanupOwner{subject, body})()
	return r.finish(ctx, r.start(ctx, subject, name, body, step, limit))
}

func (r *testRunner) start(
	ctx context.Context, subject testInHop, name string, body phaseFunc, step runner.TestHop, limit time.Duration,
) *runningPhase {
	timings := r.cluster.Timings()
	settings := phase.Settings{
		Name:       name,
		About:      runner.TestRef(subject.test.Name),
		Limit:      limit,
		Eventually: timings.Confirm,
		// What holds for the whole settle period is then sure to be seen.
		Polling: min(max(timings.Settle/10, 10*time.Millisecond), time.Second),
	}
	running := phase.Start(ctx, settings, func(ctx context.Context, g gomega.Gomega, own *phase.Run) {
		body(ctx, g, Hop{number: step.Number, tests: r, test: subject.test, step: &step, phase: own})
	})
	return &runningPhase{testInHop: subject, Run: running, name: name}
}

// grace is how long a phase has to return once its context has ended.
func (r *testRunner) grace() time.Duration {
	if r.cluster.Snapshot().Simulated() {
		return simulatedPhaseGrace
	}
	return phaseGrace
}

// finish waits for a phase, and reports it unless it has passed.
func (r *testRunner) finish(ctx context.Context, running *runningPhase) phase.Result {
	running.Wait(func() time.Duration {
		if ctx.Err() != nil {
			return interruptedGrace
		}
		return r.grace()
	})
	r.ended = append(r.ended, running)
	result := running.Take()
	switch {
	case result.Fatal != nil:
		r.report.Fatal, r.report.BadInput = result.Fatal.Error(), usage.Is(result.Fatal)
	case result.CutShort && ctx.Err() != nil && running.name != teardownName:
		// A signal has ended the phase, and so its failure says nothing.
	case result.Verdict.Fails():
		r.recordFindings(running.testInHop, result, running.name == setupName || running.name == beforeName)
	case result.Verdict.Skipped != "" && running.name != teardownName:
		r.skip(running.testInHop, result.Verdict.Skipped, result.Missed)
	}
	return result
}

func (r *testRunner) recordFindings(subject testInHop, result phase.Result, preparing bool) {
	if !result.Verdict.Fails() {
		return
	}
	r.record(subject, runner.TestOutcome{
		Verdict:  result.Verdict,
		Seconds:  result.Seconds,
		NotSetUp: preparing || result.Untested,
		CutShort: result.CutShort,
		Files:    result.Files,
	})
}

// skip leaves a test out of the rest of a hop. Incomplete is true if that is only because the run missed the hop's beginning.
func (r *testRunner) skip(subject testInHop, reason string, incomplete bool) {
	r.dropped[subject] = true
	r.record(subject, runner.TestOutcome{Verdict: invariant.Skip("%s", reason), Incomplete: incomplete})
}

func (r *testRunner) record(subject testInHop, outcome runner.TestOutcome) {
	test := subject.test
	outcome.Test = test.Name
	outcome.Hop = subject.hop
	outcome.Rule = test.rule
	outcome.Remedy = test.remedy
	r.report.Outcomes = append(r.report.Outcomes, outcome)
}
