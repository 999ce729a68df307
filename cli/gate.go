package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/cli/internal/gate"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/usage"
)

func gateCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "gate DIR...", Short: "Decide from the results of runs whether a release may ship",
		Args: needsArgs(cobra.MinimumNArgs(1), "a folder of results, such as _artifacts"),
		Long: `Decide whether a release may ship, from the results in each DIR and its subfolders. Without --policy, every result must
have passed on a real cluster; a pass on a simulated one does not count.

Exit codes: 0 the release passes, 1 it is blocked, 2 bad usage or input.`,
		Example: `  hopcheck gate _artifacts
  hopcheck gate nights/tonight --history nights/
  hopcheck gate nights/ --policy policy.yaml --candidate 4.17.5 --reports gate/ -o markdown`,
	}
	policyFile := command.Flags().String("policy", "", "a policy `file`, which lists the required results and the waivers")
	candidate := command.Flags().String("candidate", "", "the `release` that the results must be for, in place of the policy's")
	earlier := command.Flags().StringArray("history", nil, "a `folder` of earlier results to compare with, which are not judged themselves")
	reports := command.Flags().String("reports", "", "also write the output to this `folder`, in every format")
	output := outputFlag(command, markdownFormat, "junit", "html")
	command.RunE = func(command *cobra.Command, dirs []string) (err error) {
		if _, err := release.ParseRelease(*candidate); err != nil && command.Flags().Changed("candidate") {
			return usage.Errorf("--candidate: %w", err)
		}
		var policy *gate.Policy
		if command.Flags().Changed("policy") {
			policy, err = gate.LoadPolicy(*policyFile)
			if err != nil {
				return err
			}
		}
		if err := checkResultFolders(*earlier); err != nil {
			return err
		}
		decision := gate.Decide(policy, *candidate, gate.Read(dirs, *earlier), time.Now())
		err = printAndSave(command, decision.Render, output.value, *reports, gate.Files())
		if err == nil && decision.Verdict != report.Passed {
			return exitFailed
		}
		return err
	}
	return command
}
