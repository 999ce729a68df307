package cli

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites"
)

func clusterCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "cluster", Short: "Make, list and remove clusters", Args: cobra.NoArgs,
		Example: "  hopcheck cluster up demo --version 4.16.20\n  hopcheck cluster down demo",
		RunE:    func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(upCommand(), &cobra.Command{
		Use: "down NAME", Short: "Destroy a cluster that hopcheck made",
		Args:    needsArgs(cobra.ExactArgs(1), "one name from `hopcheck cluster list`"),
		Example: "  hopcheck cluster down demo",
		RunE: func(command *cobra.Command, args []string) error {
			return clusters.RemoveWithProgress(command.Context(), args[0], func(step string) { fmt.Fprintln(command.ErrOrStderr(), step) })
		},
	}, clusterListCommand(), pruneCommand())
	return command
}

func upCommand() *cobra.Command {
	var flags clusterFlags
	s := &scenario.Scenario{}
	command := &cobra.Command{
		Use: "up NAME --version V", Short: "Make a cluster, leave it running, and print its kubeconfig's path",
		Args: needsArgs(cobra.ExactArgs(1), "one name for the new cluster"),
		Example: `  export KUBECONFIG=$(hopcheck cluster up demo --version 4.16.20)
  oc adm upgrade --to-latest`,
	}
	command.Flags().StringVar(&s.From, "version", "", "the OpenShift or Kubernetes `version` to install")
	flags.register(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if s.From == "" {
			return usage.Errorf("give the version to install, as in --version 4.16.20")
		}
		flags.apply(command, s)
		flags.lease.ClusterName = args[0]
		provider, err := flags.choose(command)
		if err != nil {
			return err
		}
		return bringUp(command, provider, s)
	}
	return command
}

// bringUp leaves a converged cluster running, and prints its kubeconfig's path.
func bringUp(command *cobra.Command, provider clusters.Provider, s *scenario.Scenario) error {
	kubeconfig, err := suites.Provision(command.Context(), provider, s, command.ErrOrStderr())
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(command.OutOrStdout(), kubeconfig)
	return err
}

func clusterListCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "list",
		Short:   "List the clusters that hopcheck made and has not removed",
		Args:    cobra.NoArgs,
		Example: "  hopcheck cluster list",
	}
	output := outputFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		entries, err := clusters.List()
		if err != nil {
			return err
		}
		return printClusters(command.OutOrStdout(), output, entries)
	}
	return command
}

func pruneCommand() *cobra.Command {
	command := &cobra.Command{Use: "prune", Short: "Destroy the clusters whose --ttl has expired, and list them", Args: cobra.NoArgs,
		Example: "  hopcheck cluster prune --dry-run",
	}
	dryRun := command.Flags().Bool("dry-run", false, "list the expired clusters, and destroy none")
	output := outputFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		progress := func(step string) { fmt.Fprintln(command.ErrOrStderr(), redact.Text(step)) }
		removed, err := clusters.Prune(command.Context(), *dryRun, progress)
		return errors.Join(err, printClusters(command.OutOrStdout(), output, removed))
	}
	return command
}

func printClusters(out io.Writer, format *choice, entries []clusters.Entry) error {
	return printList(out, format, "clusters", entries,
		"NAME\tPROVIDER\tSTATE\tINSTALLED\tTOPOLOGY\tAGE\tEXPIRES\tKUBECONFIG", func(e clusters.Entry) string {
			expires := "in " + time.Until(e.Expires).Round(time.Minute).String()
			if e.Expires.IsZero() {
				expires = "never"
			} else if e.Expires.Before(time.Now()) {
				expires = "expired"
			}
			return fmt.Sprintf("%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s",
				e.Name, e.Provider, e.State, e.Installed, e.Topology, time.Since(e.Created).Round(time.Second), expires, e.Kubeconfig)
		})
}
