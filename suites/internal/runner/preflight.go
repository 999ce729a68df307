package runner

import (
	"context"
	"fmt"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/workload"
)

// forecast is a preflight's answer, and what it was about.
type forecast struct {
	diagnose.Forecast
	cluster *snapshot.Snapshot
	intent  diagnose.Intent
}

func (f *forecast) blocks() bool { return f != nil && len(f.Causes) > 0 }

// Preflight ends the run if something is known to stop a hop.
func (r *Run) Preflight(ctx context.Context, hop int) error {
	s := r.steps[hop]
	if s.Done || !s.hop.OfCluster() {
		return nil
	}
	if s.Asked {
		r.skipUnlessMade(s, preflightName, "the upgrade was requested before the run was resumed")
		return nil
	}
	r.current = s
	s.record.Started = r.now()
	if err := r.lookForBlockers(ctx, s, s); err != nil {
		return r.concludeCheck(s, preflightName, orInterrupted(ctx, err))
	}
	switch f := s.forecast; {
	case f == nil:
		r.setCheck(s, preflightName, report.CheckSkipped, "it does not apply, or was skipped")
	case f.blocks():
		s.record.From, s.record.Ending = f.From, report.Blocked
		s.record.Seconds = r.secondsSince(s.record.Started)
		const reason = "preflight found a blocker, so the upgrade was not requested; to try it anyway, use --skip-preflight"
		return r.concludeCheck(s, preflightName, diagnosed(f.cluster, diagnose.Question{Intent: &f.intent}, reason))
	case f.Reason != "":
		r.setCheck(s, preflightName, report.CheckSkipped, f.Reason)
	default:
		r.setCheck(s, preflightName, report.CheckPassed, r.showWarnings(f.Warnings))
	}
	return nil
}

func (r *Run) skipUnlessMade(s *step, title, reason string) {
	if r.findCheck(r.checkName(s, title)).Message == notRun {
		r.setCheck(s, title, report.CheckSkipped, reason)
	}
}

// lookForBlockers sets a hop's forecast, unless the hop needs none or is known to be blocked. During is the step that the run is at.
func (r *Run) lookForBlockers(ctx context.Context, during, hop *step) error {
	previous := r.steps[hop.number-1]
	if !hop.hop.OfCluster() || r.config.SkipPreflight || r.config.Observe || previous.Underway || hop.forecast.blocks() {
		return nil
	}
	intent := diagnose.Intent{Hop: hop.hop, Offers: diagnose.OffersIgnored, Paused: previous.Target.Paused, Rules: r.config.Rules}
	intent.Hop.AckAdminGates = hop.hop.AckAdminGates || r.facts.ROSA != nil // rosa acknowledges by itself
	cluster, err := r.env.Cluster.ReadForPreflight(ctx, during.number, intent)
	if err != nil {
		return fmt.Errorf("preflight: %w", err)
	}
	hop.forecast = &forecast{Forecast: diagnose.Preflight(cluster, intent), cluster: cluster, intent: intent}
	return nil
}

// showWarnings leaves out those about the run's own workloads, and gives the text that it has shown.
func (r *Run) showWarnings(warnings []diagnose.Cause) (text string) {
	shown := 0
	for _, warning := range warnings {
		if shown < findingsShown && !workload.IsOurs(warning.Object.Namespace) {
			shown++
			r.display.Step("warning: " + warning.Headline())
			text += "warning: " + warning.Headline() + "\n"
		}
	}
	return text
}
