package suites

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/rules"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/change"
	"github.com/hopcheck/hopcheck/suites/internal/display"
	"github.com/hopcheck/hopcheck/suites/internal/live"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
	"github.com/hopcheck/hopcheck/suites/internal/steps"
)

// DryRun says what a run of a scenario would change, and what is known to stand in its way. It reads a
// cluster that exists, and checks an installer's tool and inputs. It changes nothing, creates no cluster,
// runs no test and writes no report.
func DryRun(ctx context.Context, s *scenario.Scenario, options Options) (report.DryRun, error) {
	options = options.withDefaults()
	plan := report.DryRun{
		SchemaVersion:      1,
		DryRun:             true,
		Scenario:           s.Name,
		Provider:           options.Provider.Name(),
		Changes:            []report.PlannedChange{},
		MissingPermissions: []report.MissingPermission{},
		SkippedProbes:      []report.SkippedProbe{},
		Causes:             []diagnose.Cause{},
		Problems:           []string{},
		Notes:              []string{},
	}
	if options.Resume {
		return plan, usage.Errorf("a dry run starts from the beginning; leave out --resume or --dry-run")
	}
	err := checkTests(options.Tests)
	if _, exists := options.Provider.(existingCluster); exists && err == nil {
		err = planOnCluster(ctx, &plan, s, options)
	} else if err == nil {
		err = planNewCluster(ctx, &plan, s, options)
	}
	plan.Verdict = report.Passed
	lacksPermission := slices.ContainsFunc(plan.MissingPermissions, func(p report.MissingPermission) bool { return !p.Optional })
	if lacksPermission || len(plan.Causes)+len(plan.Problems) > 0 {
		plan.Verdict = report.Failed
	}
	return plan, err
}

func planOnCluster(ctx context.Context, plan *report.DryRun, s *scenario.Scenario, options Options) (err error) {
	if err := checkScenario(s, options); err != nil {
		return err
	}
	if given, ok := options.Provider.(clusters.Kubeconfig); ok {
		given.Shared = true
		options.Provider = given
	}
	own, _ := rules.Load(s.Rules) // checking the scenario reports the error
	cluster := live.New(live.Options{Scenario: s, Rules: own, Provider: options.Provider, Observe: options.Observe})
	defer func() {
		_, releaseErr := cluster.Release()
		err = errors.Join(err, releaseErr)
	}()
	config := runner.Config{Scenario: s, Observe: options.Observe, Progress: options.Progress}
	notes, err := runner.New(config, cluster.Environment(nil)).Inspect(ctx)
	if err != nil {
		return err
	}
	plan.Notes = append(plan.Notes, notes...)
	declared, err := planDeclaredTests(ctx, plan, s, cluster)
	if err != nil {
		return err
	}
	changesIn := func(step string) []change.Change {
		return append(declared[step], testChanges(s, options.Tests, step)...)
	}
	if err := cluster.Plan(ctx, plan, changesIn); err != nil {
		return err
	}
	if options.SkipPreflight {
		return nil
	}
	forecast, err := cluster.Forecast(ctx)
	if forecast != nil {
		addForecast(plan, *forecast)
	}
	return err
}

func addForecast(plan *report.DryRun, forecast diagnose.Forecast) {
	plan.Causes = append(plan.Causes, forecast.Causes...)
	for _, warning := range forecast.Warnings {
		plan.Notes = append(plan.Notes, "warning: "+warning.Headline())
	}
	if forecast.Reason != "" {
		plan.Notes = append(plan.Notes, "preflight has no answer: "+forecast.Reason)
	}
}

