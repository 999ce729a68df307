package suites

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/monitor"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/wait"
	"github.com/hopcheck/hopcheck/internal/workload"
)

// observe records every change in the timeline until the watches end.
func (r *run) observe() {
	scope := r.scoped(converge.Target{})
	scope.Include = append(slices.Clone(scope.Include), "hopcheck-*")
	r.background.Go(func() {
		var last *snapshot.Snapshot
		// It ends only with its context.
		_ = wait.Until(r.watching, r.live, func(cluster *snapshot.Snapshot) bool {
			if !cluster.Unchanged(last) {
				r.recorder.Observe(cluster, scope.Scope(cluster), time.Now())
			}
			last = cluster
			return false
		})
	})
}

// sample begins to sample each backend that can be, and is not yet. It notes why another cannot.
func (r *run) sample(ctx context.Context) {
	settings := r.scenario.Disruption
	begin := func(name string, skip bool, find func() (monitor.Backend, error)) {
		if err, tried := r.unsampled[name]; tried && err == nil {
			return
		}
		backend, err := monitor.Backend{}, errors.New("the scenario skips it")
		if !skip {
			backend, err = find()
		}
		if err == nil {
			err = r.recorder.Sample(r.watching, &r.background, backend, monitor.URLBackend("", settings.ControlURL, false))
		}
		r.unsampled[name] = err
	}
	answering := func(backend monitor.Backend) func() (monitor.Backend, error) {
		return func() (monitor.Backend, error) {
			if err := backend.Answers(ctx, r.timings().Confirm); err != nil {
				return backend, fmt.Errorf("it did not answer before the hop: %w", err)
			}
			return backend, nil
		}
	}
	begin(monitor.API, settings.API.Skip, func() (monitor.Backend, error) { return monitor.APIBackend(r.config), nil })
	begin(monitor.Workload, settings.Workload.Skip, func() (monitor.Backend, error) {
		if reason := r.workloads.Absent(); reason != "" {
			return monitor.Backend{}, errors.New(reason)
		}
		backend, err := monitor.RouteBackend(ctx, monitor.Workload, r.config, r.workloads.Namespace, workload.Web)
		if err == nil {
			_, err = answering(backend)()
		}
		if err != nil && !r.live.Snapshot().Simulated() {
			return answering(monitor.ServiceBackend(monitor.Workload, r.config, r.workloads.Namespace, workload.Web+":http"))()
		}
		return backend, err
	})
	for _, own := range settings.URLs {
		begin(own.Name, own.Budget.Skip, answering(monitor.URLBackend(own.Name, own.URL, own.Insecure)))
	}
}

// exercise gives a cluster whose goals are met its work: at the start the pools and workloads, and always a new Job.
func (r *run) exercise(ctx context.Context, s *step) (err error) {
	if s.number == 0 {
		// A blocked cluster is left as it was found.
		if err := r.foresee(ctx, r.steps[1]); err != nil || r.steps[1].forecast.blocks() {
			return err
		}
		if err := r.pools.Make(ctx, r.scenario.Pools, r.timings().Accept); err != nil {
			return err
		}
	}
	if !r.workloads.Wanted() {
		return nil
	}
	var made []snapshot.Ref
	if r.workloads.Originals == nil && (s.number == 0 || !r.workloads.Present) {
		r.workloads.Present = true
		r.display.Step("installing the workloads in namespace " + r.workloads.Namespace)
		if err = r.checkpoint(); err == nil {
			made, err = r.workloads.Install(ctx, s.status.Cluster)
		}
		if err != nil {
			return fmt.Errorf("install the workloads: %w; to do without, use --skip-workloads", err)
		}
	}
	s.Target.Include = slices.Concat(r.scenario.Namespaces.Include, r.workloads.Namespaces())
	s.referee.Retarget(s.Target)
	job, err := r.workloads.StartJob(ctx, s.status.Cluster, s.number)
	if made = append(made, job...); err != nil {
		return err
	}
	// No judgement may come from before they were made.
	began := time.Now()
	return wait.Until(ctx, r.live, func(cluster *snapshot.Snapshot) bool {
		return time.Since(began) > r.timings().Accept || !slices.ContainsFunc(made, func(ref snapshot.Ref) bool {
			return ref.Kind != "Event" && cluster.Coverage(ref.Kind) == snapshot.Complete && cluster.Find(ref) == nil
		})
	})
}

// leftChanged says what a cluster that outlives the run has that it did not have before.
func (r *run) leftChanged() (notes []string) {
	if r.live == nil || r.options.Observe || (r.cluster.Name != "" && !r.options.Keep) {
		return nil
	}
	left := func(format string, args ...any) { notes = append(notes, "left changed: "+fmt.Sprintf(format, args...)) }
	var paused, acked []string
	for _, s := range r.steps {
		if s.Asked {
			paused, acked = s.Target.Paused, append(acked, s.hop.Acks...)
		}
		if s.Asked && s.hop.AckAdminGates {
			acked = append(acked, "all for "+s.record.From)
		}
	}
	for _, pool := range paused {
		left(`pool %s is paused; undo with: oc patch mcp/%[1]s --type merge -p '{"spec":{"paused":false}}'`, pool)
	}
	if len(acked) > 0 {
		left("admin gates are acknowledged: %s", strings.Join(acked, ", "))
	}
	if cv := r.live.Snapshot().Version(); cv != nil && cv.Spec.Channel != r.memory.Channel {
		left("the channel is %q, and was %q", cv.Spec.Channel, r.memory.Channel)
	}
	for _, pool := range r.scenario.Pools {
		if r.live.Snapshot().Find(snapshot.Ref{Kind: "MachineConfigPool", Name: pool.Name}) != nil {
			left("pool %s exists; remove its nodes' label %s%[1]s, wait for the worker pool, and delete it", pool.Name, platform.RolePrefix)
		}
	}
	if r.memory.Workloads.Present {
		left("the workloads are in namespace %s; remove them with: oc delete namespace -l hopcheck.io/workloads=%[1]s", r.memory.Workloads.Namespace)
	}
	return notes
}
