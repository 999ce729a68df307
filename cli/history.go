package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/cli/internal/history"
	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/usage"
)

func historyCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "history DIR...", Short: "Show results over time, and the build in which each failure began",
		Args: needsArgs(cobra.MinimumNArgs(1), "a folder of results, such as _artifacts"),
		Long: `Compare the results in each DIR and its subfolders over time. For each scenario and upgrade path, show the last good and
the first bad build, which failures are new, still failing, flaky or fixed, and the trends in duration and disruption.
It exits 0 even if runs failed; use "hopcheck gate" for a yes or no.`,
		Example: `  hopcheck history nights/
  hopcheck history nights/ --reports nights/ -o markdown`,
	}
	reports := command.Flags().String("reports", "", "also write the output to this `folder`, in every format")
	output := outputFlag(command, markdownFormat, "html")
	command.RunE = func(command *cobra.Command, dirs []string) error {
		if err := checkResultFolders(dirs); err != nil {
			return err
		}
		runs, damage := results.Find(dirs...)
		switch {
		case len(runs) == 0 && len(damage) > 0:
			return usage.Errorf("no result can be read: %w", damage[0].Err)
		case len(runs) == 0:
			return usage.Errorf("there is no %s in or below %s; name the folders that `run --artifacts` wrote",
				runfolder.Result, strings.Join(dirs, ", "))
		}
		return printAndSave(command, history.Of(runs, damage).Render, output.value, *reports, history.Files())
	}
	return command
}
