package converge

import (
	"fmt"

	"github.com/onsi/gomega/types"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// BeConverged matches a *snapshot.Snapshot that has reached target:
//
//	Eventually(ctx, live.Snapshot).Should(converge.BeConverged(converge.Target{Version: "4.17.5"}))
func BeConverged(target Target) types.GomegaMatcher {
	return &matcher{target: target, expectation: "have converged", holds: Results.Converged}
}

// MeetGoal matches a *snapshot.Snapshot in which one goal was checked and is met.
func MeetGoal(goal Goal, target Target) types.GomegaMatcher {
	return &matcher{target: target, expectation: "meet goal " + string(goal), holds: func(results Results) bool {
		return results.Of(goal).State == Met
	}}
}

// BeHeldUpBy matches a *snapshot.Snapshot in which the object holds up some goal.
func BeHeldUpBy(object snapshot.Ref, target Target) types.GomegaMatcher {
	return &matcher{target: target, expectation: "be held up by " + object.String(), holds: func(results Results) bool {
		for _, result := range results {
			for _, blocker := range result.Blockers {
				if blocker.Object == object {
					return true
				}
			}
		}
		return false
	}}
}

type matcher struct {
	target      Target
	expectation string
	holds       func(Results) bool
	last        Results
}

func (m *matcher) Match(actual any) (bool, error) {
	cluster, ok := actual.(*snapshot.Snapshot)
	if !ok || cluster == nil {
		return false, fmt.Errorf("expected a *snapshot.Snapshot, got %T", actual)
	}
	// An error fails the negated form too, so that stale state proves nothing either way.
	if err := cluster.Stale(); err != nil {
		return false, fmt.Errorf("the cluster's state is not current: %w", err)
	}
	m.last = Judge(cluster, m.target)
	return m.holds(m.last), nil
}

func (m *matcher) FailureMessage(any) string {
	return fmt.Sprintf("Expected the cluster to %s, but:\n%s", m.expectation, m.last)
}

func (m *matcher) NegatedFailureMessage(any) string {
	return fmt.Sprintf("Expected the cluster not to %s, but:\n%s", m.expectation, m.last)
}
