package live

import (
	"context"

	"github.com/hopcheck/hopcheck/suites/internal/probe"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

type probes struct {
	*Cluster
	// set is nil until the first Start, by which time the cluster is connected.
	set *probe.Set
}

func newProbes(c *Cluster) runner.Probes { return &probes{Cluster: c} }

// Start implements runner.Probes.
func (p *probes) Start(ctx context.Context, _ int, soFar timeline.Window) map[string]probe.Sampling {
	if p.set == nil {
		p.set = probe.New(probe.Cluster{
			Config:   p.Config,
			Snapshot: p.Snapshot,
			Timeline: p.Timeline,
			Progress: p.session.Progress,
			Context:  p.Context,
			Running:  &p.background,
		}, p.options.Scenario)
	}
	return p.set.Start(ctx, p.Workloads.Installed(p.Snapshot()), soFar)
}

// Collect implements runner.Probes.
func (p *probes) Collect(ctx context.Context, _ int) error { return p.set.Collect(ctx) }
