package cli

import (
	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/render"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/rules"
	"github.com/hopcheck/hopcheck/internal/usage"
)

func preflightCommand() *cobra.Command {
	var kubeconfig clusters.Kubeconfig
	var rulesFile string
	intent := diagnose.Intent{Offers: diagnose.OffersStale}
	command := &cobra.Command{
		Use: "preflight [PATH...] --to V", Short: "Find what would block an upgrade, before it starts",
		Long: `Look for what would block an upgrade, such as a PodDisruptionBudget that allows no eviction, a paused pool or an
admin gate. This command changes nothing.

With no PATH, it reads the live cluster that oc would use. A PATH is a must-gather, or any capture that diagnose reads.

Exit codes: 0 no blocker (there may be warnings), 1 a blocker, 2 bad usage or input, 3 no answer.`,
		Example: `  hopcheck preflight --to 4.17.5
  hopcheck preflight must-gather.tar.gz --to 4.17 --ack-admin-gates`,
	}
	command.Flags().StringVar(&intent.Hop.To, "to", "", "the target, as a `version` or a release image")
	hopFlags(command, &intent.Hop)
	kubeconfigFlags(command, &kubeconfig, "check")
	rulesFlag(command, &rulesFile)
	output := outputFlag(command)
	command.RunE = func(command *cobra.Command, paths []string) error {
		if intent.Hop.To == "" {
			return usage.Errorf("--to is missing; give the version to upgrade to, as in --to 4.17.5 or --to 4.17")
		}
		if _, err := intent.Hop.Release(); err != nil {
			return usage.Errorf("--to: %w", err)
		}
		own, err := rules.Load(rulesFile)
		if err != nil {
			return err
		}
		intent.Rules = own
		reading, err := readForDiagnosis(command, kubeconfig, paths, own)
		if err == nil && reading.Config != nil {
			intent.Offers = diagnose.OffersCurrent
			reading.Cluster, err = reading.Cluster.WithGates(command.Context(), reading.Config)
		}
		if err != nil {
			return err
		}
		forecast := diagnose.Preflight(reading.Cluster, intent).WithUncovered(diagnose.Diagnose(reading.Cluster, reading.Question))
		if err := printAnswer(command.OutOrStdout(), output, forecast, render.ForecastText(forecast)); err != nil {
			return err
		}
		return exitFor(report.Verdict(forecast.Verdict))
	}
	return command
}
