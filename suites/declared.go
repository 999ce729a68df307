package suites

import (
	"context"
	"time"

	"github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/suites/internal/steps"
)

// declaredTests gives a Test for each that is written in the scenario.
func declaredTests(s *scenario.Scenario) (tests []*listedTest) {
	for _, written := range s.Tests {
		test := listUserTest(Test{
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
			test.During = func(ctx context.Context, _ gomega.Gomega, hop Hop) { hop.steps().TakeDuring(ctx, written.During) }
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
		Test:            h.test.Name,
		Hop:             h.number,
		Late:            h.tests.preparedHop != h.number,
		Phase:           h.phase,
		From:            h.From(),
		Target:          h.Target,
		Namespace:       h.Namespace,
		Config:          h.Config(),
		Client:          cluster.Client,
		Watcher:         cluster.Watcher,
		Editor:          h.tests.editor,
		Memory:          h.tests.memory,
		Timings:         cluster.Timings(),
		Progress:        h.step.Progress,
		RanCommand:      func() { h.test.ranCommand.Store(true) },
		FinalCheckLimit: h.tests.grace() - time.Second,
	}
}
