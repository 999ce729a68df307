package runner

import (
	"fmt"

	"github.com/hopcheck/hopcheck/suites/internal/invariant"
	"github.com/hopcheck/hopcheck/suites/internal/knownissue"
	"github.com/hopcheck/hopcheck/suites/internal/probe"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

func (r *Run) disruptionChecks(s *step) (checks []check) {
	for _, subject := range probe.Subjects(r.scenario.Disruption) {
		connections := []string{timeline.NewConnections, timeline.ReusedConnections}
		if subject.InCluster {
			connections = connections[:1]
		}
		for _, connection := range connections {
			checks = append(checks, check{
				title:  fmt.Sprintf(Prefix+"Disruption of %s on %s connections is within budget", subject.Name, connection),
				label:  "disruption",
				rule:   knownissue.DisruptionCheck,
				remedy: "find in the timeline what was down or restarting during the outages",
				judge:  func(seen invariant.Hop) invariant.Verdict { return judgeDisruption(s, seen, subject, connection) },
			})
		}
	}
	return checks
}

func judgeDisruption(s *step, seen invariant.Hop, subject probe.Subject, connection string) invariant.Verdict {
	sampling, tried := s.sampling[subject.Name]
	switch {
	case !tried:
		return invariant.Skip("not sampled: the recording does not hold it")
	// What was sampled before a run was resumed counts, even if the sampling could not be taken up again.
	case sampling.Skipped != "" && !probe.WasSampled(subject.Name, seen.Window):
		return invariant.Skip("not sampled: %s", sampling.Skipped)
	case subject.InCluster:
		seen = seen.FromInside(subject.Name)
	}
	measured, verdict := seen.Disruption(subject.Name, connection, invariant.DisruptionLimit{Limit: subject.Limit, Excuse: sampling.Excuse})
	s.record.Disruption = append(s.record.Disruption, measured)
	return verdict
}
