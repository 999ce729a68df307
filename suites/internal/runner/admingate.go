package runner

import (
	"context"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
	"github.com/hopcheck/hopcheck/suites/internal/invariant"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

// proveAdminGate asks without the acknowledgement. The request stays, and goes through once that is given.
func (r *Run) proveAdminGate(ctx context.Context, s *step) error {
	unacknowledged := s.hop
	unacknowledged.Acks, unacknowledged.AckAdminGates = nil, false
	if err := r.ask(ctx, s, unacknowledged); err != nil {
		return err
	}
	s.waiter = wait.NewWaiter(s.Target, r.scenario.Timings)
	return r.follow(ctx, s, func(status wait.Status) bool {
		s.Gate = adminGateVerdict(status.Cluster, s)
		return s.Gate != nil
	})
}

// adminGateVerdict is nil until the cluster has either accepted the hop, or refused it for a gate.
func adminGateVerdict(cluster *snapshot.Snapshot, s *step) *invariant.Verdict {
	cv := cluster.Version()
	if cv == nil {
		return nil
	}
	if driver.Accepted(cluster, s.Target) {
		verdict := &invariant.Verdict{}
		verdict.Fail(snapshot.RefTo(cv), "accepted %s with no admin gate acknowledged", s.hop.To)
		return verdict
	}
	// Other refusals, such as for the etcd backup, pass by themselves and prove nothing.
	refusal, refused := platform.Refusal(cv, s.Target.Release(cluster))
	if refused && strings.Contains(refusal.Message, "ClusterVersionUpgradeable") {
		return &invariant.Verdict{Note: refusal.String()}
	}
	return nil
}

func adminGateOutcome(s *step) invariant.Verdict {
	if s.Gate == nil {
		return invariant.Skip("neither a refusal nor an acceptance was seen")
	}
	return *s.Gate
}
