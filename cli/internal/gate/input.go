package gate

import (
	"slices"

	"github.com/hopcheck/hopcheck/cli/internal/results"
)

// Input is what the gate has read. Its runs are oldest first.
type Input struct {
	Runs   []results.Run
	Damage []results.Damage
	// Earlier runs get no rows. They tell where a failure began, and count in rates, limits and comparisons.
	Earlier       []results.Run
	EarlierDamage []results.Damage
}

// Read finds the runs to judge, and the others in the folders of earlier nights, which may hold those too.
func Read(dirs, earlierDirs []string) Input {
	var in Input
	in.Runs, in.Damage = results.Find(dirs...)
	if len(earlierDirs) == 0 {
		return in
	}
	judged := map[string]bool{}
	for _, run := range in.Runs {
		judged[run.Dir] = true
	}
	for _, broken := range in.Damage {
		judged[broken.Dir] = true
	}
	runs, damage := results.Find(slices.Concat(dirs, earlierDirs)...)
	in.Earlier = slices.DeleteFunc(runs, func(run results.Run) bool { return judged[run.Dir] })
	in.EarlierDamage = slices.DeleteFunc(damage, func(broken results.Damage) bool { return judged[broken.Dir] })
	return in
}
