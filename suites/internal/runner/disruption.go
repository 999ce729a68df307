package runner

import (
	"fmt"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/suites/internal/invariant"
	"github.com/hopcheck/hopcheck/suites/internal/knownissue"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

func (r *Run) disruptionChecks(s *step) (checks []check) {
	settings := r.scenario.Disruption
	builtIn := []scenario.URL{{Name: timeline.API, Budget: settings.API}, {Name: timeline.Workload, Budget: settings.Workload}}
	for _, backend := range append(builtIn, settings.URLs...) {
		for _, connection := range []string{timeline.NewConnections, timeline.ReusedConnections} {
			checks = append(checks, check{
				title:  fmt.Sprintf(Prefix+"Disruption of %s on %s connections is within budget", backend.Name, connection),
				label:  "disruption",
				rule:   knownissue.DisruptionCheck,
				remedy: "find in the timeline what was down or restarting during the outages",
				judge:  func(seen invariant.Hop) invariant.Verdict { return judgeDisruption(s, seen, backend, connection) },
			})
		}
	}
	return checks
}

func judgeDisruption(s *step, seen invariant.Hop, backend scenario.URL, connection string) invariant.Verdict {
	sampling, tried := s.sampling[backend.Name]
	switch {
	case !tried:
		return invariant.Skip("not sampled: the recording does not hold it")
	case sampling.Skipped != "":
		return invariant.Skip("not sampled: %s", sampling.Skipped)
	}
	measured, verdict := seen.Disruption(backend.Name, connection, invariant.DisruptionLimit{Limit: backend.Budget, Excuse: sampling.Excuse})
	s.record.Disruption = append(s.record.Disruption, measured)
	return verdict
}
