package runner

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
	"github.com/hopcheck/hopcheck/suites/internal/driver/openshift"
	"github.com/hopcheck/hopcheck/suites/internal/inventory"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

// Request runs the tests' Before, asks for a hop, starts their During, and waits until the cluster
// has accepted the hop. On a resumed run it does only what is still to do.
func (r *Run) Request(ctx context.Context, hop int) error {
	s := r.steps[hop]
	if s.Done {
		return nil
	}
	r.current = s
	err := orInterrupted(ctx, r.request(ctx, s))
	if err != nil {
		r.stopDuring(ctx, s, err)
	}
	return r.concludeCheck(s, requestName(s), err)
}

func (r *Run) request(ctx context.Context, s *step) error {
	if s.Asked {
		r.startProbes(ctx, s)
	} else if err := r.prepareHop(ctx, s); err != nil {
		return err
	}
	if !r.config.Observe {
		r.timeline.BeginHop(s.interval())
	}
	proving := s.hop.ProveGate && s.Gate == nil
	if proving {
		if err := r.proveAdminGate(ctx, s); err != nil {
			return err
		}
	}
	// The kubeadm and ROSA drivers do work of their own, which a resumed run must take up again.
	drivenByUs := s.hop.OfCluster() && (r.facts.Kubeadm || r.facts.ROSA != nil)
	if !s.Requested || proving || drivenByUs {
		if err := r.ask(ctx, s, *cmp.Or(s.Redirect, &s.hop)); err != nil {
			return err
		}
	}
	if r.config.Observe {
		r.timeline.BeginHop(s.interval())
	}
	if err := r.runTests(ctx, StartDuring, s); err != nil {
		return err
	}
	return r.awaitAcceptance(ctx, s)
}

// prepareHop notes where the hop begins, and gets the tests and the probes ready for it.
func (r *Run) prepareHop(ctx context.Context, s *step) (err error) {
	previous := r.steps[s.number-1]
	before := previous.status.Cluster
	if before == nil {
		before = r.env.Source.Snapshot()
	}
	s.From, err = r.startingTarget(previous.Target, before, s.hop)
	if err != nil {
		return err
	}
	s.setTarget(s.From)
	s.record.From, _ = s.position(before)
	s.Inventory = inventory.Take(before, s.From)
	if err := r.runTests(ctx, Before, s); err != nil {
		return err
	}
	r.startProbes(ctx, s)
	s.record.Started = r.now()
	s.Asked = true
	r.markEarlierStepsDone(s)
	return r.checkpoint()
}

// startingTarget gives the target that a cluster has reached, as the one that a hop begins at.
func (r *Run) startingTarget(reached converge.Target, cluster *snapshot.Snapshot, hop scenario.Hop) (converge.Target, error) {
	from := reached.KeepingNodes(cluster)
	running := from.Release(cluster)
	from.Version, from.Image = running.Version, running.Image
	from.Operators = slices.Clone(from.Operators)
	for i := range from.Operators {
		from.Operators[i].Version = "" // an operator with automatic approval may move on during any hop
	}
	if r.config.Observe {
		return from, nil
	}
	paused, err := openshift.PoolsToPause(cluster, hop, from.Paused)
	from.Paused = paused
	return from, err
}

// ask makes one request. A release that is not offered is a Failure.
func (r *Run) ask(ctx context.Context, s *step, hop scenario.Hop) error {
	grace := r.timings().Accept
	if r.config.Observe {
		grace = r.timings().Timeout
	}
	target, err := r.env.Drivers.For(s.number).Request(ctx, hop, s.From, grace)
	if !reflect.DeepEqual(target, s.From) {
		s.setTarget(target)
		s.Requested = true
	}
	if _, notOffered := errors.AsType[driver.NotOffered](err); notOffered && ctx.Err() == nil {
		s.record.Ending, s.record.Seconds = report.Refused, r.secondsSince(s.record.Started)
		return r.diagnoseNotOffered(hop, err)
	}
	if err != nil {
		return err
	}
	if r.config.Observe {
		s.record.Started = r.now()
	}
	return r.checkpoint()
}

func (r *Run) diagnoseNotOffered(hop scenario.Hop, err error) *Failure {
	wanted, _ := hop.Release() // the driver has parsed it
	target := converge.Target{Version: wanted.Version.String()}
	if r.facts.ROSA != nil {
		target = converge.Target{Steps: []converge.Step{{Object: *r.facts.ROSA, Fact: err.Error(), Failed: true}}}
	}
	return diagnosed(r.env.Source.Snapshot(), diagnose.Question{Target: r.scoped(target)}, err.Error())
}

func (r *Run) awaitAcceptance(ctx context.Context, s *step) error {
	s.accepted = false
	s.waiter = wait.NewWaiter(s.Target, r.scenario.Timings)
	// Only the cluster-version operator acknowledges a request.
	acknowledged := s.hop.OfCluster() && !r.facts.Kubeadm
	err := r.follow(ctx, s, func(status wait.Status) bool { return !acknowledged || driver.Accepted(status.Cluster, s.Target) })
	s.accepted = err == nil
	return err
}
