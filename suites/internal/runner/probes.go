package runner

import (
	"context"
	"time"

	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

// Probes measure what snapshots do not show.
type Probes interface {
	// Start begins to sample each backend that can be, and is not yet. It says how each stands, by name.
	Start(ctx context.Context, step int) map[string]Sampling
	// CriticalAlerts gives those that have fired since an instant.
	CriticalAlerts(ctx context.Context, step int, since time.Time) ([]timeline.Interval, error)
}

// Sampling says how one backend is sampled.
type Sampling struct {
	// Skipped says why it is not.
	Skipped string `json:"skipped,omitempty"`
	// Excuse says why outages are to be expected.
	Excuse string `json:"excuse,omitempty"`
}

// startProbes gets the probes ready for a hop, or takes them up again in a resumed one.
func (r *Run) startProbes(ctx context.Context, s *step) {
	s.sampling = r.env.Probes.Start(ctx, s.number)
}
