package results

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/junitname"
)

// leastObserved is the share of a hop that must have been seen for its checks to mean anything.
const leastObserved = 0.1

// Shortfall says what of its scenario a run has not done or not seen, or gives "".
func (r Run) Shortfall() string {
	const notMade = "hop %d of %d did not run, and a waiver cannot excuse that"
	if r.Partial {
		return "a filter or an interruption left checks out"
	}
	if len(r.Hops) == 0 {
		return "it has no hop"
	}
	for i, hop := range r.Hops {
		if !slices.Contains([]report.Ending{report.Reached, report.Proven, report.Stalled, report.TimedOut}, hop.Ending) {
			return fmt.Sprintf(notMade, i+1, len(r.Hops))
		}
		if hop.UnobservedSeconds > 0 && hop.UnobservedSeconds >= hop.Seconds*(1-leastObserved) {
			return fmt.Sprintf("almost none of hop %d was observed", i+1)
		}
	}
	refused := slices.ContainsFunc(r.Checks, func(check report.Check) bool {
		return check.Status == report.CheckFailed && strings.HasPrefix(check.Name, junitname.Acknowledged)
	})
	if refused {
		return fmt.Sprintf(notMade, len(r.Hops), len(r.Hops))
	}
	return ""
}

// UpgradeSeconds gives the length of all the hops, without the install.
func (r Run) UpgradeSeconds() (seconds float64) {
	for _, hop := range r.Hops {
		seconds += hop.Seconds
	}
	return seconds
}

// Outages gives the seconds that each backend was out, in the hops that sampled it for at least half of their length.
func (r Run) Outages() map[string]float64 {
	seconds := map[string]float64{}
	for _, hop := range r.Hops {
		for _, d := range hop.Disruption {
			if d.SampledSeconds >= hop.Seconds/2 {
				seconds[d.Backend+" on "+d.Connection+" connections"] += d.Seconds
			}
		}
	}
	return seconds
}

// Median gives the middle of one or more figures.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
