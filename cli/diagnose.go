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
		Short: "Find out whether a cluster's upgrade is stuck, and why",
		Long: `Say whether a cluster has converged, is still progressing, or is stuck. If it is stuck, name the object at fault and
the remedy. This command changes nothing.

With no PATH, it reads the live cluster that oc would use. A PATH is a file, a folder or an archive that holds one of:
  - a must-gather, or the output of "oc adm inspect"
  - the output of "oc get -o yaml" or "-o json" (use - for standard input)
  - an Insights archive, a support bundle, or a CI job's gather-extra folder
  - the folder of a hopcheck run, whose recording --at can open at any moment

Exit codes: 0 converged, 1 stuck, 2 bad usage or input, 3 no answer, 4 still progressing.`,
		Example: `  hopcheck diagnose
  hopcheck diagnose must-gather.tar.gz -o markdown
  hopcheck diagnose _artifacts/adhoc --at +20s
  oc get clusterversion,clusteroperators,machineconfigpools,nodes -o yaml | hopcheck diagnose -`,
	}
	kubeconfigFlags(command, &kubeconfig, "judge")
	command.Flags().StringVar(&at, "at", "",
		"judge the cluster at this `time`: RFC 3339, or an offset such as +1h from the capture's time or the recording's start")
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
			diagnosis.Notes = slices.DeleteFunc(diagnosis.Notes, func(note string) bool {
				return slices.Contains(reading.Cluster.Notes(), note)
			})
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
		return map[diagnose.Verdict]exitCode{
			diagnose.Stuck:       exitFailed,
			diagnose.Unknown:     exitNoAnswer,
			diagnose.Progressing: exitProgressing,
		}[diagnosis.Verdict]
	}
	return command
}
