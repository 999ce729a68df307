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
		Use: "repro CAPTURE...", Short: "Build a local twin of a captured cluster, and rehearse its upgrade", Args: cobra.MinimumNArgs(1),
		Long: "The real scheduler, controllers and eviction API decide what the upgrade does to the twin. No container runs, and nothing in the capture is called.",
		Example: `  hopcheck repro must-gather.tar.gz --keep
  hopcheck repro must-gather.tar.gz --to 4.17.5 --apply fix.yaml
  hopcheck repro must-gather.tar.gz --scenario-only --anonymize > customer.yaml
  hopcheck repro must-gather.tar.gz --minimize --anonymize > bug.yaml`,
	}
	flags := command.Flags()
	flags.StringSliceVar(&f.to, "to", nil, "the hops, as `versions` (default: the update that was under way, or the next minor)")
	flags.StringArrayVar(&twin.Apply, "apply", nil, "a `file` of manifests to lay over the twin first")
	flags.StringVar(&twin.KubeDir, "kube-dir", "", "a `folder` with Kubernetes programs to use before fetching any")
	scenarioOnly := flags.Bool("scenario-only", false, "start nothing, and print a scenario with the cluster's shape, operators and path")
	smallest := flags.Bool("minimize", false, "print the smallest scenario that fails for the same cause on a fresh local cluster")
	anonymize := flags.Bool("anonymize", false, "replace the customer's names in either scenario")
	twinOnly := flags.Bool("twin-only", false, "leave the twin running before its upgrade, and print its kubeconfig's path")
	hosted := flags.String("hosted-cluster", "", "the HostedCluster to take from a HyperShift dump, as `[NAMESPACE/]NAME`")
	hopFlags(command, &f.hop)
	f.registerWaiting(command)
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
				fmt.Fprintf(command.ErrOrStderr(), "warning: the scenario leaves out %s, on which the cluster is stuck; to keep that, use --minimize\n",
					causes[0].Object)
			}
			text, err := twin.ScenarioFile(f.to, *anonymize)
			fmt.Fprint(command.OutOrStdout(), text)
			return err
		case *twinOnly:
			return bringUp(command, twin, s)
		}
		// A rehearsal is there to see the blocker happen.
		f.options.Provider, f.options.Progress, f.options.SkipPreflight = twin, command.ErrOrStderr(), true
		outcomes, err := suites.Execute(command.Context(), []*scenario.Scenario{s}, f.options, suites.Filter{})
		if err != nil {
			return err
		}
		return answerRun(command.OutOrStdout(), output, outcomes)
	}
	return command
}
