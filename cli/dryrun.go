package cli

import (
	"fmt"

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
		if format.value == jsonFormat {
			err = render.JSON(command.OutOrStdout(), plan)
		} else {
			_, err = fmt.Fprint(command.OutOrStdout(), render.DryRunText(plan))
		}
		if err != nil {
			return err
		}
		worst = max(worst, exitFor(plan.Verdict))
	}
	return worst
}
