package main

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/attach"
	"github.com/hopcheck/hopcheck/internal/render"
	"github.com/hopcheck/hopcheck/internal/usage"
)

func diagnoseCommand() *cobra.Command {
	var kubeconfig clusters.Kubeconfig
	var at string
	command := &cobra.Command{
		Use:   "diagnose [PATH...]",
		Short: "Say whether a cluster has converged, and if it is stuck, on what",
		Long: "Judge captures: must-gather and inspect trees, `oc get -o yaml|json` dumps, Insights archives, support bundles and " +
			"gather-extra folders, packed or not. The path - is standard input. With no path, judge the live cluster, found where oc looks. It only reads.",
		Example: `  hopcheck diagnose
  hopcheck diagnose must-gather.tar.gz -o markdown
  oc get clusterversion,clusteroperators,machineconfigpools,nodes -o yaml | hopcheck diagnose -`,
	}
	kubeconfigFlags(command, &kubeconfig, "judge")
	command.Flags().StringVar(&at, "at", "", "judge at this `time` (RFC 3339), or this long after the capture's own (+1h)")
	output := outputFlag(command, markdownFormat)

	command.RunE = func(command *cobra.Command, paths []string) error {
		when, err := parseInstant(at)
		if err != nil {
			return err
		}
		cluster, question, config, err := readCluster(command.Context(), command.InOrStdin(), kubeconfig, paths)
		if err == nil && config != nil {
			cluster, err = cluster.WithLogs(command.Context(), config, diagnose.WantedLogs(diagnose.Diagnose(cluster, question).Causes))
		}
		if err != nil {
			return err
		}
		diagnosis := diagnose.Diagnose(cluster.At(when(cluster.Time())), question)
		if at != "" {
			diagnosis.Notes = nil // they are all about how the time was guessed
		}
		switch out := command.OutOrStdout(); output.value {
		case jsonFormat:
			err = render.JSON(out, diagnosis)
		case markdownFormat:
			_, err = fmt.Fprint(out, render.DiagnosisMarkdown(diagnosis))
		default:
			_, err = fmt.Fprint(out, render.DiagnosisText(diagnosis))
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

// readCluster gives client settings too, unless it has read captures.
func readCluster(ctx context.Context, stdin io.Reader, kubeconfig clusters.Kubeconfig, paths []string) (
	cluster *snapshot.Snapshot, question diagnose.Question, config *rest.Config, err error,
) {
	named := kubeconfig != clusters.Kubeconfig{}
	switch {
	case len(paths) > 0 && named:
		err = usage.Errorf("give captures or --kubeconfig, not both")
	case len(paths) > 0:
		if cluster, err = snapshot.ReadCapture(ctx, stdin, paths...); err == nil {
			question = diagnose.SavedQuestion(cluster)
		}
	default:
		// Never touched, it takes no memory, and spares a small cluster's read the collections that are a quarter of its time.
		defer runtime.KeepAlive(make([]byte, 64<<20))
		if config, err = kubeconfig.Config(); err == nil {
			config, cluster, question.Target.Hosted, err = attach.Read(ctx, config, kubeconfig.Hosted())
		} else if !named {
			err = fmt.Errorf("%w; to read a capture give its path, or - for standard input", err)
		}
	}
	return cluster, question, config, err
}