// planDeclaredTests gives the changes of the scenario's own tests, by the step of the run.
func planDeclaredTests(
	ctx context.Context, plan *report.DryRun, s *scenario.Scenario, cluster *live.Cluster,
) (map[string][]change.Change, error) {
	changes := map[string][]change.Change{}
	for _, test := range s.Tests {
		unmet, err := cluster.Unmet(ctx, test.Requires)
		if err != nil {
			return nil, err
		}
		if unmet != "" {
			plan.Notes = append(plan.Notes, fmt.Sprintf("test %q would be skipped: it requires %s", test.Name, unmet))
			continue
		}
		planner := &steps.Planner{Client: cluster.Client, Test: test.Name}
		add := func(step string, phase steps.Phase, given []scenario.Step) {
			changes[step] = append(changes[step], planner.Plan(ctx, phase, given)...)
		}
		add(live.StartStep, steps.Setup, test.Setup)
		for hop := 1; hop <= len(s.Path); hop++ {
			if (runner.TestCase{Hops: test.Hops}).IsFor(hop) {
				add(live.HopStep(hop), steps.Before, test.Before)
				add(live.HopStep(hop), steps.During, test.During)
				add(live.HopStep(hop), steps.After, test.After)
			}
		}
		add(live.EndStep, steps.Teardown, test.Teardown)
		if slices.ContainsFunc(test.Steps(), changesObjects) {
			putBack := change.Change{Description: fmt.Sprintf("put back the objects that %s has changed", steps.Label(test.Name))}
			changes[live.EndStep] = append(changes[live.EndStep], putBack)
		}
		plan.Problems = append(plan.Problems, planner.Problems...)
	}
	return changes, nil
}

func changesObjects(step scenario.Step) bool {
	return step.Apply != nil || step.Patch != nil || step.Delete != nil
}

// testChanges gives what tests in Go would do in a step, as far as that can be known without running them.
// The workloads, which the other built-in tests use, list their own.
func testChanges(s *scenario.Scenario, own []Test, step string) (changes []change.Change) {
	for _, test := range testsOf(s, own) {
		if !test.builtIn && !test.declared && step == live.StartStep {
			changes = append(changes,
				change.Change{Description: fmt.Sprintf("run the test %q, whose own changes cannot be listed", test.Name)})
		}
	}
	reboots := false
	for i, hop := range s.Path {
		if hop.Midway != nil && hop.Midway.RebootMaster {
			reboots = true
			if step == live.HopStep(i+1) {
				changes = append(changes, plannedReboot(hop.Midway.At))
			}
		}
	}
	if reboots && step == live.EndStep {
		namespaces := corev1.Resource("namespaces")
		changes = append(changes, change.Change{
			Description: "delete the reboot's namespace",
			Needs:       []change.Permission{{Verb: "list", Resource: namespaces}, {Verb: "delete", Resource: namespaces}},
		})
	}
	return changes
}

// planNewCluster lists the cluster and its hops. All else that the run would change goes with that cluster.
func planNewCluster(ctx context.Context, plan *report.DryRun, s *scenario.Scenario, options Options) error {
	add := func(step, description string) {
		plan.Changes = append(plan.Changes, report.PlannedChange{Step: step, Description: description})
	}
	tool := "provider " + options.Provider.Name()
	var commands []string
	if installer, installs := options.Provider.(clusters.Installer); installs {
		if err := checkFiles(s); err != nil {
			return err
		}
		checked := installer.DryRun(ctx, s, display.New(options.Progress, time.Now).Step)
		for _, problem := range checked.Problems {
			plan.Problems = append(plan.Problems, problem.Error())
		}
		plan.Notes = append(plan.Notes, checked.Notes...)
		tool, commands = cmp.Or(checked.Tool, "the installer"), checked.Commands
	} else if err := checkScenario(s, options); err != nil {
		return err
	}
	add(live.StartStep, fmt.Sprintf("create a cluster at %s, with %s", cmp.Or(s.From, "the tool's own version"), tool))
	for i, hop := range s.Path {
		add(live.HopStep(i+1), hopText(hop))
	}
	if !options.Keep {
		add(live.EndStep, "remove the cluster")
	}
	for _, command := range commands {
		plan.Notes = append(plan.Notes, "it would run: "+command)
	}
	plan.Notes = append(plan.Notes, "the cluster does not exist yet, so its permissions, its probes and preflight were not checked")
	return nil
}

func hopText(hop scenario.Hop) string {
	switch {
	case hop.Operator != "":
		return fmt.Sprintf("upgrade operator %s to %s", hop.Operator, hop.To)
	case hop.OfCluster():
		return "upgrade the cluster to " + hop.To
	}
	return hop.String()
}
