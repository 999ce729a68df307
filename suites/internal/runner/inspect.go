package runner

import (
	"context"
	"fmt"

	"github.com/hopcheck/hopcheck/e2e/converge"
)

// Inspect connects, and makes the checks that Provision makes before it claims a cluster. It writes
// nothing, to the cluster or to the run's folder. Release the Environment's Cluster afterwards.
func (r *Run) Inspect(ctx context.Context) (notes []string, err error) {
	session := Session{Workloads: &r.state.Workloads, Progress: r.display.Step}
	r.facts, err = r.env.Cluster.Connect(ctx, session)
	if err != nil {
		return nil, err
	}
	r.note(r.facts.Notes...)
	cluster, start := r.env.Source.Snapshot(), r.steps[0]
	running, err := r.runningRelease(cluster)
	if err != nil {
		return nil, err
	}
	if err := r.setStartTarget(start, cluster, running); err != nil {
		return nil, err
	}
	// The scenario's operators are not installed yet, which is no fault of the cluster's.
	target := start.Target
	target.Operators = nil
	for _, goal := range converge.Judge(cluster, target).In(converge.Unmet) {
		if !start.Underway {
			r.note(fmt.Sprintf("the run would first wait for goal %s: %s", goal.Goal, goal.Blockers[0]))
		}
	}
	return r.result.Notes, nil
}
