package runner

import (
	"context"

	"github.com/hopcheck/hopcheck/suites/internal/probe"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

// Probes measure what snapshots do not show, and write it into the timeline.
type Probes interface {
	// Start starts each probe that can work, and does not run yet. It says how each backend stands, by name.
	// soFar is the timeline since the hop began.
	Start(ctx context.Context, step int, soFar timeline.Window) map[string]probe.Sampling
	// Collect brings the timeline up to date when a hop has ended. Its error says why the alerts could not be read.
	Collect(ctx context.Context, step int) error
}

// startProbes gets the probes ready for a hop, or takes them up again in a resumed one.
func (r *Run) startProbes(ctx context.Context, s *step) {
	began := r.env.Clock.Now()
	if s.Asked {
		began = s.record.Started
	}
	s.sampling = r.env.Probes.Start(ctx, s.number, r.timeline.Since(began))
}

// readAlerts completes the hop's part of the timeline. It says why the last of its alerts could not be read, or gives "".
func (r *Run) readAlerts(ctx context.Context, s *step) (whyNot string) {
	if err := r.env.Probes.Collect(ctx, s.number); err != nil {
		return "the alerts could not be read: " + err.Error()
	}
	return ""
}
