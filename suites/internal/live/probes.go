package live

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/hopcheck/hopcheck/suites/internal/probe"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
	"github.com/hopcheck/hopcheck/suites/internal/workload"
)

type probes struct{ *Cluster }

// Start implements runner.Probes.
func (p probes) Start(ctx context.Context, _ int) map[string]runner.Sampling {
	settings := p.options.Scenario.Disruption
	p.sample(timeline.API, settings.API.Skip, func() (probe.Backend, error) { return probe.APIBackend(p.Config), nil })
	p.sample(timeline.Workload, settings.Workload.Skip, func() (probe.Backend, error) { return p.workloadBackend(ctx) })
	for _, own := range settings.URLs {
		p.sample(own.Name, own.Budget.Skip, func() (probe.Backend, error) {
			return p.answering(ctx, probe.URLBackend(own.Name, own.URL, own.Insecure))
		})
	}
	if timeline.OneMaster(p.Snapshot()) {
		p.excuse(timeline.API, "the cluster has one API server")
	}
	if p.Workloads.Replicas == 1 {
		p.excuse(timeline.Workload, "only one node takes the workload")
	}
	return maps.Clone(p.sampling)
}

func (p probes) excuse(name, excuse string) {
	sampling := p.sampling[name]
	sampling.Excuse = excuse
	p.sampling[name] = sampling
}

// sample begins to sample a backend, unless that has begun already. It notes why it cannot.
func (p probes) sample(name string, skip bool, find func() (probe.Backend, error)) {
	if known, tried := p.sampling[name]; tried && known.Skipped == "" {
		return
	}
	if skip {
		p.sampling[name] = runner.Sampling{Skipped: "the scenario skips it"}
		return
	}
	backend, err := find()
	if err == nil {
		control := probe.URLBackend("", p.options.Scenario.Disruption.ControlURL, false)
		err = probe.Sample(p.Context, p.Timeline, &p.background, backend, control)
	}
	if err != nil {
		p.sampling[name] = runner.Sampling{Skipped: err.Error()}
		return
	}
	p.sampling[name] = runner.Sampling{}
}

// workloadBackend reaches the workload through its Route, or else through the API server.
func (p probes) workloadBackend(ctx context.Context) (probe.Backend, error) {
	if reason, _ := p.Workloads.Absent(); reason != "" {
		return probe.Backend{}, errors.New(reason)
	}
	namespace := p.Workloads.Namespace
	backend, err := probe.RouteBackend(ctx, timeline.Workload, p.Config, namespace, workload.Web)
	if err == nil {
		backend, err = p.answering(ctx, backend)
	}
	// A simulated cluster's API server cannot reach pods.
	if err != nil && !p.Snapshot().Simulated() {
		return p.answering(ctx, probe.ServiceBackend(timeline.Workload, p.Config, namespace, workload.Web+":http"))
	}
	return backend, err
}

// answering gives a backend once it is up. One that is down before the hop says nothing about the hop.
func (p probes) answering(ctx context.Context, backend probe.Backend) (probe.Backend, error) {
	if err := backend.Answers(ctx, p.Timings().Confirm); err != nil {
		return backend, fmt.Errorf("it did not answer before the hop: %w", err)
	}
	return backend, nil
}

// CriticalAlerts implements runner.Probes.
func (p probes) CriticalAlerts(ctx context.Context, _ int, since time.Time) ([]timeline.Interval, error) {
	return probe.CriticalAlerts(ctx, p.Config, p.Snapshot(), since)
}

func newProbes(c *Cluster) runner.Probes { return probes{c} }
