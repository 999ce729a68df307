package suites

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/suites/internal/knownissue"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
)

// Test is code that runs before, beside and after the hops. It is one JUnit case for each hop.
// Its failure gets a cause and a must-gather, can be a known issue, and does not stop the run.
//
// Any phase may be nil. Assert with g, which ends only the phase. Its Eventually waits for the
// scenario's confirm time, unless it is given a timeout.
type Test struct {
	// Name is the JUnit name.
	Name string
	// Labels are for Ginkgo's label filter.
	Labels []string
	// Scenarios names those that run the test. With none, all do.
	Scenarios []string
	// Hops are those that it takes part in, counted from 1. With none it takes part in all.
	Hops []int
	// Requires is what a cluster must have. On any other the test is skipped.
	Requires scenario.Requirements

	// Setup runs once, before the first hop. If it fails, the test could not be set up, and the upgrade is not blamed.
	Setup func(ctx context.Context, g gomega.Gomega, hop Hop)
	// Before runs before each hop is requested. It fails as Setup does.
	Before func(ctx context.Context, g gomega.Gomega, hop Hop)
	// During runs beside each hop, and ctx ends when the hop does. With ctx, Eventually must
	// be met by then, and Consistently must hold until then.
	During func(ctx context.Context, g gomega.Gomega, hop Hop)
	// After runs after each hop that has converged.
	After func(ctx context.Context, g gomega.Gomega, hop Hop)
	// Teardown runs on every ending, if the run came as far as the test's Setup.
	Teardown func(ctx context.Context, g gomega.Gomega, hop Hop)
}

func (t Test) isIn(s *scenario.Scenario) bool {
	return len(t.Scenarios) == 0 || slices.Contains(t.Scenarios, s.Name) || slices.Contains(t.Scenarios, s.CellOf)
}

type phaseFunc = func(ctx context.Context, g gomega.Gomega, hop Hop)

// listedTest is a Test as one scenario runs it.
type listedTest struct {
	Test
	// rule and remedy are for the causes that its failures become.
	rule, remedy string
	// declared is true for one that is written in the scenario.
	declared bool
	// prepare may be nil. It is the last to run before a hop is requested, after every test's Before.
	prepare phaseFunc
	// builtIn tests belong to the scenario itself. No filter leaves them out, and they keep their own state across a resume.
	builtIn bool
	// ranCommand is set once this process has started a command for one of the test's steps.
	ranCommand atomic.Bool
}

func listUserTest(test Test) *listedTest {
	return &listedTest{Test: test, rule: knownissue.TestCheck, remedy: "read the test's message, and the must-gather"}
}

func (t *listedTest) testCase() runner.TestCase {
	return runner.TestCase{Name: t.Name, Labels: t.Labels, Hops: t.Hops}
}

// testsOf gives the built-in tests of a scenario, those that are written in it, and then those of the user's that it runs.
func testsOf(s *scenario.Scenario, own []Test) []*listedTest {
	tests := slices.Concat(survivalTests(s), rebootTests(s), declaredTests(s))
	for _, test := range own {
		if test.isIn(s) {
			tests = append(tests, listUserTest(test))
		}
	}
	return tests
}
