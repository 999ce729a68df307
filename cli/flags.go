package cli

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/fixtures"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value   string
	choices []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.choices, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.choices, value) {
		return errors.New(usage.Suggest(value, c.choices))
	}
	c.value = value
	return nil
}

func kubeconfigFlags(command *cobra.Command, into *clusters.Kubeconfig, purpose string) {
	command.Flags().StringVar(&into.Path, "kubeconfig", "", "the kubeconfig `file` of the cluster to "+purpose)
	command.Flags().StringVar(&into.Context, "context", "", "the kubeconfig's context to use")
	command.Flags().StringVar(&into.HostedCluster, "hosted-cluster", "", "the HostedCluster to "+purpose+", as `[NAMESPACE/]NAME`; "+
		"the kubeconfig or capture must be its management cluster's")
}

func hopFlags(command *cobra.Command, hop *scenario.Hop) {
	flags := command.Flags()
	flags.BoolVar(&hop.Force, "force", false, "force the update, so that the cluster skips its signature check and its preconditions")
	flags.BoolVar(&hop.AllowNotRecommended, "allow-not-recommended", false, "accept conditional updates that are not recommended")
	flags.StringSliceVar(&hop.AcceptRisks, "accept-risks", nil, "accept conditional updates that carry only the risks with these `names`")
	flags.BoolVar(&hop.AckAdminGates, "ack-admin-gates", false, "acknowledge admin gates before each hop")
	flags.BoolVar(&hop.ControlPlaneOnly, "control-plane-only", false,
		"keep the worker MachineConfigPools paused until the last hop is done; on a hosted cluster, do not upgrade the NodePools")
}

// completeChoices lets the shell complete every flag that takes one of a few words, or a fault.
func completeChoices(command *cobra.Command) {
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		words := map[string][]string{"fault": fixtures.Names("faults")}[flag.Name]
		files := cobra.ShellCompDirectiveDefault
		if among, ok := flag.Value.(*choice); ok {
			words = among.choices
			files = cobra.ShellCompDirectiveNoFileComp
		}
		if words != nil {
			// It fails only for a flag that is unknown or has been seen.
			_ = command.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(words, files))
		}
	})
	for _, below := range command.Commands() {
		completeChoices(below)
	}
}

func timingFlags(command *cobra.Command, timings *scenario.Timings) {
	flags := command.Flags()
	flags.DurationVar(&timings.Settle, "settle", 0,
		"how long the cluster must stay converged before a hop passes (default 1m; simulated 1s)")
	flags.DurationVar(&timings.Confirm, "confirm", 0,
		"how long a cause that cannot clear by itself must last before the hop fails (default 2m; simulated 5s)")
	flags.DurationVar(&timings.Accept, "accept", 0, "how long the cluster may refuse or not offer the update (default 10m; simulated 10s)")
	flags.DurationVar(&timings.Stall, "stall", 0,
		"how long a hop may make no progress (default 30m, or 1h while a node updates; simulated 30s or 1m)")
	flags.DurationVar(&timings.Timeout, "timeout", 0, "the longest that a hop may take (default 3h, plus 20m for each node)")
}

func checkResultFolders(dirs []string) error {
	for _, dir := range dirs {
		if _, err := os.Stat(dir); err != nil {
			return usage.Errorf("%w; name a folder of results", err)
		}
	}
	return nil
}
