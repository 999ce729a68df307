package gate

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/report"
)

// baselineRuns bounds the earlier runs that a figure is compared with.
const baselineRuns = 10

// sameStartAndShape reports whether two runs of a scenario began at the same minor, as far as is known, on the same shape.
func sameStartAndShape(a, b results.Run) bool {
	first, _ := release.Parse(a.Start.Version)
	second, _ := release.Parse(b.Start.Version)
	return len(a.Hops) == len(b.Hops) && a.Topology == b.Topology && a.Platform == b.Platform &&
		(first.IsZero() || second.IsZero() || first.Minor() == second.Minor())
}

func (j *judge) passRate(history []results.Run) string {
	rate := j.PassRate
	if rate == nil {
		return ""
	}
	last := history[max(len(history)-rate.Runs, 0):]
	passed := len(filterRuns(last, j.countsAsPass))
	switch {
	case len(last) < rate.MinRuns:
		return fmt.Sprintf("there are %d runs, and %d are needed", len(last), rate.MinRuns)
	case 100*passed < rate.Percent*len(last):
		return fmt.Sprintf("%d of the last %d runs passed, and %d%% must", passed, len(last), rate.Percent)
	}
	return ""
}

// countsAsPass is for rates, which take runs of any release.
func (j *judge) countsAsPass(run results.Run) bool {
	waived := run.Verdict == report.Failed && len(j.waivedFailure(run)) > 0
	return (run.Verdict == report.Passed || waived) && run.Shortfall() == ""
}

func durations(run results.Run) map[string]float64 {
	return map[string]float64{"the upgrade": run.UpgradeSeconds()}
}

func disruptions(run results.Run) map[string]float64 {
	seconds := map[string]float64{}
	for backend, outage := range run.Outages() {
		seconds["the outage of "+backend] = outage
	}
	return seconds
}

func passedBefore(history []results.Run) []results.Run {
	passed := filterRuns(history[:len(history)-1], func(run results.Run) bool { return run.Verdict == report.Passed && !run.Partial })
	return passed[max(len(passed)-baselineRuns, 0):]
}

// exceeded compares the last run's figures with the medians of those before it.
func (g *Growth) exceeded(history []results.Run, figures func(results.Run) map[string]float64) string {
	run := history[len(history)-1]
	if g == nil {
		return ""
	}
	earlier := map[string][]float64{}
	for _, other := range passedBefore(history) {
		for name, seconds := range figures(other) {
			earlier[name] = append(earlier[name], seconds)
		}
	}
	span := func(seconds float64) time.Duration {
		return time.Duration(seconds * float64(time.Second)).Round(100 * time.Millisecond)
	}
	for _, name := range slices.Sorted(maps.Keys(earlier)) {
		median := results.Median(earlier[name])
		limit := max(median*float64(100+g.Percent)/100, median+g.Slack.Seconds())
		if seconds, measured := figures(run)[name]; !measured {
			return name + " was not measured, and was in earlier runs"
		} else if seconds > limit {
			return fmt.Sprintf("%s lasted %s, against a median of %s and a limit of %s", name, span(seconds), span(median), span(limit))
		}
	}
	return ""
}
