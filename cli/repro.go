package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/cli/internal/minimize"
	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites"
)

func reproCommand(tests []suites.Test) *cobra.Command {
	f, twin := &runFlags{options: suites.Options{Tests: tests}}, clusters.Twin{}
	command := &cobra.Command{
		Use: "repro CAPTURE...", Short: "Rehearse a captured cluster's upgrade on a simulated copy",
		Args: needsArgs(cobra.MinimumNArgs(1), "a capture, such as must-gather.tar.gz"),
		Long: `Build a twin of a captured cluster, and upgrade it. The twin is a simulated cluster on this machine with the same nodes,
pools, workloads and PodDisruptionBudgets. Kubernetes' real scheduler, controllers and eviction API run in it, but no
container does, and no address in the capture is contacted.

A CAPTURE is a must-gather, or anything else that diagnose reads.`,
		Example: `  # Rehearse the upgrade, and keep the twin to look at with oc
  hopcheck repro must-gather.tar.gz --keep

  # Check that a fix unblocks the upgrade
  hopcheck repro must-gather.tar.gz --to 4.17.5 --apply fix.yaml

  # Write a scenario with the cluster's topology, operators and upgrade path
  hopcheck repro must-gather.tar.gz --scenario-only --anonymize > customer.yaml

  # Write the smallest scenario that fails for the same cause
  hopcheck repro must-gather.tar.gz --minimize --anonymize > bug.yaml`,
	}
	flags := command.Flags()
	flags.StringSliceVar(&f.to, "to", nil,
		"the `versions` to upgrade to, in order (default: the update that was under way, or the next minor)")
	flags.StringArrayVar(&twin.Apply, "apply", nil, "a `file` of manifests to apply to the twin before its upgrade")
	flags.StringVar(&twin.KubeDir, "kube-dir", "",
		"a `folder` with kube-apiserver and the other Kubernetes binaries, to use instead of downloading them")
	scenarioOnly := flags.Bool("scenario-only", false, "start nothing, and print a scenario with the cluster's shape, operators and path")
	smallest := flags.Bool("minimize", false, "print the smallest scenario that fails for the same cause on a fresh local cluster")
	anonymize := flags.Bool("anonymize", false, "replace the customer's names in the output of --scenario-only or --minimize")
	twinOnly := flags.Bool("twin-only", false, "start the twin, leave it running without upgrading it, and print its kubeconfig's path")
	hosted := flags.String("hosted-cluster", "", "the HostedCluster to take from a HyperShift dump, as `[NAMESPACE/]NAME`")
	hopFlags(command, &f.hop)
	f.registerShared(command)
	output := outputFlag(command)
	command.RunE = func(command *cobra.Command, paths []string) (err error) {
		if *anonymize && !*scenarioOnly && !*smallest {
			return usage.Errorf("--anonymize changes only what --scenario-only or --minimize prints; give one of them too")
		}
		if err := checkMinimizeFlags(command); err != nil && *smallest {
			return err
		}
		twin.Capture, err = snapshot.CaptureReader{HostedCluster: *hosted}.Read(command.Context(), command.InOrStdin(), paths...)
		if err != nil {
			return err
		}
		plan := clusters.Twin.Scenario
		if *smallest {
			plan = minimizeBase
		}
		s, err := plan(twin, f.to)
		if err != nil {
			return err
		}
		f.apply(s)
		if err := s.Validate(); err != nil {
			return err
		}
		switch {
		case *smallest:
			return runMinimize(command, output, minimize.Search{Capture: twin.Capture, Base: s, Anonymize: *anonymize}, f.options.Artifacts)
		case *scenarioOnly:
			if causes := diagnose.Diagnose(twin.Capture, diagnose.SavedQuestion(twin.Capture)).StuckOn(); len(causes) > 0 {
				fmt.Fprintf(command.ErrOrStderr(),
					"warning: the scenario leaves out %s, on which the cluster is stuck; to keep that, use --minimize\n",
					causes[0].Object)
			}
			text, err := twin.ScenarioFile(f.to, *anonymize)
			fmt.Fprint(command.OutOrStdout(), text)
			return err
		case *twinOnly:
			return bringUp(command, twin, s)
		}
		// A rehearsal is there to see the blocker happen.
		f.options.Provider = twin
		f.options.Progress = command.ErrOrStderr()
		f.options.SkipPreflight = true
		outcomes, err := suites.Execute(command.Context(), []*scenario.Scenario{s}, f.options, suites.Filter{})
		if err != nil {
			return err
		}
		return printOutcomes(command.OutOrStdout(), output, outcomes)
	}
	return command
}
