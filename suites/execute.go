package suites

import (
	"context"
	"io"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/formatter"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// Outcome is how one scenario of Execute ended.
type Outcome struct {
	Result report.Result
	// BadInput is true if the run could not go on because the scenario does not fit the cluster.
	BadInput bool
}

// silentT stands in for *testing.T. The outcomes carry the failures.
type silentT struct{}

func (silentT) Fail() {}

// Execute runs scenarios in a program that is not a test, one after another. Ginkgo allows one
// call in a process, and takes over SIGINT and SIGTERM; ctx should end on those too. An error
// means that nothing was started.
func Execute(ctx context.Context, scenarios []*scenario.Scenario, options Options, filter Filter) ([]Outcome, error) {
	var cells []*scenario.Scenario
	for _, s := range scenarios {
		cells = append(cells, s.Cells()...)
	}
	if err := checkCells(cells, options.withDefaults(), filter); err != nil {
		return nil, err
	}
	runs := newLiveRuns(cells, options)
	if filter == (Filter{}) && !options.Resume && len(runs) > 1 {
		if err := announce(runs); err != nil {
			return nil, err
		}
	}
	described := describeInOrder(ctx, runs)
	if ctx.Err() == nil {
		runSpecs(filter)
	}
	var outcomes []Outcome
	for _, s := range described {
		switch {
		case s.begun():
			outcomes = append(outcomes, Outcome(s.close()))
		case ctx.Err() != nil:
			// With its context ended, the run only writes reports that say so.
			outcomes = append(outcomes, Outcome(s.run.Complete(ctx)))
		}
	}
	if len(outcomes) == 0 {
		return nil, usage.Errorf("no spec matches the focus and the label filter; the labels are start, hop-N, " +
			"preflight, request, the goals' names, survival, disruption, invariants and the tests' own")
	}
	return outcomes, nil
}

// Announce checks scenarios that other processes will Execute, and gives each a result that says
// "not begun", so that none of an earlier run is taken for theirs. It gives the artifacts folder.
func Announce(cells []*scenario.Scenario, options Options, filter Filter) (string, error) {
	options = options.withDefaults()
	if err := checkCells(cells, options, filter); err != nil {
		return "", err
	}
	return options.Artifacts, announce(newLiveRuns(cells, options))
}

func announce(runs []*liveRun) error {
	for _, run := range runs {
		if err := run.Announce(); err != nil {
			return err
		}
	}
	return nil
}

func runSpecs(filter Filter) {
	suite, reporter := ginkgo.GinkgoConfiguration()
	// Each wait has its own timeout, and Ginkgo's default of an hour would cut a real upgrade short.
	suite.Timeout = 365 * 24 * time.Hour
	suite.LabelFilter = filter.LabelFilter
	if filter.Focus != "" {
		suite.FocusStrings = []string{filter.Focus}
	}
	formatter.ColorableStdOut = io.Discard // stdout is for the answer
	ginkgo.RunSpecs(silentT{}, "hopcheck", suite, reporter)
}
