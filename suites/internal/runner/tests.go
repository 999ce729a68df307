package runner

import (
	"context"
	"errors"
	"slices"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/invariant"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
	"github.com/hopcheck/hopcheck/suites/internal/workload"
)

// notSetUp begins the message of a test whose Setup or Before failed.
const notSetUp = "the test could not be set up, which says nothing about the upgrade: "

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

// TestHop gives what tests are told of a step.
func (r *Run) TestHop(number int) TestHop {
	s := r.steps[number]
	began := s.record.Started
	_, diagnosed := errors.AsType[*Failure](r.ending)
	return TestHop{
		Number:      number,
		Spec:        s.hop,
		From:        s.From,
		Joined:      number > 0 && r.steps[number-1].Underway,
		Target:      func() converge.Target { return *s.published.Load() },
		Timeline:    func() timeline.Window { return r.timeline.Since(began) },
		State:       &r.state.Tests,
		Marks:       &s.Marks,
		Checkpoint:  r.checkpoint,
		Progress:    r.display.Step,
		Interrupted: errors.Is(r.ending, ErrInterrupted),
		Failed:      r.ending != nil || r.HasFailedCheck(),
		Resumable:   r.ending != nil && !diagnosed && !usage.Is(r.ending) && r.steps[1].Asked,
	}
}

// runTests runs a phase, and files what came of it.
func (r *Run) runTests(ctx context.Context, phase TestPhase, s *step) error {
	return r.fileTests(ctx, s, r.env.Tests.Run(ctx, phase, r.TestHop(s.number)))
}

func (r *Run) fileTests(ctx context.Context, s *step, tests TestReport) error {
	for _, outcome := range tests.Outcomes {
		r.fileTest(ctx, outcome)
	}
	r.note(tests.Notes...)
	if len(tests.Namespaces) > 0 {
		target := s.Target
		target.Include = slices.Concat(r.scenario.Namespaces.Include, tests.Namespaces)
		s.setTarget(target)
	}
	if tests.BadInput {
		return usage.Errorf("%s", tests.Fatal)
	}
	if tests.Fatal != "" {
		return errors.New(tests.Fatal)
	}
	return context.Cause(ctx)
}

func (r *Run) fileTest(ctx context.Context, outcome TestOutcome) {
	s := r.steps[outcome.Hop]
	r.keepTestFiles(outcome)
	if outcome.NotSetUp {
		r.setCheck(s, outcome.Test, report.CheckFailed, notSetUp+describe(outcome.Verdict))
	} else {
		r.fileVerdict(ctx, s, check{title: outcome.Test, rule: outcome.Rule, remedy: outcome.Remedy}, outcome.Verdict)
	}
	r.findCheck(r.checkName(s, outcome.Test)).Seconds += outcome.Seconds
	r.result.Partial = r.result.Partial || outcome.Incomplete
}

// stopDuring ends the tests that run beside a hop. Ending is why the hop did not converge, or nil.
func (r *Run) stopDuring(ctx context.Context, s *step, ending error) {
	tests := r.env.Tests.Run(ctx, StopDuring, r.TestHop(s.number))
	for _, outcome := range tests.Outcomes {
		_, diagnosed := errors.AsType[*Failure](ending)
		switch {
		case !outcome.CutShort || ending == nil:
			r.fileTest(ctx, outcome)
		case diagnosed && !outcome.NotSetUp:
			// The test was still waiting for what the failed hop never brought, so the hop's cause is its cause too.
			r.setCheck(s, outcome.Test, report.CheckFailed, failureText(ending)+"\n\n"+describe(outcome.Verdict))
		}
	}
}

// CollectTests files the outcomes that have come in outside a phase, such as those of Ginkgo's own specs.
func (r *Run) CollectTests(ctx context.Context) {
	if r.claimed {
		// Collecting asks nothing of the cluster, and so has no error of its own.
		_ = r.runTests(ctx, Collect, r.current)
	}
}
