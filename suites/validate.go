package suites

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2/types"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/rules"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/junitname"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/claim"
	"github.com/hopcheck/hopcheck/suites/internal/knownissue"
	"github.com/hopcheck/hopcheck/suites/internal/requirement"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
	"github.com/hopcheck/hopcheck/suites/internal/steps"
)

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
	if unmet := requirement.UnmetByPlan(s); unmet != "" && buildsFromScenario(options.Provider) {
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

// buildsFromScenario reports a provider whose cluster is just what the scenario says. An installer has its own file too.
func buildsFromScenario(provider clusters.Provider) bool {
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

func checkCells(cells []*scenario.Scenario, options Options, filter Filter) error {
	problems := []error{filter.check(), checkTests(options.Tests)}
	names := map[string]bool{}
	for _, s := range cells {
		if names[s.Name] {
			problems = append(problems, usage.Errorf("two scenarios are named %s, and would share a folder; rename one", s.Name))
		}
		names[s.Name] = true
		release, busy := claim.Folder(filepath.Join(options.Artifacts, s.Name))
		if busy == nil {
			release()
		}
		problems = append(problems, busy, checkScenario(s, options))
	}
	return errors.Join(problems...)
}

// checkTests refuses tests that could not be told apart in the reports, or that could not fail.
func checkTests(tests []Test) error {
	var problems []error
	names := map[string]bool{}
	for i, test := range tests {
		switch {
		case strings.TrimSpace(test.Name) == "":
			problems = append(problems, usage.Errorf("test %d has no Name; give it one for JUnit", i+1))
		case names[test.Name]:
			problems = append(problems, usage.Errorf("two tests are named %q; rename one", test.Name))
		case junitname.IsReserved(test.Name):
			problems = append(problems, usage.Errorf("test %q is named like one of hopcheck's own checks; rename it", test.Name))
		case test.Setup == nil && test.Before == nil && test.During == nil && test.After == nil && test.Teardown == nil:
			problems = append(problems, usage.Errorf("test %q has no phase, and so could not fail; give it one, such as After", test.Name))
		}
		names[test.Name] = true
		if err := test.Requires.Validate(); err != nil {
			problems = append(problems, usage.Errorf("test %q: %w", test.Name, err))
		}
		if slices.ContainsFunc(test.Hops, func(hop int) bool { return hop < 1 }) {
			problems = append(problems, usage.Errorf("test %q has the hops %v; count them from 1", test.Name, test.Hops))
		}
		for _, label := range test.Labels {
			if !isLabel(label) {
				problems = append(problems, usage.Errorf("test %q has the label %q; write one without any of &|!,()/", test.Name, label))
			}
		}
	}
	return errors.Join(problems...)
}

func isLabel(label string) bool {
	_, err := types.ValidateAndCleanupLabel(label, types.CodeLocation{})
	return err == nil
}

// checkDeclaredTests refuses steps that the options do not allow, or that this machine cannot take.
func checkDeclaredTests(s *scenario.Scenario, options Options) error {
	if test, found := anyStep(s, func(step scenario.Step) bool { return step.Run != nil }); found && !options.AllowRun {
		return usage.Errorf("test %q of scenario %s runs a program on this machine; "+
			"read it, and then allow that with --allow-run", test, s.Name)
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

func anyStep(s *scenario.Scenario, is func(scenario.Step) bool) (test string, found bool) {
	for _, written := range s.Tests {
		if slices.ContainsFunc(written.Steps(), is) {
			return written.Name, true
		}
	}
	return "", false
}
