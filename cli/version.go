package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/e2e/render"
)

func version() string {
	build, _ := debug.ReadBuildInfo()
	return cmp.Or(cmp.Or(build, &debug.BuildInfo{}).Main.Version, "(devel)")
}

func versionLine() string {
	return fmt.Sprintf("hopcheck %s, built with %s", version(), runtime.Version())
}

func versionCommand() *cobra.Command {
	command := &cobra.Command{Use: "version", Short: "Print hopcheck's version", Args: cobra.NoArgs, Example: "  hopcheck version -o json"}
	output := outputFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if output.value == jsonFormat {
			return render.JSON(command.OutOrStdout(), map[string]any{"schemaVersion": 1, "version": version(), "go": runtime.Version()})
		}
		_, err := fmt.Fprintln(command.OutOrStdout(), versionLine())
		return err
	}
	return command
}
