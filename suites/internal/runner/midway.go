package runner

import (
	"context"
	"fmt"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

// redirectMidway waits for the point in a hop at which the scenario retargets it or rolls it back, and asks for that.
func (r *Run) redirectMidway(ctx context.Context, s *step) error {
	midway := s.hop.Midway
	if midway == nil || midway.RebootMaster || s.Redirect != nil {
		return nil
	}
	err := r.follow(ctx, s, func(status wait.Status) bool { return wait.PercentUpdated(status.Cluster, s.Target) >= midway.At })
	if err != nil {
		return err
	}
	cluster := r.env.Source.Snapshot()
	if _, completed := platform.Newest(cluster.Version()); completed || s.status.Ending == report.Reached {
		return fmt.Errorf("%s: the update was complete before %d%% of it was seen, so nothing was tested; lower midway.at",
			r.title(s), midway.At)
	}

	redirect := scenario.Hop{
		To:                  midway.Retarget,
		Force:               s.hop.Force,
		AllowNotRecommended: s.hop.AllowNotRecommended,
		AcceptRisks:         s.hop.AcceptRisks,
	}
	action := timeline.Interval{Kind: timeline.Action, Object: snapshot.RefTo(cluster.Version()), From: r.now(), To: r.now()}
	action.Message = "retargeted to " + midway.Retarget
	if midway.Rollback {
		redirect.To, redirect.Version = s.From.Image, s.From.Version
		action.Detail, action.Message = timeline.Rollback, "rolled back to "+s.From.Version
	}
	r.display.Step(fmt.Sprintf("%s: at %d%% of the operators, %s", r.title(s), wait.PercentUpdated(cluster, s.Target), action.Message))
	r.timeline.Add(action)
	s.Redirect, s.From, s.Requested = &redirect, s.Target, false
	if err := r.checkpoint(); err != nil {
		return err
	}
	if err := r.ask(ctx, s, redirect); err != nil {
		return err
	}
	return r.awaitAcceptance(ctx, s)
}
