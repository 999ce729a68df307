package minimize

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/cli/internal/batch"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/atomicfile"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// LocalRuns runs scenarios on local clusters, each in a process of its own, since Ginkgo allows one suite in each.
type LocalRuns struct {
	// Program is hopcheck, and Flags are more for its run command.
	Program string
	Flags   []string
	// Dir gets a scenario file and a folder of reports for each run.
	Dir string

	count int
}

// Run is for Search.Run. The process removes its cluster on any ending, and is signalled if this one dies.
func (l *LocalRuns) Run(ctx context.Context, text string) (report.Result, error) {
	l.count++
	name := fmt.Sprintf("minimize-%d", l.count)
	file := filepath.Join(l.Dir, name+".yaml")
	// A result of an earlier search must not pass for this run's.
	err := errors.Join(os.RemoveAll(filepath.Join(l.Dir, name)), atomicfile.Write(l.Dir, map[string][]byte{name + ".yaml": []byte(text)}))
	if err != nil {
		return report.Result{}, err
	}
	if _, err := scenario.Load(file); err != nil {
		return report.Result{}, fmt.Errorf("the capture gives no valid scenario: %s", err.Error())
	}
	var said strings.Builder
	processes := batch.Processes{Parallel: 1, Artifacts: l.Dir, Progress: &said, Command: func(string) []string {
		// Naming the provider keeps a run in a Prow step off that step's cluster.
		return slices.Concat([]string{l.Program, "run", "--provider=local", "--artifacts=" + l.Dir}, l.Flags, []string{"--", file})
	}}
	outcome := processes.Run(ctx, []string{name})[0]
	switch result := outcome.Result; {
	case ctx.Err() != nil:
		return result, errors.New("the search was interrupted")
	case result.Evidence == "":
		lines := strings.Split(strings.TrimSpace(said.String()), "\n")
		return result, fmt.Errorf("no local cluster could be made: %s; %s", result.Reason, redact.Line(lines[len(lines)-1], 400))
	}
	return outcome.Result, nil
}
