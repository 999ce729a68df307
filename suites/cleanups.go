package suites

import (
	"reflect"
	"runtime"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
)

// cleanupWatcher finds the test that a failing DeferCleanup belongs to. Ginkgo gives the failure to
// whichever spec is running, but it runs cleanups in reverse order. So those that a phase has
// registered run between two of the watcher's own.
type cleanupWatcher struct {
	// inNode is true while Ginkgo takes cleanups.
	inNode bool
	failed func(subject testInHop, message string)
}

// cleanupOwner is a phase that may register cleanups.
type cleanupOwner struct {
	testInHop
	body phaseFunc
}

// watch is called just before phases start. Call end when they have all ended.
func (w *cleanupWatcher) watch(owners ...cleanupOwner) (end func()) {
	var own []cleanupOwner
	for _, owner := range owners {
		if !owner.test.builtIn {
			own = append(own, owner)
		}
	}
	if !w.inNode || len(own) == 0 {
		return func() {}
	}
	earlier := 0
	ginkgo.DeferCleanup(func() {
		for _, failure := range cleanupFailures()[earlier:] {
			for _, owner := range likelyOwners(own, failure.FailureNodeLocation) {
				w.failed(owner.testInHop, failureMessage(failure))
			}
		}
	})
	return func() {
		ginkgo.DeferCleanup(func() { earlier = len(cleanupFailures()) })
	}
}

// cleanupFailures gives those of the running spec so far.
func cleanupFailures() (failures []types.Failure) {
	spec := ginkgo.CurrentSpecReport()
	all := []types.AdditionalFailure{{State: spec.State, Failure: spec.Failure}}
	for _, next := range append(all, spec.AdditionalFailures...) {
		inCleanup := next.Failure.FailureNodeType.Is(types.NodeTypeCleanupAfterEach | types.NodeTypeCleanupAfterAll)
		// An assertion on a phase's g ends its goroutine, which Ginkgo takes for a panic with no value. The phase has the message.
		byGomega := next.State == types.SpecStatePanicked && next.Failure.ForwardedPanic == "<nil>"
		if inCleanup && !byGomega && next.State.Is(types.SpecStateFailed|types.SpecStatePanicked|types.SpecStateTimedout) {
			failures = append(failures, next.Failure)
		}
	}
	return failures
}

// likelyOwners tells apart phases that ran side by side: it gives the last that begins above the
// DeferCleanup in its file, or else all of them.
func likelyOwners(owners []cleanupOwner, call types.CodeLocation) []cleanupOwner {
	likely, nearest := owners, 0
	for _, owner := range owners {
		function := runtime.FuncForPC(reflect.ValueOf(owner.body).Pointer())
		file, line := function.FileLine(function.Entry())
		switch {
		case file != call.FileName || line > call.LineNumber || line < nearest:
		case line == nearest:
			likely = append(likely, owner)
		default:
			likely, nearest = []cleanupOwner{owner}, line
		}
	}
	return likely
}

func (r *testRunner) recordCleanupFailure(subject testInHop, message string) {
	var outcome runner.TestOutcome
	outcome.Verdict.Fail(runner.TestRef(subject.test.Name), "DeferCleanup failed: %s", redact.Secrets(message))
	r.record(subject, outcome)
}
