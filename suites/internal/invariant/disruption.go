package invariant

import (
	"fmt"
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/suites/internal/baseline"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

// DisruptionLimit is what a backend's outages are judged by.
type DisruptionLimit struct {
	scenario.Limit[time.Duration]
	// Excuse says why outages are to be expected. They are then judged only by a limit that is set,
	// or by a line that was measured on clusters with the same excuse.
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
	line, fail := h.outageLimits(backend)
	remark, measures := flakeLimit(limit.Limit, line), sum(outages, h.Seen)
	for i := range measures {
		measures[i].remark = remark
	}
	verdict := judge(limit.Limit, line.Limit, fail, "was out for %v on "+connection+" connections", measures)
	summary := fmt.Sprintf("out for %v of the %v sampled", rounded(out), rounded(sampled))
	verdict.Note = summary + "; " + remark
	switch {
	case limit.Excuse != "" && !isSet(limit.Limit) && !line.ByDesign:
		verdict = Skip("%s, so there is no default limit; it was %s", limit.Excuse, summary)
	case len(verdict.Findings) == 0 && verdict.Skipped == "" && sampled < h.Length()/2:
		verdict = Skip("only %v of %v could be sampled", rounded(sampled), rounded(h.Length()))
		if len(losses) > 0 {
			verdict.Skipped += ": " + losses[0].Message
		}
	}
	return measured, verdict
}

// outageLimits gives the default limits. The one for failing is far above the one for flaking, since one hop is a poor
// sample and origin's figures move between releases.
func (h Hop) outageLimits(backend string) (flake baseline.Line, fail time.Duration) {
	switch {
	case h.Cluster.Simulated() && baseline.ServedByAPI(backend):
		// A simulated cluster has one API server, which it restarts.
		return simulatedLine(45 * time.Second), 90 * time.Second
	case h.Cluster.Simulated():
		return simulatedLine(10 * time.Second), 20 * time.Second
	}
	flake = baseline.Outage(backend, baseline.ShapeOf(h.Cluster))
	if flake.ByDesign {
		return flake, never
	}
	return flake, max(time.Minute, 2*flake.Limit)
}

func simulatedLine(limit time.Duration) baseline.Line {
	return baseline.Line{Limit: limit, Source: "the limit for a simulated cluster"}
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
