package runner

import (
	"context"
	"errors"
	"slices"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

// notSetUp begins the message of a test whose Setup or Before failed.
const notSetUp = "the test could not be set up, which says nothing about the upgrade: "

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
	return r.recordTests(ctx, s, r.env.Tests.Run(ctx, phase, r.TestHop(s.number)))
}

func (r *Run) recordTests(ctx context.Context, s *step, tests TestReport) error {
	for _, outcome := range tests.Outcomes {
		r.recordTest(ctx, outcome)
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

func (r *Run) recordTest(ctx context.Context, outcome TestOutcome) {
	s := r.steps[outcome.Hop]
	r.keepTestFiles(outcome)
	if outcome.NotSetUp {
		r.setCheck(s, outcome.Test, report.CheckFailed, notSetUp+describe(outcome.Verdict))
	} else {
		r.recordVerdict(ctx, s, check{title: outcome.Test, rule: outcome.Rule, remedy: outcome.Remedy}, outcome.Verdict)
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
			r.recordTest(ctx, outcome)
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
