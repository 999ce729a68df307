package runner

import (
	"context"
	"slices"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/suites/internal/invariant"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
	"github.com/hopcheck/hopcheck/suites/internal/workload"
)

// Tests runs the code that goes before, beside and after the hops.
type Tests interface {
	// Run runs one phase of every test. StartDuring returns at once, and the others when the phase has ended.
	Run(ctx context.Context, phase TestPhase, hop TestHop) TestReport
}

// TestPhase is a point in a run at which tests have their turn.
type TestPhase string

// The phases, in order.
const (
	// Setup comes before each hop, and sets up the tests that are not yet.
	Setup       TestPhase = "setup"
	Before      TestPhase = "before"
	StartDuring TestPhase = "start during"
	StopDuring  TestPhase = "stop during"
	After       TestPhase = "after"
	Teardown    TestPhase = "teardown"
	// Collect runs nothing. It gives the outcomes that have come in since the last phase.
	Collect TestPhase = "collect"
)

// TestCase declares a test, so that the reports list it even if it never runs.
type TestCase struct {
	Name   string   `json:"name"`
	Labels []string `json:"labels,omitempty"`
	// Hops are the numbers of those that the test is for. With none it is for all.
	Hops []int `json:"hops,omitempty"`
}

// IsFor reports whether the test takes part in a hop.
func (c TestCase) IsFor(hop int) bool { return len(c.Hops) == 0 || slices.Contains(c.Hops, hop) }

// TestHop is what tests are told of a step.
type TestHop struct {
	Number int
	Spec   scenario.Hop
	From   converge.Target
	// Joined is true if the hop was under way when the run first saw it.
	Joined bool
	// Target and Timeline are safe to call during the hop.
	Target   func() converge.Target
	Timeline func() timeline.Window
	// State and Marks outlive a kill once Checkpoint has been called. None of the three is for use during the hop.
	State      *TestsState
	Marks      *workload.Marks
	Checkpoint func() error
	Progress   func(step string)
	// Interrupted is true if a signal has ended the run, which leaves Teardown only seconds.
	Interrupted bool
	// Failed is true once the run cannot pass. Resumable is true if it has ended with no answer after a hop was asked for.
	Failed, Resumable bool
}

// TestsState is what a resumed run knows of its tests.
type TestsState struct {
	// Owner begins the names of the tests' namespaces, and is the value of their label. It is "" while there can be none.
	Owner string               `json:"owner,omitempty"`
	Tests map[string]TestState `json:"tests,omitempty"`
	// Changed describes what the scenario has changed in the cluster, and has not been put back.
	Changed []string `json:"changed,omitempty"`
}

// TestState is how far a test has come. One that has a state is owed its Teardown.
type TestState struct {
	SetUp bool `json:"setUp,omitempty"`
	// Skipped says why the test takes part in no further hop.
	Skipped string `json:"skipped,omitempty"`
	// Before is the last hop whose Before has passed.
	Before int `json:"before,omitempty"`
}

// TestReport is what came of a phase.
type TestReport struct {
	Outcomes []TestOutcome `json:"outcomes,omitempty"`
	// Namespaces must converge from now on.
	Namespaces []string `json:"namespaces,omitempty"`
	Notes      []string `json:"notes,omitempty"`
	// Fatal says why the run cannot go on.
	Fatal string `json:"fatal,omitempty"`
	// BadInput is true if that is a mistake in the scenario.
	BadInput bool `json:"badInput,omitempty"`
}

// TestOutcome is how one test fared in one hop.
type TestOutcome struct {
	Test    string            `json:"test"`
	Hop     int               `json:"hop"`
	Verdict invariant.Verdict `json:"verdict"`
	// Rule and Remedy are for the causes that its findings become.
	Rule    string  `json:"rule"`
	Remedy  string  `json:"remedy,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
	// NotSetUp is true if the findings are Setup's or Before's.
	NotSetUp bool `json:"notSetUp,omitempty"`
	// Incomplete is true if the test was skipped only because the run missed the hop's beginning.
	Incomplete bool `json:"incomplete,omitempty"`
	// CutShort is true if the test failed only once its context had ended.
	CutShort bool `json:"cutShort,omitempty"`
	// Files are what the test had read when it failed, by their names.
	Files map[string][]byte `json:"-"`
}
