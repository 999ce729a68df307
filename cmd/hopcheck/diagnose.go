package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/usage"
)

func diagnoseCommand() *cobra.Command {
	var kubeconfig clusters.Kubeconfig
	var at string
	command := &cobra.Command{
		Use:   "diagnose [PATH...]",
		Short: "Say whether a cluster has converged, and if it is stuck, on what",
		Long: "Judge captures: must-gather and inspect trees, `oc get -o yaml|json` dumps, Insights archives, support bundles and " +
			"gather-extra folders, packed or not. The path - is standard input. With no path, judge the live cluster. It only reads.",
		Example: `  hopcheck diagnose
  hopcheck diagnose must-gather.tar.gz -o markdown
  oc get clusterversion,clusteroperators,machineconfigpools,nodes -o yaml | hopcheck diagnose -`,
	}
	kubeconfigFlags(command, &kubeconfig, "judge (default: where oc looks)")
	command.Flags().StringVar(&at, "at", "", "judge at this `time` (RFC 3339), or this long after the capture's own (+1h)")
	output := outputFlag(command, markdownFormat)

	command.RunE = func(command *cobra.Command, paths []string) error {
		when, err := parseInstant(at)
		if err != nil {
			return err
		}
		cluster, err := readCluster(command.Context(), command.InOrStdin(), kubeconfig, paths)
		if err != nil {
			return err
		}
		diagnosis := diagnose.Diagnose(cluster.At(when(cluster.Time())), diagnose.SavedQuestion(cluster))
		if at != "" {
			diagnosis.Notes = nil // they are all about how the time was guessed
		}
		switch out := command.OutOrStdout(); output.value {
		case jsonFormat:
			err = report.JSON(out, diagnosis)
		case markdownFormat:
			_, err = fmt.Fprint(out, report.DiagnosisMarkdown(diagnosis))
		default:
			_, err = fmt.Fprint(out, report.DiagnosisText(diagnosis))
		}
		if err != nil {
			return err
		}
		return map[diagnose.Verdict]exitCode{diagnose.Stuck: exitFailed, diagnose.Unknown: exitNoAnswer, diagnose.Progressing: exitProgressing}[diagnosis.Verdict]
	}
	return command
}

// parseInstant gives a function from a capture's own time to the time to judge it at.
func parseInstant(text string) (func(time.Time) time.Time, error) {
	if offset, err := time.ParseDuration(text); err == nil || text == "" {
		return func(own time.Time) time.Time { return own.Add(offset) }, nil
	}
	instant, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return nil, usage.Errorf("--at %q is not a time; write it like 2024-02-27T16:30:00Z, or +1h", text)
	}
	return func(time.Time) time.Time { return instant }, nil
}

func readCluster(ctx context.Context, stdin io.Reader, kubeconfig clusters.Kubeconfig, paths []string) (*snapshot.Snapshot, error) {
	named := kubeconfig != clusters.Kubeconfig{}
	if len(paths) > 0 {
		if named {
			return nil, usage.Errorf("give captures or --kubeconfig, not both")
		}
		return snapshot.ReadCapture(ctx, stdin, paths...)
	}
	config, err := kubeconfig.Config()
	if err != nil {
		if info, statErr := os.Stdin.Stat(); !named && statErr == nil && info.Mode()&os.ModeCharDevice == 0 {
			err = fmt.Errorf("%w; to read standard input, give the path -", err)
		}
		return nil, err
	}
	cluster, err := snapshot.Read(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("cannot read the cluster: %w; check that `oc get nodes` works with this kubeconfig", err)
	}
	return cluster, nil
}
