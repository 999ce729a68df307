package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/render"
	"github.com/hopcheck/hopcheck/e2e/rules"
)

func diagnoseCommand() *cobra.Command {
	var kubeconfig clusters.Kubeconfig
	var at, rulesFile string
	command := &cobra.Command{
		Use:   "diagnose [PATH...]",
		Short: "Say whether a cluster has converged, and if it is stuck, on what",
		Long: "Judge captures: must-gather and inspect trees, `oc get -o yaml|json` dumps, Insights archives, support bundles and " +
			"gather-extra folders, packed or not, or one moment of a recording. The path - is standard input. With no path, judge the live cluster, found where oc looks. It only reads.",
		Example: `  hopcheck diagnose
  hopcheck diagnose must-gather.tar.gz -o markdown
  hopcheck diagnose _artifacts/adhoc --at +20s
  oc get clusterversion,clusteroperators,machineconfigpools,nodes -o yaml | hopcheck diagnose -`,
	}
	kubeconfigFlags(command, &kubeconfig, "judge")
	command.Flags().StringVar(&at, "at", "", "judge at this `time` (RFC 3339), or this long after a capture's own or a recording's start (+1h)")
	rulesFlag(command, &rulesFile)
	output := outputFlag(command, markdownFormat)

	command.RunE = func(command *cobra.Command, paths []string) error {
		own, err := rules.Load(rulesFile)
		if err != nil {
			return err
		}
		reading, err := readMoment(command, kubeconfig, paths, at, own)
		if err != nil {
			return err
		}
		diagnosis := diagnose.Diagnose(reading.Cluster, reading.Question)
		if at != "" {
			// The capture's own notes are about how its time was guessed.
			diagnosis.Notes = slices.DeleteFunc(diagnosis.Notes, func(note string) bool { return slices.Contains(reading.Cluster.Notes(), note) })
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
