package runner

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/reports"
)

const (
	// withdrawLimit leaves room for the rest of the clean-up in the 15 s that Prow gives after SIGTERM.
	withdrawLimit = 5 * time.Second
	// rosaWithdrawLimit is for several runs of rosa, each of which takes seconds.
	rosaWithdrawLimit = 2 * time.Minute
)

// Stop ends the work on the cluster, and tears the tests down. Ending is the error that a phase gave, or nil.
// The reports are written before the slower work, in case the process is killed.
func (r *Run) Stop(ending error) {
	ctx := context.Background()
	r.ending = ending
	r.display.Clear()
	r.withdraw(ctx)
	r.writeReports()
	if failure, diagnosed := errors.AsType[*Failure](ending); diagnosed {
		r.saveMustGather(ctx, failure.cluster, failure.question, failure.Causes)
	} else if len(r.result.Causes) > 0 && r.claimed && !r.savedMustGather {
		// The causes are from before the run was resumed.
		r.saveMustGather(ctx, r.env.Source.Snapshot(), diagnose.Question{}, r.result.Causes)
	}
	if r.claimed {
		r.tearDown(ctx)
	}
}

// Amend records an error that came in after Stop, unless the run has one already. Ending may be nil.
func (r *Run) Amend(ending error) { r.ending = cmp.Or(r.ending, ending) }

func (r *Run) withdraw(ctx context.Context) {
	s := r.current
	if !r.claimed || !s.Requested || s.converged {
		return
	}
	limit := withdrawLimit
	if r.facts.ROSA != nil {
		limit = rosaWithdrawLimit
		// The process may be killed long before that.
		r.writeReports()
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	withdrawn, err := r.env.Drivers.For(s.number).Withdraw(ctx, s.Target)
	switch {
	// ROSA's machine pools have requests of their own, which follow the control plane's acceptance.
	case err != nil && (!s.accepted || r.facts.ROSA != nil):
		r.note(err.Error())
	case withdrawn:
		s.Requested = false
		r.notef("the request for %s was withdrawn, so that it cannot start later", s.hop.To)
	case s.accepted && s.hop.OfCluster() && !r.facts.Kubeadm && r.facts.Outlives:
		r.notef("the cluster goes on with its update to %s", s.hop.To)
	}
}

// tearDown lets a Teardown fail its test, unless the run has ended early: the cluster may then be in any state.
func (r *Run) tearDown(ctx context.Context) {
	tests := r.env.Tests.Run(ctx, Teardown, r.TestHop(r.current.number))
	r.note(tests.Notes...)
	for _, outcome := range tests.Outcomes {
		if r.ending == nil {
			r.recordTest(ctx, outcome)
		} else {
			r.notef("%s could not be torn down: %s", outcome.Test, describe(outcome.Verdict))
		}
	}
}

// Close releases the cluster, writes the reports a last time, and gives the outcome. Call it after Stop.
func (r *Run) Close() Outcome {
	r.CollectTests(context.Background())
	notes, err := r.env.Cluster.Release()
	if r.stopReminders != nil {
		r.stopReminders()
	}
	r.note(notes...)
	r.ending = cmp.Or(r.ending, err)
	result := r.writeReports()
	if r.timeline != nil {
		_ = r.timeline.Close() // each write has been checked
	}
	if r.unlock != nil {
		r.unlock()
	}
	return Outcome{Result: result, BadInput: usage.Is(r.ending)}
}

// writeReports gives the result that it wrote. Reports that cannot be written leave the run with no answer.
func (r *Run) writeReports() report.Result {
	result := r.finished()
	if r.unlock == nil {
		return result
	}
	answered := r.ending == nil || (result.Verdict != report.Error && !errors.Is(r.ending, ErrInterrupted))
	err := r.saveState(result, answered)
	if err == nil && r.timeline != nil {
		err = reports.WriteTimeline(&result, r.config.Dir, r.timeline.Since(result.Started).Intervals)
	}
	if err != nil && r.ending == nil {
		r.ending = err
		return r.finished()
	}
	return result
}
