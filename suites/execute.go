package suites

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/formatter"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/claim"
	"github.com/hopcheck/hopcheck/internal/exception"
	"github.com/hopcheck/hopcheck/internal/render"
	"github.com/hopcheck/hopcheck/internal/results"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// Filter chooses among the specs as Ginkgo's flags of the same names do. The zero value runs all.
type Filter struct {
	Focus       string
	LabelFilter string
}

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
	if err := check(cells, options.withDefaults(), filter); err != nil {
		return nil, err
	}
	runs := newRuns(cells, options)
	if filter == (Filter{}) && !options.Resume && len(runs) > 1 {
		if err := announce(runs); err != nil {
			return nil, err
		}
	}
	describeInOrder(runs...)
	if ctx.Err() == nil {
		runSpecs(filter)
	}
	var outcomes []Outcome
	for _, r := range runs {
		if !r.begun && ctx.Err() != nil {
			r.begin()
			r.stop(report.Error, errInterrupted)
			r.finish()
		}
		if r.begun {
			outcomes = append(outcomes, Outcome{Result: r.result, BadInput: usage.Is(r.err)})
		}
	}
	if len(outcomes) == 0 {
		return nil, usage.Errorf("no spec matches the focus and the label filter; the labels are start, hop-N, preflight, request, the goals' names, survival, disruption and invariants")
	}
	return outcomes, nil
}

// Announce checks scenarios that other processes will Execute, and gives each a result that says
// "not begun", so that none of an earlier run is taken for theirs. It gives the artifacts folder.
func Announce(cells []*scenario.Scenario, options Options, filter Filter) (string, error) {
	options = options.withDefaults()
	if err := check(cells, options, filter); err != nil {
		return "", err
	}
	return options.Artifacts, announce(newRuns(cells, options))
}

func announce(runs []*run) error {
	for _, r := range runs {
		r.result.Started = now()
		result := r.unfinished()
		result.Reason = "the run has not begun"
		err := render.Clear(r.dir(), evidenceFolder, logsFolder, timelineFile, results.AttemptsFolder)
		if err = errors.Join(err, render.WriteResult(&result, r.dir(), r.options.JUnitSuite)); err != nil {
			return err
		}
	}
	return nil
}

func runSpecs(filter Filter) {
	suite, reporter := ginkgo.GinkgoConfiguration()
	// Each wait has its own timeout, and Ginkgo's default of an hour would cut a real upgrade short.
	suite.Timeout, suite.LabelFilter = 365*24*time.Hour, filter.LabelFilter
	// After an interrupt Ginkgo would give the clean-up 30 s, and a destroy takes far longer.
	suite.GracePeriod = 3 * time.Hour
	if filter.Focus != "" {
		suite.FocusStrings = []string{filter.Focus}
	}
	formatter.ColorableStdOut = io.Discard // stdout is for the answer
	ginkgo.RunSpecs(silentT{}, "hopcheck", suite, reporter)
}

func check(scenarios []*scenario.Scenario, options Options, filter Filter) error {
	var problems []error
	if _, err := regexp.Compile(filter.Focus); err != nil {
		problems = append(problems, usage.Errorf("the focus is not a regular expression: %w", err))
	}
	if _, err := types.ParseLabelFilter(filter.LabelFilter); err != nil {
		problems = append(problems, usage.Errorf("%q is not a label filter; write it like \"hop-1 && nodes\"", filter.LabelFilter))
	}
	names := map[string]bool{}
	for _, s := range scenarios {
		if names[s.Name] {
			problems = append(problems, usage.Errorf("two scenarios are named %s, and would share a folder; rename one", s.Name))
		}
		names[s.Name] = true
		release, busy := claim.Folder(filepath.Join(options.Artifacts, s.Name))
		if problems = append(problems, busy, checkScenario(s, options)); busy == nil {
			release()
		}
	}
	return errors.Join(problems...)
}

func checkScenario(s *scenario.Scenario, options Options) error {
	_, issuesErr := exception.LoadKnownIssues(s.KnownIssues)
	if err := errors.Join(s.Validate(), issuesErr); err != nil {
		return err
	}
	if _, given := options.Provider.(clusters.Kubeconfig); !given && (options.Resume || options.Observe) {
		return usage.Errorf("--resume and --observe need a cluster that exists; give its --kubeconfig, which `hopcheck cluster list` shows for those that hopcheck made")
	}
	changes := func(hop scenario.Hop) bool {
		hop.ControlPlaneOnly, hop.Version, hop.Force = false, "", false
		return !hop.Plain() || hop.To == scenario.Multi
	}
	if options.Observe && (len(s.Operators)+len(s.Pools)+len(s.Workloads.Manifests) > 0 || slices.ContainsFunc(s.Path, changes)) {
		return usage.Errorf("--observe changes nothing, so scenario %s can have no operators, pools or manifests, and its hops only a target and controlPlaneOnly", s.Name)
	}
	if options.Resume {
		if _, _, err := resumable(s, options); err != nil {
			return err
		}
	}
	return options.Provider.Check(s)
}
