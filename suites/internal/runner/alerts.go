package runner

import (
	"context"
	"slices"

	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

// readAlerts adds the hop's critical alerts to the timeline, or says why it could not.
func (r *Run) readAlerts(ctx context.Context, s *step) (whyNot string) {
	if r.scenario.Invariants.CriticalAlerts.Skip {
		return "the scenario skips it"
	}
	alerts, err := r.env.Probes.CriticalAlerts(ctx, s.number, s.record.Started)
	if err != nil {
		return "the alerts could not be read: " + err.Error()
	}
	// A run that was stopped after it had read them has them already.
	known := r.timeline.Since(s.record.Started).Of(timeline.Alert)
	for _, alert := range alerts {
		if !slices.ContainsFunc(known, alert.Repeats) {
			r.timeline.Add(alert)
		}
	}
	return ""
}
