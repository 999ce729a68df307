package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/cli/internal/bisect"
	"github.com/hopcheck/hopcheck/cli/internal/builds"
	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites"
)

type bisectFlags struct {
	run       runFlags
	good, bad string
	source    string
	history   []string
	cell      string
	dryRun    bool
	search    bisect.Search
	goTests   []string
	trial     trialFlags
}

// bisectCommand takes all tests, and those of them that a team's own binary adds.
func bisectCommand(tests, added []suites.Test) *cobra.Command {
	f := &bisectFlags{run: runFlags{options: suites.Options{Tests: tests}}}
	for _, test := range added {
		f.goTests = append(f.goTests, test.Name)
	}
	command := &cobra.Command{
		Use:               "bisect SCENARIO --good V --bad V --builds FILE|URL",
		Args:              needsArgs(cobra.ExactArgs(1), "one scenario, as a file or a built-in name"),
		ValidArgsFunction: cobra.FixedCompletions(scenario.BuiltIn(), cobra.ShellCompDirectiveDefault),
		Short:             "Find the first build on which a scenario fails",
		Long: `Find the first build that fails for the same cause as the --bad build. Each try runs the scenario on a new cluster, with
another build as the target of its last hop. If the search is interrupted, run the same command again to continue.

Exit codes: 0 found the build, 1 the bad build passes or the good one fails, 2 bad usage or input,
3 found only a range of builds, or no answer.`,
		Example: `  hopcheck bisect minor-upgrade --good 4.17.1 --bad 4.17.16 --builds builds.txt --dry-run
  hopcheck bisect router.yaml --good 4.17.1 --bad 4.17.16 --builds stable-4.17.json --installer aws.yaml --history nights/ --parallel 3`,
	}
	f.register(command)
	output := outputFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := f.check(); err != nil {
			return err
		}
		target, err := f.target(command, args[0])
		if err != nil {
			return err
		}
		if f.trial.cluster != "" {
			return f.runTrial(command, target)
		}
		return f.bisect(command, output, target)
	}
	return command
}

func (f *bisectFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.good, "good", "", "a `build` that passes, as a version or a release image")
	flags.StringVar(&f.bad, "bad", "", "a newer `build` that fails")
	flags.StringVar(&f.source, "builds", "",
		"the builds to search, as a `file or URL`: one version on each line, an update graph, or a release controller's stream")
	flags.StringArrayVar(&f.history, "history", nil,
		"a `folder` of earlier results, so that builds which were already tested are not run again")
	flags.IntVar(&f.search.Parallel, "parallel", 1, "how many runs to make at once, each on its own cluster")
	flags.IntVar(&f.search.Repeat, "repeat", 1, "how many times a build must pass to be good; one failure makes it bad")
	flags.IntVar(&f.search.MaxRuns, "max-runs", 0, "stop after this many runs (default: 10 more than the search should need)")
	flags.BoolVar(&f.dryRun, "dry-run", false, "say how many runs the search needs, and start none")
	flags.StringVar(&f.cell, "cell", "", "the `name` of the cell to bisect, if the scenario has a matrix")
	flags.StringVar(&f.run.from, "from", "", "the `version` or release image to install (default: the scenario's)")
	f.run.cluster.register(command)
	f.run.registerOverrides(command)
	f.run.registerReports(command)
	timingFlags(command, &f.run.timings)
	f.trial.register(command)
}

func (f *bisectFlags) check() error {
	switch {
	case f.good == "" || f.bad == "" || f.source == "":
		return usage.Errorf("give --good, --bad and --builds, as in --good 4.17.1 --bad 4.17.16 --builds builds.txt")
	case f.search.Parallel < 1 || f.search.Repeat < 1 || f.search.MaxRuns < 0:
		return usage.Errorf("--parallel, --repeat and --max-runs must be at least 1")
	}
	return checkResultFolders(f.history)
}

// target chooses the provider, and the one scenario to run with the flags laid over it.
func (f *bisectFlags) target(command *cobra.Command, name string) (target bisect.Target, err error) {
	f.run.cluster.lease.ClusterName = f.trial.cluster
	f.run.options.Provider, err = f.run.cluster.choose(command)
	if err != nil {
		return target, err
	}
	cells, err := f.run.scenarios(command, []string{name})
	if err != nil {
		return target, err
	}
	names := namesOf(cells)
	if f.cell == "" && len(cells) > 1 {
		return target, usage.Errorf("%[1]s has %[2]d cells; choose one with --cell, from `hopcheck run %[1]s --list`", name, len(cells))
	}
	chosen := slices.Index(names, cmp.Or(f.cell, names[0]))
	if chosen < 0 {
		return target, usage.Errorf("there is no cell %q; %s", f.cell, usage.Suggest(f.cell, names))
	}
	f.search.Scenario = names[chosen]
	return bisect.TargetOf(cells[chosen])
}

