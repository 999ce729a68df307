package cli

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"
)

func helpOf(g Gomega, command *cobra.Command) string {
	var out strings.Builder
	command.SetOut(&out)
	command.InitDefaultHelpFlag()
	g.Expect(command.Help()).To(Succeed())
	return out.String()
}

func leavesOf(command *cobra.Command) (leaves []*cobra.Command) {
	if !command.HasSubCommands() {
		return []*cobra.Command{command}
	}
	for _, below := range command.Commands() {
		leaves = append(leaves, leavesOf(below)...)
	}
	return leaves
}

func TestEveryFlagIsInItsCommandsHelpUnderATopic(t *testing.T) {
	g := NewWithT(t)
	for _, command := range leavesOf(rootCommand("hopcheck", Options{})) {
		help := helpOf(g, command)

		g.Expect(help).NotTo(ContainSubstring(otherFlags), "add the flag to topics in help.go")
		for _, name := range visibleFlags(command) {
			g.Expect(help).To(MatchRegexp(`(?m)^  (-\w, |    )--%s `, name), command.CommandPath())
		}
	}
}

func TestAFlagWithoutATopicIsStillShown(t *testing.T) {
	g := NewWithT(t)
	command := runCommand(nil)
	command.Flags().Bool("brand-new", false, "")
	groupFlags(command)

	g.Expect(helpOf(g, command)).To(And(
		MatchRegexp(`\nThe upgrade path:\n +--from `),
		MatchRegexp(otherFlags+`:\n +--brand-new`)))
}
