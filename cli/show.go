package cli

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/fixtures"
	"github.com/hopcheck/hopcheck/internal/usage"
)

var (
	apiVersionLine = regexp.MustCompile(`(?m)^apiVersion: .*\n`)
	nameLine       = regexp.MustCompile(`(?m)^name: `)
)

func showCommand() *cobra.Command {
	names := slices.Concat(scenario.BuiltIn(), fixtures.Names("faults"))
	return &cobra.Command{
		Use: "show NAME", Short: "Print a built-in scenario or fault, as a file to start from",
		Args:      needsArgs(cobra.ExactArgs(1), "one name from `hopcheck list scenarios` or `hopcheck list faults`"),
		ValidArgs: names,
		Example:   "  hopcheck show canary-pool > mine.yaml\n  hopcheck show webhook-down > fault.yaml",
		RunE: func(command *cobra.Command, args []string) error {
			if !slices.Contains(names, args[0]) {
				return usage.Errorf("there is no built-in scenario or fault %q; %s", args[0], usage.Suggest(args[0], names))
			}
			text, err := builtInText(args[0])
			if err != nil {
				return err
			}
			_, err = command.OutOrStdout().Write(text)
			return err
		},
	}
}

func builtInText(name string) ([]byte, error) {
	if !slices.Contains(scenario.BuiltIn(), name) {
		return fixtures.Read("faults", name)
	}
	text, err := fixtures.Read("scenarios", name)
	if err != nil || nameLine.Match(text) {
		return text, err
	}
	// A scenario's name chooses its tests in Go, and would otherwise be that of whatever file this is saved in.
	return apiVersionLine.ReplaceAll(text, fmt.Appendf(nil, "${0}name: %s\n", name)), nil
}
