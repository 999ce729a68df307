package suites

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/hopcheck/hopcheck/e2e/rules"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/suites/internal/knownissue"
	"github.com/hopcheck/hopcheck/suites/internal/live"
	"github.com/hopcheck/hopcheck/suites/internal/replay"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
)

// liveRun is a runner that has been given a live cluster and its tests.
type liveRun struct {
	*runner.Run
	scenario *scenario.Scenario
	options  Options
	tests    *testRunner
}

// newLiveRun touches neither the disk's reports nor the cluster.
func newLiveRun(s *scenario.Scenario, options Options) *liveRun {
	options = options.withDefaults()
	dir := filepath.Join(options.Artifacts, s.Name)
	own, _ := rules.Load(s.Rules) // config.Validate reports the error
	cluster := live.New(live.Options{
		Rules:    own,
		Scenario: s,
		Provider: options.Provider,
		Logs:     filepath.Join(dir, runfolder.Logs),
		Keep:     options.Keep,
		Observe:  options.Observe,
	})
	tests := &testRunner{
		scenario:   s,
		cluster:    cluster,
		dir:        dir,
		observe:    options.Observe,
		keep:       options.Keep,
		resumed:    options.Resume,
		unmet:      map[*listedTest]string{},
		selected:   func(*listedTest, int) bool { return true },
		hasSpecs:   options.AfterHop != nil,
		namespaces: namespaces{cluster: cluster},
		dropped:    map[testInHop]bool{},
	}
	// Ginkgo would end the process over a bad label. config.Validate says what is wrong instead.
	if checkTests(options.Tests) == nil && s.Validate() == nil {
		tests.tests = testsOf(s, options.Tests)
	}
	issues, _ := knownissue.Load(s.KnownIssues) // config.Validate reports the error
	config := runner.Config{
		Scenario:      s,
		KnownIssues:   issues,
		Rules:         own,
		Provider:      options.Provider.Name(),
		Batch:         options.Batch,
		JUnitSuite:    options.JUnitSuite,
		Observe:       options.Observe,
		SkipPreflight: options.SkipPreflight,
		Dir:           dir,
		Progress:      options.Progress,
		Resume:        options.Resume,
		Validate:      func() error { return errors.Join(checkTests(options.Tests), checkScenario(s, options)) },
	}
	for _, test := range tests.tests {
		config.Tests = append(config.Tests, test.testCase())
	}
	run := runner.New(config, replay.Record(config, cluster.Environment(tests)))
	tests.stepOf = run.TestHop
	return &liveRun{Run: run, scenario: s, options: options, tests: tests}
}

func newLiveRuns(cells []*scenario.Scenario, options Options) (runs []*liveRun) {
	if options.Batch == nil {
		for _, s := range cells {
			options.Batch = append(options.Batch, s.Name)
		}
	}
	for _, s := range cells {
		runs = append(runs, newLiveRun(s, options))
	}
	return runs
}

// hop goes through the phases of one hop. It calls by with the name of each, for ginkgo.By.
func (r *liveRun) hop(ctx context.Context, number int, by func(step string)) error {
	for _, phase := range []struct {
		step string
		run  func(context.Context, int) error
	}{
		{"looking for blockers", r.Preflight},
		{"requesting the hop", r.Request},
		{"waiting for the cluster to converge", r.Await},
		{"checking what happened during the upgrade", r.Verify},
	} {
		by(phase.step)
		if err := phase.run(ctx, number); err != nil {
			return err
		}
	}
	return nil
}
