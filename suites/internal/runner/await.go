package runner

import (
	"context"
	"errors"
	"fmt"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
	"github.com/hopcheck/hopcheck/suites/internal/workload"
)

// Await waits until every goal of a step holds at once, and has held for the settle period. On the
// way it sets up the tests for the hop that follows. It ends the tests that run beside a hop.
func (r *Run) Await(ctx context.Context, number int) error {
	s := r.steps[number]
	if s.Done {
		return nil
	}
	err := orInterrupted(ctx, r.await(ctx, s))
	s.converged = err == nil
	r.recordGoals(s, err)
	if s.number > 0 {
		r.stopDuring(ctx, s, err)
	}
	// A hop that has converged is read once it is judged, so that the time which that takes is in no check.
	if _, failed := errors.AsType[*Failure](err); failed || (s.number == 0 && s.converged) {
		r.readChanges(ctx, s)
	}
	return err
}

// readChanges notes what a step has changed in the cluster's configuration.
func (r *Run) readChanges(ctx context.Context, s *step) {
	s.record.Configuration = r.env.Cluster.ReadChanges(ctx, r.config.Dir, s.number)
}

func (r *Run) await(ctx context.Context, s *step) error {
	if s.Underway {
		return nil
	}
	if s.number == 0 {
		s.waiter = wait.NewWaiter(s.Target, r.scenario.Timings)
	}
	if err := r.redirectMidway(ctx, s); err != nil {
		return err
	}
	if s.number < len(r.scenario.Path) {
		err := r.follow(ctx, s, func(status wait.Status) bool { return status.Goals.Converged() })
		if err != nil || s.Underway {
			return err
		}
		if err := r.prepareForHops(ctx, s); err != nil {
			return err
		}
		// The time that the tests took is not the cluster's, and what they changed has to settle too.
		s.waiter = wait.NewWaiter(s.Target, r.scenario.Timings)
	}
	if err := r.follow(ctx, s, func(wait.Status) bool { return false }); err != nil || s.Underway {
		return blameWorkloads(s, err)
	}
	r.announceConvergence(s)
	return nil
}

// prepareForHops makes the pools and sets up the tests, once the goals are first met.
func (r *Run) prepareForHops(ctx context.Context, s *step) error {
	if s.number == 0 {
		first := r.steps[1]
		if err := r.lookForBlockers(ctx, s, first); err != nil {
			return err
		}
		// A blocked cluster is left as it was found.
		if first.forecast.blocks() {
			return nil
		}
		if err := r.env.Drivers.MakePools(ctx); err != nil {
			return err
		}
	}
	return r.runTests(ctx, Setup, s)
}

// blameWorkloads turns a failed start into one with no answer, if it was the run's own workloads that did not start.
func blameWorkloads(s *step, err error) error {
	failure, failed := errors.AsType[*Failure](err)
	if failed && s.number == 0 && len(failure.Causes) > 0 && workload.IsOurs(failure.Causes[0].Object.Namespace) {
		failure.NoAnswer = true
		failure.Reason = "the workloads could not start; set --workload-image or workloads.storageClass, or use --skip-workloads"
	}
	return err
}

func (r *Run) announceConvergence(s *step) {
	line := fmt.Sprintf("%s: converged at %s", r.title(s), s.record.Version)
	if s.record.Kubernetes != "" {
		line += ", on Kubernetes " + s.record.Kubernetes
	}
	r.display.Step(line)
	if !s.hop.OfCluster() || !s.status.Cluster.Simulated() {
		return
	}
	openshift, _ := release.Parse(s.record.Version) // no version ships no known Kubernetes
	shipped, known := openshift.Minor().Kubernetes()
	running, err := release.Parse(s.record.Kubernetes)
	if known && err == nil && running.Minor() != shipped {
		r.notef("OpenShift %s ships Kubernetes %s, but %s ran in its place", openshift.Minor(), shipped, running)
	}
}
