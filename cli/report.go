package cli

import (
	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/suites"
)

func reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "report DIR", Short: "Write a run's reports again from its timeline, even after a kill", Args: cobra.ExactArgs(1),
		Long:    "Rebuild every report of the runs in DIR and below it, and print their results. It exits 0 whatever their verdicts.",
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
