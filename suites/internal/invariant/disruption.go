package invariant

import (
	"fmt"
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

// DisruptionLimit is what a backend's outages are judged by.
type DisruptionLimit struct {
	scenario.Limit[time.Duration]
	// Excuse says why outages are to be expected. They are then judged only by a limit that is set.
	Excuse string
}

// Disruption measures and judges one backend. Too few samples give no pass.
func (h Hop) Disruption(backend, connection string, limit DisruptionLimit) (report.Disruption, Verdict) {
	span, _ := h.ofBackend(timeline.Sampled, backend, connection)
	lost, losses := h.ofBackend(timeline.Unsampled, backend, connection)
	out, outages := h.ofBackend(timeline.Outage, backend, connection)
	sampled := max(span-lost, 0)
	measured := report.Disruption{
		Backend:        backend,
		Connection:     connection,
		Outages:        len(outages),
		Seconds:        rounded(out).Seconds(),
		SampledSeconds: rounded(sampled).Seconds(),
	}
	flake, fail := h.byEvidence(5*time.Second, 10), h.byEvidence(time.Minute, 20)
	if backend == timeline.API {
		// A simulated cluster has one API server, which it restarts.
		flake, fail = h.byEvidence(flake, 45), h.byEvidence(fail, 90)
	}
	verdict := judge(limit.Limit, flake, fail, "was out for %v on "+connection+" connections", sum(outages, h.Seen))
	verdict.Note = fmt.Sprintf("out for %v of the %v sampled", rounded(out), rounded(sampled))
	switch {
	case limit.Excuse != "" && limit.Flake == nil && limit.Fail == nil:
		verdict = Skip("%s, so there is no default limit; it was %s", limit.Excuse, verdict.Note)
	case len(verdict.Findings) == 0 && verdict.Skipped == "" && sampled < h.Length()/2:
		verdict = Skip("only %v of %v could be sampled", rounded(sampled), rounded(h.Length()))
		if len(losses) > 0 {
			verdict.Skipped += ": " + losses[0].Message
		}
	}
	return measured, verdict
}

// ofBackend gives a backend's intervals of one kind, and their total length.
func (h Hop) ofBackend(kind timeline.Kind, backend, connection string) (total time.Duration, intervals []timeline.Interval) {
	intervals = slices.DeleteFunc(h.Of(kind), func(interval timeline.Interval) bool {
		return interval.Object != timeline.Backend(backend) || interval.Detail != connection
	})
	for _, interval := range intervals {
		total += h.Seen(interval)
	}
	return total, intervals
}
