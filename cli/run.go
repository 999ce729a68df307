package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites"
)

type runFlags struct {
	from        string
	to          []string
	hop         scenario.Hop
	timings     scenario.Timings
	workloads   scenario.Workloads
	knownIssues string
	rules       string
	cluster     clusterFlags
	options     suites.Options
	filter      suites.Filter
	batch       batchFlags
	dryRun      bool
	// anyStart drops a scenario's own starting version.
	anyStart bool
}

func runCommand(tests []suites.Test) *cobra.Command {
	f := &runFlags{options: suites.Options{Tests: tests}}
	command := &cobra.Command{
		Use:               "run [SCENARIO...]",
		ValidArgsFunction: cobra.FixedCompletions(scenario.BuiltIn(), cobra.ShellCompDirectiveDefault),
		Short:             "Upgrade a cluster, and check that it converges",
		Long: `Upgrade a cluster, check that it converges after each hop, and write reports. If the upgrade is stuck, name the cause.

A SCENARIO is a YAML file, or a name from "hopcheck list scenarios". Flags override its values. Without one, --from
and --to make a scenario named "adhoc". A scenario with a matrix runs once for each combination, which is called a cell.

By default the cluster is a new, simulated one on this machine. An existing cluster is changed only if you name it with
--kubeconfig, or if the command runs in an OpenShift CI (Prow) step that has one.

Exit codes: 0 passed, 1 failed, 2 bad usage or input, 3 no answer.`,
		Example: `  # Upgrade a simulated cluster
  hopcheck run --from 4.16.20 --to 4.17.5

  # See what a failure looks like: a PodDisruptionBudget blocks a node's drain
  hopcheck run minor-upgrade --fault budget-blocks-drain

  # List what a run would change on your cluster, and then upgrade it twice
  hopcheck run --kubeconfig ./auth/kubeconfig --to 4.17.5,4.18.3 --ack-admin-gates --dry-run
  hopcheck run --kubeconfig ./auth/kubeconfig --to 4.17.5,4.18.3 --ack-admin-gates

  # Upgrade plain Kubernetes with kubeadm, on kind
  hopcheck run --provider kind --from 1.29.4 --to 1.30.3

  # Run half of a matrix, two cells at a time
  hopcheck run nightly --shard 1/2 --parallel 2 --retries 1`,
	}
	flags := command.Flags()
	flags.StringVar(&f.from, "from", "", "the starting `version` or release image (default: what the cluster runs)")
	flags.StringSliceVar(&f.to, "to", nil, "the `versions` or release images to upgrade to, in order and separated by commas")
	flags.BoolVar(&f.dryRun, "dry-run", false,
		"change nothing, and list what the run would change, any missing permissions, and any probes that cannot work")
	flags.BoolVar(&f.options.Resume, "resume", false, "continue the interrupted run whose reports are in the artifacts folder")
	flags.BoolVar(&f.options.Observe, "observe", false, "change nothing, and judge an upgrade that someone else requests")
	flags.StringVar(&f.filter.Focus, "focus", "", "check only the Ginkgo specs whose names match this `regexp`")
	flags.StringVar(&f.filter.LabelFilter, "label-filter", "",
		"check only the Ginkgo specs whose labels match this `expression`, such as \"hop-1 && nodes\"")
	f.cluster.register(command, kubeconfigProvider)
	f.batch.register(command)
	f.registerShared(command)
	f.registerOverrides(command)
	kubeconfigFlags(command, &f.cluster.kubeconfig, "upgrade")
	flags.StringVar(&f.cluster.kubeconfig.ROSACluster, "rosa-cluster", "", "the `name` of a ROSA cluster, to upgrade it with the rosa CLI")
	output := outputFlag(command)

	command.RunE = func(command *cobra.Command, args []string) (err error) {
		if err := f.applyProwDefaults(command); err != nil {
			return err
		}
		f.options.Provider, err = f.cluster.choose(command)
		if err != nil {
			return err
		}
		cells, err := f.scenarios(command, args)
		if err != nil {
			return err
		}
		f.options.Progress, f.options.Batch = command.ErrOrStderr(), namesOf(cells)
		cells, err = f.batch.choose(cells, f.options.Provider)
		switch {
		case err != nil:
			return err
		case f.batch.list:
			return listCells(command.OutOrStdout(), output, cells)
		case len(cells) == 0:
			fmt.Fprintln(command.ErrOrStderr(), "this shard has nothing to run, since there are more shards than scenarios and cells")
			return nil
		case f.dryRun:
			return dryRun(command, output, cells, f.options)
		}
		outcomes, err := f.batch.execute(command, cells, f.options, f.filter)
		if err != nil {
			return err
		}
		return printOutcomes(command.OutOrStdout(), output, outcomes)
	}
	return command
}

// registerOverrides adds the flags that run and bisect share.
func (f *runFlags) registerOverrides(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.hop.Channel, "channel", "", "the update channel to set before each hop")
	flags.BoolVar(&f.workloads.Skip, "skip-workloads", false, "install none of the built-in workloads")
	flags.StringVar(&f.workloads.Image, "workload-image",
		"", "a BusyBox `image` that the cluster can pull (default "+scenario.DefaultWorkloadImage+")")
	flags.StringVar(&f.knownIssues, "known-issues", "", "a `file` of known failures to count as flakes")
	rulesFlag(command, &f.rules)
	flags.BoolVar(&f.options.AllowRun, "allow-run", false, "let the scenarios' run steps start programs on this machine")
	hopFlags(command, &f.hop)
	flags.BoolVar(&f.options.SkipPreflight, "skip-preflight", false, "request each hop even if preflight finds a blocker")
}

// registerShared adds the flags that run and repro share.
func (f *runFlags) registerShared(command *cobra.Command) {
	flags := command.Flags()
	timingFlags(command, &f.timings)
	flags.BoolVar(&f.options.Keep, "keep", false,
		"leave a new cluster running; after a failure, also leave the workloads and the tests' changes in place")
	f.registerReports(command)
}

func (f *runFlags) registerReports(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.options.Artifacts, "artifacts", "", "the `folder` for reports (default $ARTIFACT_DIR, $ARTIFACTS, then _artifacts)")
	flags.StringVar(&f.options.JUnitSuite, "junit-suite", "", "the suite's `name` in JUnit (default \"Cluster upgrade\")")
}

// checkVersions names the flag that is wrong, where the scenario's own check would name a key that the user never wrote.
func (f *runFlags) checkVersions() error {
	if _, err := release.ParseRelease(f.from); err != nil && f.from != "" {
		return usage.Errorf("--from: %w", err)
	}
	for _, to := range f.to {
		if _, err := (scenario.Hop{To: to}).Release(); err != nil {
			return usage.Errorf("--to: %w", err)
		}
	}
	return nil
}
