package suites

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/monitor"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/upgrade"
	"github.com/hopcheck/hopcheck/internal/wait"
	"github.com/hopcheck/hopcheck/internal/workload"
)

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

func (r *run) timings() scenario.Timings { return wait.Timings(r.scenario.Timings, r.live.Snapshot()) }

// request has the cluster accept a hop. On a resumed run it does only what is still to do.
func (r *run) request(ctx context.Context, s *step) error {
	switch s.driver = r.clusterDriver; {
	case s.hop.Operator != "":
		s.driver = r.operatorDriver
	case len(s.hop.Unpause) > 0:
		s.driver = r.pools
	}
	if !s.Asked {
		if err := r.preflight(ctx, s); err != nil || r.ended() {
			return err
		}
		if err := r.prepareHop(s); err != nil {
			return err
		}
	}
	if !r.options.Observe {
		r.recorder.BeginHop(r.hopInterval(s))
	}
	if !r.options.Observe && s.hop.OfCluster() {
		if err := r.pools.SetPaused(ctx, s.From.Paused, true, r.timings().Accept); err != nil {
			return err
		}
	}
	proving := s.hop.ProveGate && s.Gate == nil
	if proving {
		if err := r.proveGate(ctx, s); err != nil || r.ended() {
			return err
		}
	}
	if _, works := s.driver.(upgrade.Stepper); works || proving || !s.Requested {
		if err := r.ask(ctx, s, *cmp.Or(s.Redirect, &s.hop)); err != nil || r.ended() {
			return err
		}
	}
	if r.options.Observe {
		r.recorder.BeginHop(r.hopInterval(s))
	}
	r.awaitAcceptance(ctx, s)
	return nil
}

// prepareHop notes where the hop begins.
func (r *run) prepareHop(s *step) (err error) {
	previous := r.steps[s.number-1]
	before := previous.status.Cluster
	if !r.options.Observe {
		s.record.Started = now() // a preflight may have waited
	}
	from := previous.Target.KeepingNodes(before)
	reached := from.Release(before)
	from.Version, from.Image, from.Operators = reached.Version, reached.Image, slices.Clone(from.Operators)
	for i := range from.Operators {
		from.Operators[i].Version = "" // an operator with automatic approval may move on during any hop
	}
	if !r.options.Observe {
		if from.Paused, err = upgrade.ToPause(before, s.hop, from.Paused); err != nil {
			return err
		}
	}
	s.From, s.Target, s.Marks, s.Asked = from, from, workload.MarksOf(before), true
	s.record.From, _ = s.position(before)
	r.settle(s)
	return r.checkpoint()
}

func (r *run) hopInterval(s *step) monitor.Interval {
	return monitor.Interval{
		Kind: monitor.Hop, Object: snapshot.Ref{Kind: "Hop", Name: fmt.Sprint(s.number)}, From: s.record.Started, Message: s.record.From + " → " + s.hop.String(),
	}
}

// ask makes one request. A release that is not offered fails the run, and is no error.
func (r *run) ask(ctx context.Context, s *step, hop scenario.Hop) error {
	grace := r.timings().Accept
	if r.options.Observe {
		grace = r.timings().Timeout
	}
	target, err := s.driver.Request(ctx, hop, s.From, grace)
	if !reflect.DeepEqual(target, s.From) {
		s.Target, s.Requested = target, true
	}
	if _, notOffered := errors.AsType[upgrade.NotOffered](err); notOffered && ctx.Err() == nil {
		wanted, _ := hop.Release() // the driver has parsed it
		s.record.Ending, s.record.Seconds = report.Refused, since(s.record.Started)
		question := diagnose.Question{Target: r.scoped(converge.Target{Version: wanted.Version.String()})}
		if rosa := r.cluster.ROSA; rosa != nil {
			question.Target = r.scoped(converge.Target{Steps: []converge.Step{{Object: rosa.Ref(), Fact: err.Error(), Failed: true}}})
		}
		r.fail(r.live.Snapshot(), question, err)
		return nil
	} else if err != nil {
		return err
	}
	if r.options.Observe {
		s.record.Started = now()
		for _, pool := range snapshot.All[*mcfgv1.MachineConfigPool](r.live.Snapshot()) {
			if hop.ControlPlaneOnly && pool.Spec.Paused {
				s.Target.Paused = append(s.Target.Paused, pool.Name)
			}
		}
	}
	return r.checkpoint()
}

func (r *run) awaitAcceptance(ctx context.Context, s *step) {
	s.opened, s.referee = false, wait.NewReferee(s.Target, r.scenario.Timings)
	s.noteSteps()
	r.follow(ctx, s, func(status wait.Status) bool { return s.driver.Accepted(status.Cluster, s.Target) })
	s.opened = !r.ended()
}

// proveGate asks without the acknowledgement. The request stays, and goes through once that is given.
func (r *run) proveGate(ctx context.Context, s *step) error {
	unacked := s.hop
	unacked.Acks, unacked.AckAdminGates = nil, false
	if err := r.ask(ctx, s, unacked); err != nil || r.ended() {
		return err
	}
	s.referee = wait.NewReferee(s.Target, r.scenario.Timings)
	r.follow(ctx, s, func(status wait.Status) bool {
		cv := status.Cluster.Version()
		if s.driver.Accepted(status.Cluster, s.Target) {
			s.Gate = &monitor.Verdict{}
			s.Gate.Fail(snapshot.RefTo(cv), "accepted %s with no admin gate acknowledged", s.hop.To)
		} else if cv != nil {
			// Other refusals, such as for the etcd backup, pass by themselves and prove nothing.
			if refusal, refused := platform.Refusal(cv, s.Target.Release(status.Cluster)); refused && strings.Contains(refusal.Message, "ClusterVersionUpgradeable") {
				s.Gate = &monitor.Verdict{Note: refusal.String()}
			}
		}
		return s.Gate != nil
	})
	return nil
}