func (f *bisectFlags) folder() bisect.Folder {
	return bisect.FolderOf(cmp.Or(f.run.options.Artifacts, runfolder.DefaultArtifacts()), f.search.Scenario)
}

func (f *bisectFlags) bisect(command *cobra.Command, format *choice, target bisect.Target) error {
	ctx, out := command.Context(), command.OutOrStdout()
	runs := &trials{folder: f.folder(), scenario: f.search.Scenario, stderr: command.ErrOrStderr()}
	if !f.dryRun {
		lock, err := runs.folder.Lock()
		if err != nil {
			return err
		}
		defer lock.Close()
		// This comes before all that may fail. A run that was left over may also still be writing its result.
		if err := runs.removeClusters(ctx); err != nil {
			return err
		}
	}
	span, err := f.readBuilds(command, target)
	if err != nil {
		return err
	}
	if err := f.loadEarlierRuns(runs, target); err != nil {
		return err
	}
	forecast := f.search.Forecast()
	if f.dryRun {
		return printAnswer(out, format, forecast, forecast.Text())
	}
	fmt.Fprint(runs.stderr, redact.Text(forecast.Text()))
	runs.bad = span.Builds[len(span.Builds)-1]
	answer := f.search.Run(ctx, runs.run, runs.say)
	if answer.LastGood != "" {
		answer.Changelog = span.Changelog(answer.LastGood, answer.FirstBad)
	}
	if err := printAnswer(out, format, answer, answer.Text()); err != nil {
		return err
	}
	if runs.badInput {
		return exitBadInput
	}
	return exitFor(answer.Verdict)
}

// readBuilds gives the search its builds.
func (f *bisectFlags) readBuilds(command *cobra.Command, target bisect.Target) (span builds.Span, err error) {
	query := builds.Query{Source: f.source, Channel: target.Hop().Channel, Force: target.Hop().Force}
	query.Good, err = builds.Parse(f.good)
	if err != nil {
		return span, usage.Errorf("--good: %w", err)
	}
	query.Bad, err = builds.Parse(f.bad)
	if err != nil {
		return span, usage.Errorf("--bad: %w", err)
	}
	span, err = builds.Read(command.Context(), query)
	if err != nil {
		return span, err
	}
	for i, build := range span.Builds {
		_, refusal := target.Aimed(build, f.run.options.Provider.Check)
		switch {
		case refusal != nil && i == len(span.Builds)-1:
			return span, usage.Errorf("%s cannot be run on the bad build %s: %w", f.search.Scenario, build, refusal)
		case refusal == nil && i == 0 && span.GoodUnlisted:
			refusal = errors.New("it is not in --builds")
		}
		f.search.Builds = append(f.search.Builds, bisect.Build{Release: build, Unusable: refusal})
	}
	return span, nil
}

// loadEarlierRuns tells the search of its own earlier runs, and of those in --history.
func (f *bisectFlags) loadEarlierRuns(runs *trials, target bisect.Target) error {
	provider := f.run.options.Provider.Name()
	fingerprint, err := target.Fingerprint(provider, f.run.cluster.installer,
		strconv.FormatBool(f.run.options.SkipPreflight), fmt.Sprint(f.goTests))
	if err != nil {
		return err
	}
	runs.dir = runs.folder.Runs(fingerprint)
	if _, err := os.Stat(runs.dir); err != nil {
		for _, dir := range runs.folder.OtherRuns(fingerprint) {
			runs.say("the runs in " + dir + " had another scenario or other flags, so they count only with --history")
		}
	}
	// Of the copies of a run the first counts, so one that --history holds too is still the search's own.
	found, damage := results.Find(append([]string{runs.dir}, f.history...)...)
	for _, damaged := range damage {
		if runs.nameOf(damaged.Dir) == "" && damaged.Dir != runs.dir {
			runs.say(fmt.Sprintf("--history: leaving out %s: %v", damaged.Dir, damaged.Err))
		}
	}
	var others []results.Run
	for _, run := range found {
		if name := runs.nameOf(run.Dir); name == "" {
			others = append(others, run)
		} else if f.search.Learn(run) {
			runs.taken = append(runs.taken, name)
		}
	}
	setup := bisect.Setup{Target: target, Provider: provider, Evidence: evidenceFrom(provider, f.bad), GoTests: f.goTests}
	for _, remark := range f.search.LearnHistory(others, setup) {
		runs.say(remark)
	}
	return nil
}

func evidenceFrom(provider, build string) report.Evidence {
	switch {
	case provider == installerProvider:
		return report.OpenShift
	case release.IsKubernetes(build):
		return report.Kubernetes
	}
	return report.Simulated
}
