package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/cli/internal/batch"
	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites"
)

// batchFlags choose among the cells of a run, and spread them out.
type batchFlags struct {
	parallel, retries int
	shard             batch.Shard
	durations         []string
	cell              string
	list              bool
}

func (f *batchFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.IntVar(&f.parallel, "parallel", 1, "how many scenarios or cells to run at once, each on its own cluster")
	flags.IntVar(&f.retries, "retries", 0, "how many times to retry a run that gave no answer; a failed run is never retried")
	flags.Var(&f.shard, "shard", "split the scenarios and cells over several jobs, and run one part, such as 1/4")
	flags.StringArrayVar(&f.durations, "durations", nil, "a `folder` of earlier results, whose durations are used to balance the shards")
	flags.StringVar(&f.cell, "cell", "", "run only the cell with this `name`")
	flags.BoolVar(&f.list, "list", false, "list the cells that would run, and run none")
}

func namesOf(cells []*scenario.Scenario) (names []string) {
	for _, cell := range cells {
		names = append(names, cell.Name)
	}
	return names
}

// choose gives the cells that this process is to run.
func (f *batchFlags) choose(cells []*scenario.Scenario, provider clusters.Provider) ([]*scenario.Scenario, error) {
	names := namesOf(cells)
	switch {
	case f.parallel < 1 || f.retries < 0:
		return nil, usage.Errorf("--parallel must be at least 1, and --retries at least 0")
	case provider.Name() == kubeconfigProvider && (f.parallel > 1 || f.retries > 0):
		return nil, usage.Errorf("--parallel and --retries need a new cluster for each run; leave them out, or use another provider")
	case f.cell != "" && !slices.Contains(names, f.cell):
		return nil, usage.Errorf("there is no cell %q; %s", f.cell, usage.Suggest(f.cell, names))
	case f.cell != "":
		names = []string{f.cell}
	default:
		// A shard that read less than the others would split differently.
		runs, damage := results.Find(f.durations...)
		if len(damage) > 0 {
			return nil, usage.Errorf("--durations: %w; give every shard the same readable folder", damage[0].Err)
		}
		names = f.shard.Of(names, results.Durations(runs))
	}
	return slices.DeleteFunc(slices.Clone(cells), func(cell *scenario.Scenario) bool { return !slices.Contains(names, cell.Name) }), nil
}

func (f *batchFlags) execute(
	command *cobra.Command, cells []*scenario.Scenario, options suites.Options, filter suites.Filter,
) ([]suites.Outcome, error) {
	if f.retries == 0 && (f.parallel == 1 || len(cells) == 1) {
		return suites.Execute(command.Context(), cells, options, filter)
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	processes := batch.Processes{Parallel: f.parallel, Retries: f.retries, Progress: options.Progress, Command: func(name string) []string {
		return ownCommandLine(self, "--parallel=1", "--retries=0", "--cell="+name)
	}}
	processes.Artifacts, err = suites.Announce(cells, options, filter)
	if err != nil {
		return nil, err
	}
	return processes.Run(command.Context(), namesOf(cells)), nil
}

// ownCommandLine gives this process's command line with more flags. The last of a flag counts, and none may follow "--".
func ownCommandLine(self string, flags ...string) []string {
	end := slices.Index(append(slices.Clone(os.Args), "--"), "--")
	return slices.Concat([]string{self}, os.Args[1:end], flags, os.Args[end:])
}

func listCells(out io.Writer, format *choice, cells []*scenario.Scenario) error {
	type entry struct {
		Name     string            `json:"name"`
		Path     []string          `json:"path"`
		Topology scenario.Topology `json:"topology"`
		Platform string            `json:"platform"`
	}
	entries := []entry{}
	for _, cell := range cells {
		entries = append(entries,
			entry{cell.Name, pathOf(cell), cmp.Or(cell.Cluster.Topology, scenario.Standard), cmp.Or(cell.Cluster.Platform, "None")})
	}
	return printList(out, format, "cells", entries, "CELL\tPATH\tTOPOLOGY\tPLATFORM", func(e entry) string {
		return fmt.Sprintf("%s\t%s\t%s\t%s", e.Name, strings.Join(e.Path, " → "), e.Topology, e.Platform)
	})
}

// pathOf gives the starting version and then the hops.
func pathOf(s *scenario.Scenario) []string {
	path := []string{cmp.Or(s.From, "any")}
	for _, hop := range s.Path {
		path = append(path, hop.String())
	}
	return path
}
