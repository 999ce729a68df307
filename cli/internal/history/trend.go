package history

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/cli/internal/results"
)

// A trend sets the median of the newest builds that passed against that of the ones before them.
const (
	trendRecent  = 3
	trendEarlier = 10
)

// Trend is how a figure has moved. With only one build there is no earlier figure.
type Trend struct {
	Earlier *float64 `json:"earlierSeconds,omitempty"`
	Recent  float64  `json:"recentSeconds"`
}

// figure gives a build's seconds, or nil if none of its passes measured them.
type figure func(*Build) *float64

func (b *Build) duration() *float64   { return b.Seconds }
func (b *Build) disruption() *float64 { return b.DisruptionSeconds }

// measure takes only passes, since a run that fails ends early or waits out a stall.
func (b *Build) measure() {
	var durations, outages []float64
	for _, run := range b.Runs {
		if !run.passed() {
			continue
		}
		durations = append(durations, run.result.UpgradeSeconds())
		if byBackend := run.result.Outages(); len(byBackend) > 0 {
			outages = append(outages, slices.Max(slices.Collect(maps.Values(byBackend))))
		}
	}
	b.Seconds = medianIfAny(durations)
	b.DisruptionSeconds = medianIfAny(outages)
}

func medianIfAny(values []float64) *float64 {
	if len(values) == 0 {
		return nil
	}
	return new(results.Median(values))
}

func trendOf(builds []*Build, of figure) *Trend {
	var values []float64
	for _, build := range builds {
		if seconds := of(build); seconds != nil {
			values = append(values, *seconds)
		}
	}
	if len(values) == 0 {
		return nil
	}
	border := len(values) - max(min(len(values)/2, trendRecent), 1)
	return &Trend{Earlier: medianIfAny(values[max(border-trendEarlier, 0):border]), Recent: results.Median(values[border:])}
}

func (t *Trend) String() string {
	switch {
	case t == nil:
		return "-"
	case t.Earlier == nil || formatSeconds(*t.Earlier) == formatSeconds(t.Recent):
		return formatSeconds(t.Recent)
	case *t.Earlier == 0:
		return "0s → " + formatSeconds(t.Recent)
	}
	return fmt.Sprintf("%s → %s (%+.0f%%)", formatSeconds(*t.Earlier), formatSeconds(t.Recent), 100*(t.Recent / *t.Earlier - 1))
}

// formatSeconds is as exact as a reader needs: to a tenth of a second for an outage, and to a minute for a real upgrade.
func formatSeconds(seconds float64) string {
	length := time.Duration(seconds * float64(time.Second))
	switch {
	case length >= 10*time.Minute:
		return fmt.Sprintf("%.0fm", length.Minutes())
	case length >= 10*time.Second:
		return length.Round(time.Second).String()
	}
	return length.Round(100 * time.Millisecond).String()
}
