package cli

import (
	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/suites"
)

func reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "report DIR", Short: "Write a run's reports again, even if the run was killed",
		Args: needsArgs(cobra.ExactArgs(1), "one folder of runs, such as _artifacts"),
		Long: `Write the reports of the runs in DIR and its subfolders again, and print their results. Use it after a run was killed.
It exits 0 even if the runs failed.`,
		Example: "  hopcheck report _artifacts",
	}
	output := outputFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		results, err := suites.Rebuild(args[0])
		for _, result := range results {
			printResult(command.OutOrStdout(), output, result)
		}
		return err
	}
	return command
}
