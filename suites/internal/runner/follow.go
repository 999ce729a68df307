package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/driver/olm"
	"github.com/hopcheck/hopcheck/suites/internal/driver/openshift"
	"github.com/hopcheck/hopcheck/suites/internal/invariant"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

// These end a wait early, and never leave follow.
var (
	errTargetChanged = errors.New("someone else changed the target")
	errNextHopAsked  = errors.New("the next hop has been asked for")
)

// follow watches a step's wait until enough says so or the wait ends. The driver acts on each snapshot.
// The error is nil if the wait has not ended, or has reached its target.
func (r *Run) follow(ctx context.Context, s *step, enough func(wait.Status) bool) error {
	earlier, err := r.watch(ctx, s, enough)
	switch {
	case errors.Is(err, errTargetChanged):
		s.status.Ending, s.status.Reason = report.Proven, err.Error()
		failure := r.endWait(ctx, s)
		return r.concludeCheck(s, Prefix+invariant.TargetKeptTitle, failure)
	case errors.Is(err, errNextHopAsked) && !earlier.Goals.Converged():
		r.join(s, s.status.Cluster)
		return nil
	case errors.Is(err, errNextHopAsked):
		s.status = earlier
		return r.reachUnsettled(ctx, s, "the next update was asked for")
	case errors.Is(err, wait.ErrEnded) && s.status.Outage == nil && s.status.Goals.Converged():
		return r.reachUnsettled(ctx, s, "the recording ends")
	case errors.Is(err, wait.ErrEnded) && s.status.Cluster != nil:
		return r.endedWithoutVerdict(s, err)
	case err == nil && s.status.Ending != "":
		return r.endWait(ctx, s)
	}
	s.record.Seconds, s.record.Goals = r.secondsSince(s.record.Started), s.status.Goals
	return err
}

// watch updates the step's status, and gives the one from before the last snapshot.
func (r *Run) watch(ctx context.Context, s *step, enough func(wait.Status) bool) (earlier wait.Status, err error) {
	var reconcileErr error
	earlier = s.status
	stop := func(status wait.Status) bool {
		r.display.Status(r.title(s), status)
		if status.Outage != nil {
			return false
		}
		reconcileErr = r.reconcile(ctx, s, earlier, status.Cluster)
		if reconcileErr != nil {
			return true
		}
		earlier = status
		return enough(status)
	}
	s.status, err = s.waiter.Follow(ctx, r.env.Source, stop)
	for errors.Is(err, wait.ErrRestarted) {
		r.result.Resumed = true
		s.waiter = wait.NewWaiter(s.Target, r.scenario.Timings)
		s.status, err = s.waiter.Follow(ctx, r.env.Source, stop)
	}
	if s.status.Cluster == nil && s.status.Outage == nil {
		s.status = earlier // this waiter was shown nothing
	}
	return earlier, cmp.Or(err, reconcileErr)
}

func (r *Run) reconcile(ctx context.Context, s *step, earlier wait.Status, cluster *snapshot.Snapshot) error {
	if err := r.checkTarget(s, earlier, cluster); err != nil {
		return err
	}
	steps, err := r.env.Drivers.For(s.number).Reconcile(ctx, cluster, s.Target)
	if !slices.Equal(steps, s.Target.Steps) {
		target := s.Target
		target.Steps = steps
		s.setTarget(target)
	}
	return err
}

// checkTarget notices that someone has aimed the cluster at another release than the step's. The run then follows the new
// target, unless the scenario's limit on such changes is exceeded.
func (r *Run) checkTarget(s *step, earlier wait.Status, cluster *snapshot.Snapshot) error {
	// Whoever drives an observed upgrade does not wait for our settle period.
	mayMoveOn := r.config.Observe && s.number < len(r.scenario.Path) && (s.number == 0 || earlier.Goals.Converged())
	if mayMoveOn && olm.Begun(earlier.Cluster, cluster, s.Target, r.scenario.Path[s.number].Operator) {
		return errNextHopAsked
	}
	own, aim := s.Target.Release(cluster), converge.Target{}.Release(cluster)
	if cluster.Version() == nil || platform.SameRelease(aim, own) {
		return nil
	}
	if mayMoveOn {
		if _, leaving := converge.Underway(cluster); leaving {
			return errNextHopAsked
		}
	}
	switch {
	case s.number == 0 || !s.hop.OfCluster():
		return nil
	case !s.accepted:
		// An observed request may be replaced by another before the cluster has taken either.
		if !r.config.Observe || platform.SameRelease(aim, s.From.Release(cluster)) || !openshift.IsWanted(s.hop, aim) {
			return nil
		}
	case !r.config.Observe || s.hop.To != scenario.Latest:
		r.timeline.Add(timeline.Interval{
			Kind:    timeline.TargetChanged,
			Object:  snapshot.RefTo(cluster.Version()),
			From:    r.now(),
			To:      r.env.Clock.Now(),
			Message: fmt.Sprintf("from %s to %s", platform.ReleaseName(own), platform.ReleaseName(aim)),
		})
		if verdict := r.observedHop(s, cluster).TargetKept(); verdict.Fails() {
			return errTargetChanged
		}
	}
	target := s.Target
	target.Version, target.Image = aim.Version, aim.Image
	s.setTarget(target)
	return nil
}

// reachUnsettled ends a wait whose goals all hold, though the rest of its settle period cannot be seen.
func (r *Run) reachUnsettled(ctx context.Context, s *step, why string) error {
	r.notef("%s: every goal held, but %s before the settle period was over", r.title(s), why)
	s.status.Ending = report.Reached
	return r.endWait(ctx, s)
}

// endedWithoutVerdict says what a wait was still waiting for when its recording ended.
func (r *Run) endedWithoutVerdict(s *step, err error) error {
	s.record.Seconds, s.record.Goals = r.secondsSince(s.record.Started), s.status.Goals
	failure := diagnosed(s.status.Cluster, s.waiter.Question(), fmt.Sprintf("%s: %v", r.title(s), err))
	failure.NoAnswer = true
	return failure
}

// endWait records how a step's wait has ended, and gives the error for any ending but Reached.
func (r *Run) endWait(ctx context.Context, s *step) error {
	status := s.status
	s.record.Seconds = r.secondsSince(s.record.Started)
	s.record.Goals, s.record.Ending = status.Goals, status.Ending
	if status.Ending == report.Blind {
		return blindError(s)
	}
	s.record.Version, s.record.Image = s.position(status.Cluster)
	s.record.Kubernetes = r.env.Cluster.EndWait(ctx, s.number)
	if status.Ending == report.Reached {
		return nil
	}
	return diagnosed(status.Cluster, s.waiter.Question(), fmt.Sprintf("%s: %s", r.title(s), status.Reason))
}

// blindError gives the error for a wait that ended with no answer: a scenario's expression that is too costly,
// or else why the cluster could not be read.
func blindError(s *step) error {
	if s.status.Outage == nil {
		for _, operator := range s.Target.Operators {
			if err := operator.CheckExpressions(s.status.Cluster); err != nil {
				return err
			}
		}
	}
	return errors.New(s.status.Reason)
}
