package suites

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/rules"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/knownissue"
	"github.com/hopcheck/hopcheck/suites/internal/live"
	"github.com/hopcheck/hopcheck/suites/internal/replay"
	"github.com/hopcheck/hopcheck/suites/internal/requirement"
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
	own, _ := rules.Load(s.Rules) // the refusal reports the error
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
	// Ginkgo would end the process over a bad label. The run's refusal says what is wrong instead.
	if checkTests(options.Tests) == nil && s.Validate() == nil {
		tests.tests = testsOf(s, options.Tests)
	}
	issues, _ := knownissue.Load(s.KnownIssues) // the refusal reports the error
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
		Refusal:       func() error { return errors.Join(checkTests(options.Tests), checkScenario(s, options)) },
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

// hop goes through the phases of one hop, and tells by of each.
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

// CheckKnownIssues says what is wrong with a file of known issues, or gives nil.
func CheckKnownIssues(path string) error {
	_, err := knownissue.Load(path)
	return err
}

// existingCluster is a provider that knows its cluster before it is asked for one, as clusters.Kubeconfig does.
type existingCluster interface {
	Config() (*rest.Config, error)
}

// checkFiles says what is wrong with a scenario, and with the files that it names.
func checkFiles(s *scenario.Scenario) error {
	_, badRules := rules.Load(s.Rules)
	return errors.Join(s.Validate(), CheckKnownIssues(s.KnownIssues), badRules)
}

func checkScenario(s *scenario.Scenario, options Options) error {
	if err := checkFiles(s); err != nil {
		return err
	}
	if err := checkDeclaredTests(s, options); err != nil {
		return err
	}
	if unmet := requirement.UnmetByPlan(s); unmet != "" && makesAsTold(options.Provider) {
		return runner.Unfit(s, unmet)
	}
	if _, exists := options.Provider.(existingCluster); !exists && (options.Resume || options.Observe) {
		return usage.Errorf("--resume and --observe need a cluster that exists; " +
			"give its --kubeconfig, which `hopcheck cluster list` shows for those that hopcheck made")
	}
	installs := len(s.Operators)+len(s.Pools)+len(s.Workloads.Manifests) > 0
	if options.Observe && (installs || slices.ContainsFunc(s.Path, needsChanges)) {
		return usage.Errorf("--observe changes nothing, so scenario %s can have no operators, pools or manifests, "+
			"and its hops only a target and controlPlaneOnly", s.Name)
	}
	if options.Resume {
		if err := runner.CheckResumable(filepath.Join(options.Artifacts, s.Name), s); err != nil {
			return err
		}
	}
	return options.Provider.Check(s)
}

// makesAsTold reports a provider whose cluster is just what the scenario says. An installer has its own file too.
func makesAsTold(provider clusters.Provider) bool {
	switch provider.(type) {
	case clusters.Local, clusters.Kind:
		return true
	}
	return false
}

// needsChanges reports a hop that cannot be followed by only watching.
func needsChanges(hop scenario.Hop) bool {
	hop.ControlPlaneOnly, hop.Version, hop.Force = false, "", false
	return !hop.Plain() || hop.To == scenario.Multi
}
