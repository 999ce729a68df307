package suites

import (
	"context"
	"slices"
	"time"

	"github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/steps"
)

// declaredTests gives a Test for each that is written in the scenario.
func declaredTests(s *scenario.Scenario) (tests []*listedTest) {
	for _, written := range s.Tests {
		test := listOwn(Test{
			Name:     written.Name,
			Labels:   written.Labels,
			Hops:     written.Hops,
			Requires: written.Requires,
			Setup:    takeSteps(steps.Setup, written.Setup),
			Before:   takeSteps(steps.Before, written.Before),
			Teardown: takeSteps(steps.Teardown, written.Teardown),
			After: func(ctx context.Context, _ gomega.Gomega, hop Hop) {
				runner := hop.steps()
				runner.NoteGaps(ctx, written)
				runner.Take(ctx, steps.After, written.After)
			},
		})
		if len(written.During) > 0 {
			test.During = func(ctx context.Context, _ gomega.Gomega, hop Hop) { hop.steps().Beside(ctx, written.During) }
		}
		test.declared = true
		test.prepare = func(ctx context.Context, _ gomega.Gomega, hop Hop) { hop.steps().Prepare(ctx, written) }
		tests = append(tests, test)
	}
	return tests
}

// takeSteps gives nil for a phase with no steps, so that a run which has missed it can still judge the test.
func takeSteps(phase steps.Phase, given []scenario.Step) phaseFunc {
	if len(given) == 0 {
		return nil
	}
	return func(ctx context.Context, _ gomega.Gomega, hop Hop) { hop.steps().Take(ctx, phase, given) }
}

func (h Hop) steps() *steps.Runner {
	cluster := h.cluster()
	return &steps.Runner{
		Test:       h.test.Name,
		Hop:        h.number,
		Late:       h.tests.preparedHop != h.number,
		Phase:      h.phase,
		From:       h.From(),
		Target:     h.Target,
		Namespace:  h.Namespace,
		Config:     h.Config(),
		Client:     cluster.Client,
		Watcher:    cluster.Watcher,
		Editor:     h.tests.editor,
		Memory:     h.tests.memory,
		Timings:    cluster.Timings(),
		Progress:   h.step.Progress,
		RanCommand: func() { h.test.ranCommand.Store(true) },
		LastLook:   h.tests.grace() - time.Second,
	}
}

func anyStep(s *scenario.Scenario, is func(scenario.Step) bool) (test string, found bool) {
	for _, written := range s.Tests {
		if slices.ContainsFunc(written.Steps(), is) {
			return written.Name, true
		}
	}
	return "", false
}

// checkDeclaredTests refuses steps that the options do not allow, or that this machine cannot take.
func checkDeclaredTests(s *scenario.Scenario, options Options) error {
	if test, found := anyStep(s, func(step scenario.Step) bool { return step.Run != nil }); found && !options.AllowRun {
		return usage.Errorf("test %q of scenario %s runs a program on this machine; read it, and then allow that with --allow-run", test, s.Name)
	}
	for _, written := range s.Tests {
		if err := steps.FindPrograms(written); err != nil {
			return err
		}
	}
	changes := func(step scenario.Step) bool {
		return step.Assert == nil && step.Wait == nil && step.Always == nil && step.When == nil
	}
	if test, found := anyStep(s, changes); found && options.Observe {
		return usage.Errorf("--observe changes nothing, so test %q can have only assert, wait, always and when", test)
	}
	for _, own := range options.Tests {
		if own.isIn(s) && slices.ContainsFunc(s.Tests, func(written scenario.Test) bool { return written.Name == own.Name }) {
			return usage.Errorf("scenario %s and this program both have a test named %q; rename one", s.Name, own.Name)
		}
	}
	return nil
}
