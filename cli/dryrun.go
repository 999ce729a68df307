package cli

import (
	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/e2e/render"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/suites"
)

// dryRun prints the dry run of each cell. Each begins at the cluster as it is now, whatever the one before would do.
func dryRun(command *cobra.Command, format *choice, cells []*scenario.Scenario, options suites.Options) error {
	var worst exitCode
	for _, cell := range cells {
		plan, err := suites.DryRun(command.Context(), cell, options)
		if err != nil {
			return err
		}
		if err := printAnswer(command.OutOrStdout(), format, plan, render.DryRunText(plan)); err != nil {
			return err
		}
		worst = max(worst, exitFor(plan.Verdict))
	}
	return worst
}
