package monitor

import (
	"fmt"
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// The backends that every run samples, and the two ways in which each is.
const (
	API      = "api"
	Workload = "workload"

	NewConnections    = "new"
	ReusedConnections = "reused"
)

func backendRef(name string) snapshot.Ref { return snapshot.Ref{Kind: "Backend", Name: name} }

// Budget is what a backend is judged by.
type Budget struct {
	Limit scenario.Limit[time.Duration]
	// Excuse says why outages are to be expected. They are then judged only by a limit that is set.
	Excuse string
}

// Disruption measures and judges one backend. Too few samples give no pass.
func (j Journey) Disruption(backend, connection string, budget Budget) (report.Disruption, Verdict) {
	total := func(kind Kind) (sum time.Duration, own []Interval) {
		own = slices.DeleteFunc(j.of(kind), func(i Interval) bool { return i.Object != backendRef(backend) || i.Detail != connection })
		for _, interval := range own {
			sum += j.seen(interval)
		}
		return sum, own
	}
	sampled, _ := total(Sampled)
	lost, losses := total(Unsampled)
	out, outages := total(Outage)
	sampled = max(sampled-lost, 0)
	measured := report.Disruption{Backend: backend, Connection: connection, Outages: len(outages), Seconds: rounded(out).Seconds(), SampledSeconds: rounded(sampled).Seconds()}
	flake, fail := j.by(5*time.Second, 10), j.by(time.Minute, 20)
	if backend == API {
		flake, fail = j.by(flake, 45), j.by(fail, 90) // a stand-in has one API server, which it restarts
	}
	verdict := judge(budget.Limit, flake, fail, "was out for %v on "+connection+" connections", sum(outages, j.seen))
	verdict.Note = fmt.Sprintf("out for %v of the %v sampled", rounded(out), rounded(sampled))
	switch {
	case budget.Excuse != "" && budget.Limit.Flake == nil && budget.Limit.Fail == nil:
		verdict = Skip("%s, so there is no default budget; it was %s", budget.Excuse, verdict.Note)
	case len(verdict.Findings) == 0 && verdict.Skipped == "" && sampled < j.length()/2:
		verdict = Skip("only %v of %v could be sampled", rounded(sampled), rounded(j.length()))
		if len(losses) > 0 {
			verdict.Skipped += ": " + losses[0].Message
		}
	}
	return measured, verdict
}
