package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/suggest"
)

const (
	textFormat     = "text"
	jsonFormat     = "json"
	markdownFormat = "markdown"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value   string
	choices []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.choices, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.choices, value) {
		return errors.New(suggest.From(value, c.choices))
	}
	c.value = value
	return nil
}

func outputFlag(command *cobra.Command, more ...string) *choice {
	output := &choice{value: textFormat, choices: append([]string{textFormat, jsonFormat}, more...)}
	command.Flags().VarP(output, "output", "o", "the answer's format")
	return output
}

// printList writes items under a key as JSON, or as a table of rows under a header.
func printList[T any](out io.Writer, format *choice, key string, items []T, header string, row func(T) string) error {
	if format.value == jsonFormat {
		return report.JSON(out, map[string]any{"schemaVersion": 1, key: items})
	}
	if format.value == markdownFormat {
		line := func(cells string) string { return "| " + strings.ReplaceAll(cells, "\t", " | ") + " |\n" }
		text := line(strings.ToLower(header)) + strings.Repeat("|---", strings.Count(header, "\t")+1) + "|\n"
		for _, item := range items {
			text += line(row(item))
		}
		_, err := io.WriteString(out, text)
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, header)
	for _, item := range items {
		fmt.Fprintln(table, row(item))
	}
	return table.Flush()
}

func kubeconfigFlags(command *cobra.Command, into *clusters.Kubeconfig, purpose string) {
	command.Flags().StringVar(&into.Path, "kubeconfig", "", "the kubeconfig `file` of the cluster to "+purpose)
	command.Flags().StringVar(&into.Context, "context", "", "the kubeconfig's context to use")
	command.Flags().StringVar(&into.HostedCluster, "hosted-cluster", "", "the HostedCluster to "+purpose+", as `[NAMESPACE/]NAME`; the kubeconfig is then its management cluster's")
}

// localFlags shape a cluster that hopcheck makes.
type localFlags struct {
	provider    clusters.Local
	topology    string
	platform    string
	nodeUpgrade string
	workers     int
	faults      []string
}

func (f *localFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.topology, "topology", "", "standard (default), compact, single-node or hosted")
	flags.IntVar(&f.workers, "workers", 0, "the number of workers (default 3 for standard)")
	flags.StringVar(&f.platform, "platform", "", "the platform that the cluster claims to be on, such as AWS")
	flags.StringVar(&f.nodeUpgrade, "node-upgrade", "", "how a hosted cluster's nodes upgrade: Replace or InPlace")
	flags.StringSliceVar(&f.faults, "fault", nil, "a fault to set up, by its `name` in \"hopcheck list faults\"")
	flags.StringVar(&f.provider.KubeDir, "kube-dir", "", "a `folder` with Kubernetes programs to use before fetching any")
	flags.Uint64Var(&f.provider.Seed, "seed", 0, "decides a local cluster's noise (default random)")
}

func (f *localFlags) apply(command *cobra.Command, s *scenario.Scenario) {
	if f.topology != "" && scenario.Topology(f.topology) != s.Cluster.Topology {
		s.Cluster.Topology, s.Cluster.Workers, s.Cluster.NodeUpgrade = scenario.Topology(f.topology), nil, ""
	}
	if command.Flags().Changed("workers") {
		s.Cluster.Workers = &f.workers
	}
	s.Cluster.Platform, s.Cluster.NodeUpgrade = cmp.Or(f.platform, s.Cluster.Platform), cmp.Or(f.nodeUpgrade, s.Cluster.NodeUpgrade)
	for _, fault := range f.faults {
		if !slices.Contains(s.Faults, fault) {
			s.Faults = append(s.Faults, fault)
		}
	}
}
