package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	helpColumns = 120
	// longestPlainList is how many flags a command's help lists without headings.
	longestPlainList = 9
	// otherFlags heads the flags that are in no topic. A test makes sure that there are none.
	otherFlags = "Other flags"
)

// topic is a heading in a command's help, with the names of the flags under it.
type topic struct {
	heading string
	flags   []string
}

// topics serves every command, each of which shows only the flags that it has.
func topics() []topic {
	return []topic{
		{"The search", []string{"good", "bad", "builds", "history", "repeat", "max-runs"}},
		{"The upgrade path", []string{"from", "to", "channel", "control-plane-only"}},
		{"What to reproduce", []string{"apply", "twin-only", "scenario-only", "minimize", "anonymize"}},
		{"An existing cluster", []string{"kubeconfig", "context", "hosted-cluster", "rosa-cluster"}},
		{"A new cluster", []string{
			"version", "provider", "topology", "workers", "platform", "node-upgrade",
			"fault", "seed", "kube-dir", "node-image", "installer", "ttl",
		}},
		{"How to run", []string{"dry-run", "observe", "resume", "keep"}},
		{"Admin gates, risks and blockers",
			[]string{"ack-admin-gates", "accept-risks", "allow-not-recommended", "force", "skip-preflight"}},
		{"Tests and checks", []string{
			"scenario", "known-issues", "rules", "skip-workloads", "workload-image", "allow-run", "focus", "label-filter",
		}},
		{"Time limits", []string{"timeout", "stall", "confirm", "accept", "settle"}},
		{"Several runs", []string{"list", "cell", "parallel", "retries", "shard", "durations"}},
		{"Output", []string{"output", "artifacts", "junit-suite"}},
		{"Help", []string{"help"}},
	}
}

// printUsage is cobra's usage text for a command without subcommands, with its flags wrapped and grouped.
func printUsage(command *cobra.Command) error {
	var text strings.Builder
	fmt.Fprintf(&text, "Usage:\n  %s\n", command.UseLine())
	if command.HasExample() {
		fmt.Fprintf(&text, "\nExamples:\n%s\n", command.Example)
	}
	for _, group := range topicsOf(command) {
		flags := pflag.NewFlagSet(group.heading, pflag.ContinueOnError)
		flags.SortFlags = false
		for _, name := range group.flags {
			flags.AddFlag(command.Flags().Lookup(name))
		}
		fmt.Fprintf(&text, "\n%s:\n%s", group.heading, flags.FlagUsagesWrapped(helpColumns))
	}
	_, err := io.WriteString(command.OutOrStderr(), text.String())
	return err
}

// topicsOf shares out a command's visible flags.
func topicsOf(command *cobra.Command) (groups []topic) {
	left := visibleFlags(command)
	if len(left) <= longestPlainList {
		return []topic{{"Flags", left}}
	}
	for _, group := range topics() {
		group.flags = slices.DeleteFunc(group.flags, func(name string) bool { return !slices.Contains(left, name) })
		left = slices.DeleteFunc(left, func(name string) bool { return slices.Contains(group.flags, name) })
		groups = append(groups, group)
	}
	groups = append(groups, topic{otherFlags, left})
	return slices.DeleteFunc(groups, func(group topic) bool { return len(group.flags) == 0 })
}

func visibleFlags(command *cobra.Command) (names []string) {
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			names = append(names, flag.Name)
		}
	})
	return names
}

// groupFlags has a command and all below it print their flags by topic.
func groupFlags(command *cobra.Command) {
	if !command.HasSubCommands() {
		command.SetUsageFunc(printUsage)
	}
	for _, below := range command.Commands() {
		groupFlags(below)
	}
}

// addCommands lists commands under a heading in the root's help.
func addCommands(root *cobra.Command, heading string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: heading, Title: heading + ":"})
	for _, command := range commands {
		command.GroupID = heading
		root.AddCommand(command)
	}
}
