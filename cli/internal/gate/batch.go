package gate

import (
	"slices"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/cli/internal/results"
)

// batchPause is the longest that a batch goes with no run at work, as while a shard waits for a machine.
const batchPause = 6 * time.Hour

// batch is one start of a set of scenarios, on all its shards.
type batch struct {
	began, ended time.Time
	// absent are the scenarios that have no result in it.
	absent []string
}

// batches gives the newest of each set of scenarios. Shards share no ID, so a batch is taken
// to be over when one of its scenarios comes again, or after a pause.
func batches(runs []results.Run) map[string]*batch {
	newest := map[string]*batch{}
	for _, run := range runs {
		if len(run.Batch) == 0 {
			continue
		}
		current := newest[batchKey(run)]
		if current == nil || !slices.Contains(current.absent, run.Scenario) || run.Started.Sub(current.ended) > batchPause {
			current = &batch{began: run.Started, absent: slices.Clone(run.Batch)}
			newest[batchKey(run)] = current
		}
		current.absent = slices.DeleteFunc(current.absent, func(name string) bool { return name == run.Scenario })
		if end := endOf(run); end.After(current.ended) {
			current.ended = end
		}
	}
	return newest
}

func batchKey(run results.Run) string {
	return strings.Join(slices.Sorted(slices.Values(run.Batch)), "\n")
}

func endOf(run results.Run) time.Time {
	return run.Started.Add(time.Duration(run.Seconds * float64(time.Second)))
}

// lostScenarios gives those that were started with the newest run of some scenario, and have no result from then or later.
func lostScenarios(runs []results.Run) map[string]bool {
	newest := map[string]results.Run{}
	for _, run := range runs {
		newest[run.Scenario] = run
	}
	lost, known := map[string]bool{}, batches(runs)
	for _, run := range newest {
		own := known[batchKey(run)]
		if own == nil {
			continue
		}
		for _, name := range own.absent {
			// A result of the same set is in this batch or an earlier one, so only another kind of run can make up for it.
			last, ran := newest[name]
			if !ran || batchKey(last) == batchKey(run) || !last.Started.After(own.began) {
				lost[name] = true
			}
		}
	}
	return lost
}
