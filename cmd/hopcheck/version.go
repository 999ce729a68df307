package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/e2e/report"
)

func versionCommand() *cobra.Command {
	command := &cobra.Command{Use: "version", Short: "Print hopcheck's version", Args: cobra.NoArgs}
	output := outputFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		version := "(devel)"
		if build, ok := debug.ReadBuildInfo(); ok {
			version = cmp.Or(build.Main.Version, version)
		}
		if output.value == jsonFormat {
			return report.JSON(command.OutOrStdout(), map[string]any{"schemaVersion": 1, "version": version, "go": runtime.Version()})
		}
		_, err := fmt.Fprintf(command.OutOrStdout(), "hopcheck %s, built with %s\n", version, runtime.Version())
		return err
	}
	return command
}
