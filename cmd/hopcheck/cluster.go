package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/wait"
	"github.com/hopcheck/hopcheck/internal/attach"
	"github.com/hopcheck/hopcheck/internal/display"
	"github.com/hopcheck/hopcheck/internal/usage"
)

func clusterCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "cluster", Short: "Make, list and remove local clusters", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(upCommand(), &cobra.Command{
		Use: "down NAME", Short: "Stop a cluster and delete its files", Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return clusters.Remove(command.Context(), args[0]) },
	}, clusterListCommand())
	return command
}

func upCommand() *cobra.Command {
	var local localFlags
	s := &scenario.Scenario{}
	command := &cobra.Command{
		Use: "up NAME --version V", Short: "Make a cluster, leave it running, and print its kubeconfig's path", Args: cobra.ExactArgs(1),
		Example: `  export KUBECONFIG=$(hopcheck cluster up demo --version 4.16.20)
  oc adm upgrade --to-latest`,
	}
	command.Flags().StringVar(&s.From, "version", "", "the OpenShift `version` to install")
	local.register(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if s.From == "" {
			return usage.Errorf("give the version to install, as in --version 4.16.20")
		}
		local.apply(command, s)
		local.provider.ClusterName = args[0]
		ctx, progress := command.Context(), display.New(command.ErrOrStderr())
		cluster, err := local.provider.Provide(ctx, s, progress.Step)
		if err != nil {
			return err
		}
		err = awaitConverged(ctx, cluster, progress)
		if err = errors.Join(err, cluster.Release(context.WithoutCancel(ctx), err == nil)); err != nil {
			return err
		}
		_, err = fmt.Fprintln(command.OutOrStdout(), cluster.Kubeconfig)
		return err
	}
	return command
}

func awaitConverged(ctx context.Context, cluster *clusters.Cluster, progress *display.Display) error {
	defer progress.Clear()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	_, live, hosted, err := attach.Watch(ctx, ctx, cluster.Config, cluster.HostedCluster)
	if err != nil {
		return err
	}
	status, err := wait.NewReferee(converge.Target{Hosted: hosted}, scenario.Timings{}).Follow(ctx, live, func(status wait.Status) bool {
		progress.Status(cluster.Name, status)
		return false
	})
	if err == nil && status.Ending != wait.Reached {
		err = fmt.Errorf("the cluster did not converge: %s\n%s", status.Reason, status.Goals.In(converge.Unmet))
	}
	return err
}

func clusterListCommand() *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List the clusters that hopcheck made and has not removed", Args: cobra.NoArgs}
	output := outputFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		entries, err := clusters.List()
		if err != nil {
			return err
		}
		return printList(command.OutOrStdout(), output, "clusters", entries, "NAME\tPROVIDER\tSTATE\tINSTALLED\tTOPOLOGY\tAGE\tKUBECONFIG", func(e clusters.Entry) string {
			state := "stopped"
			if e.Running {
				state = "running"
			}
			return fmt.Sprintf("%s\t%s\t%s\t%s\t%s\t%s\t%s", e.Name, e.Provider, state, e.Installed, e.Topology, time.Since(e.Created).Round(time.Second), e.Kubeconfig)
		})
	}
	return command
}
