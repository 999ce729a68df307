package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/scenario"
)

func listCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "list [scenarios|faults|rules]", Short: "List the built-in scenarios, the faults or the diagnosis rules",
		Example:   "  hopcheck list faults",
		ValidArgs: []string{"scenarios", "faults", "rules"},
		Args:      needsArgs(cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs), "one of scenarios, faults and rules"),
	}
	output := outputFlag(command, markdownFormat)
	command.RunE = func(command *cobra.Command, args []string) error {
		out := command.OutOrStdout()
		switch strings.Join(args, "") {
		case "faults":
			faults, err := clusters.Faults()
			if err != nil {
				return err
			}
			return printList(out, output, "faults", faults,
				"FAULT\tDESCRIPTION", func(f clusters.Fault) string { return f.Name + "\t" + f.Description })
		case "rules":
			return printList(out, output, "rules", diagnose.Rules(), "RULE\tOBJECT AT FAULT\tDESCRIPTION", func(r diagnose.Rule) string {
				return r.Name + "\t" + r.Root + "\t" + r.Description
			})
		}
		return listScenarios(out, output)
	}
	return command
}

func listScenarios(out io.Writer, format *choice) error {
	type entry struct {
		Name        string   `json:"name"`
		Description string   `json:"description"`
		From        string   `json:"from"`
		Path        []string `json:"path"`
	}
	var entries []entry
	for _, name := range scenario.BuiltIn() {
		s, err := scenario.Load(name)
		if err != nil {
			return err
		}
		path := pathOf(s.Cells()[0])
		entries = append(entries, entry{Name: s.Name, Description: s.Description, From: path[0], Path: path[1:]})
	}
	return printList(out, format, "scenarios", entries, "SCENARIO\tPATH\tDESCRIPTION", func(e entry) string {
		return fmt.Sprintf("%s\t%s → %s\t%s", e.Name, e.From, strings.Join(e.Path, " → "), e.Description)
	})
}
