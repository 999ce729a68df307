package suites

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

const preflightName = "[sig-hopcheck] Preflight finds no blocker"

// forecast is a preflight's answer, and what it was about.
type forecast struct {
	diagnose.Forecast
	cluster *snapshot.Snapshot
	intent  diagnose.Intent
}

func (f *forecast) blocks() bool { return f != nil && len(f.Causes) > 0 }

func (r *run) wantsPreflight(s *step) bool {
	return s.hop.OfCluster() && !r.options.SkipPreflight && !r.options.Observe && !r.steps[s.number-1].Underway
}

// foresee looks for blockers, and gives them time to clear: conditions lag the hop before.
func (r *run) foresee(ctx context.Context, s *step) error {
	if !r.wantsPreflight(s) || s.forecast.blocks() {
		return nil
	}
	intent := diagnose.Intent{Hop: s.hop, Offers: diagnose.OffersIgnored, Paused: r.steps[s.number-1].Target.Paused}
	intent.Hop.AckAdminGates = s.hop.AckAdminGates || r.cluster.ROSA != nil // rosa acknowledges by itself
	began, timings := time.Now(), r.timings()
	for renewed := false; ; {
		cluster, err := r.live.Snapshot().WithGates(ctx, r.config)
		if err != nil {
			return err
		}
		grace := timings.Accept
		if err = cluster.Stale(); err == nil {
			if s.forecast = (&forecast{diagnose.Preflight(cluster, intent), cluster, intent}); !s.forecast.blocks() {
				return nil
			} else if s.forecast.Causes[0].Certainty == diagnose.Proven {
				grace = timings.Confirm
			}
		}
		if time.Since(began) >= grace && (renewed || err != nil) {
			return err
		} else if time.Since(began) >= grace {
			if renewed, err = true, r.live.Renew(ctx); err != nil {
				return err
			}
			continue
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(timings.Confirm / 10):
		}
	}
}

// preflight ends the run if the hop is blocked.
func (r *run) preflight(ctx context.Context, s *step) error {
	check := report.Check{Status: report.CheckSkipped, Message: "it does not apply, or was skipped"}
	if err := r.foresee(ctx, s); err != nil {
		return fmt.Errorf("preflight: %w", err)
	}
	switch f := s.forecast; {
	case f.blocks():
		s.record.From, s.record.Ending, s.record.Seconds = f.From, report.Blocked, since(s.record.Started)
		r.fail(f.cluster, diagnose.Question{Intent: &f.intent}, errors.New("preflight found a blocker, so the hop was not asked for; to try it anyway, use --skip-preflight"))
		r.failureShown, check = true, report.Check{Status: report.CheckFailed, Message: r.failureText()}
	case f != nil && f.Reason != "":
		check.Message = f.Reason
	case f != nil:
		check = report.Check{Status: report.CheckPassed}
		warnings := slices.DeleteFunc(f.Warnings, func(warning diagnose.Cause) bool { return warning.Object.Namespace == r.workloads.Namespace })
		for _, warning := range warnings[:min(len(warnings), findingsShown)] {
			r.display.Step("warning: " + warning.Headline())
			check.Message += "warning: " + warning.Headline() + "\n"
		}
	}
	s.journey[preflightName] = check
	return nil
}
