package suites

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
	"github.com/hopcheck/hopcheck/suites/internal/steps"
)

func (r *testRunner) tearDown(ctx context.Context, step runner.TestHop) {
	step.Number = max(step.Number, 1)
	if !r.open(ctx, step) {
		return
	}
	// Whoever keeps a failed run's cluster wants to see it as it was.
	keepAll := r.keep && step.Failed
	left := map[string]runner.TestState{}
	for _, test := range r.tests {
		state, owed := step.State.Tests[test.Name]
		switch {
		case test.builtIn && keepAll:
		case owed && test.declared && (keepAll || r.waitsForResume(test, step)):
			left[test.Name] = state
		case owed || test.builtIn:
			r.call(ctx, testInHop{test, step.Number}, teardownName, test.Teardown, step)
		}
	}
	r.noteCommands(step)
	step.State.Tests = left
	if keepAll {
		if len(left) > 0 || r.cluster.Workloads.Present {
			r.notef("the run has not passed, so --keep leaves the workloads and the scenario's tests as they are")
		}
		return
	}
	if len(left) > 0 {
		r.notef("the scenario's tests are left as they are, so that --resume can continue them")
	}
	ctx, cancel := context.WithTimeout(ctx, r.removalLimit(step))
	defer cancel()
	r.putBack(ctx, step)
	if len(left) == 0 {
		r.removeNamespacesAndMemory(ctx, step)
	}
}

// waitsForResume reports a test that would be lost to a resumed run if its changes were put back now. One with
// teardown steps has asked for those on every ending.
func (r *testRunner) waitsForResume(test *listedTest, step runner.TestHop) bool {
	return step.Resumable && test.Teardown == nil && r.cluster.Outlives()
}

func (r *testRunner) putBack(ctx context.Context, step runner.TestHop) {
	if !r.cluster.Outlives() {
		return
	}
	var stay []string
	for name := range step.State.Tests {
		stay = append(stay, steps.Label(name))
	}
	r.editor.PutBack(ctx, func(by string) bool { return !slices.Contains(stay, by) }, step.Progress)
}

// noteCommands names the tests whose changes hopcheck cannot know.
func (r *testRunner) noteCommands(step runner.TestHop) {
	if !r.cluster.Outlives() {
		return
	}
	for _, test := range r.tests {
		_, began := step.State.Tests[test.Name]
		// A resumed run cannot tell which commands its earlier process started.
		if test.ranCommand.Load() || (r.resumed && began && r.canRunCommands(test.Name)) {
			r.notef("hopcheck cannot undo whatever the commands of %s have changed", steps.Label(test.Name))
		}
	}
}

func (r *testRunner) canRunCommands(test string) bool {
	runsContainers := !r.cluster.Snapshot().Simulated()
	isCommand := func(s scenario.Step) bool { return s.Run != nil || (s.Exec != nil && runsContainers) }
	return slices.ContainsFunc(r.scenario.Tests, func(written scenario.Test) bool {
		return written.Name == test && slices.ContainsFunc(written.Steps(), isCommand)
	})
}

// removeNamespacesAndMemory removes the tests' namespaces and their memory.
func (r *testRunner) removeNamespacesAndMemory(ctx context.Context, step runner.TestHop) {
	if err := r.memory.Remove(); err != nil {
		r.notef("the tests' saved state could not be removed: %v", err)
	}
	if step.State.Owner == "" || !r.cluster.Outlives() {
		return
	}
	if err := r.namespaces.removeAll(ctx); err != nil {
		r.notef("the tests' namespaces could not be removed: %v", err)
		return
	}
	step.State.Owner = ""
}

func (r *testRunner) notef(format string, args ...any) {
	r.report.Notes = append(r.report.Notes, fmt.Sprintf(format, args...))
}

// removalLimit is short if the process is about to be killed, or the cluster does not answer.
func (r *testRunner) removalLimit(step runner.TestHop) time.Duration {
	if step.Interrupted || r.cluster.Snapshot().Stale() != nil {
		return interruptedTeardown
	}
	return removalLimit
}
