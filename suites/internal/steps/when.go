package steps

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

func (r *Runner) when(ctx context.Context, point scenario.When) error {
	reached, text := nodeIs(point.Node, r.Watcher.Snapshot()), "a node was "+point.Node
	if point.Operators != nil {
		reached = r.operatorsAt(*point.Operators)
		text = fmt.Sprintf("%d%% of the operators had moved and the update was not complete",
			*point.Operators)
	}
	if r.Watcher.Follow(ctx, func(cluster *snapshot.Snapshot) bool { return cluster.Stale() == nil && reached(cluster) }) == nil {
		r.Progress(fmt.Sprintf("%s goes on: %s", Label(r.Test), text))
		return nil
	}
	if r.Late {
		return missed("hopcheck did not watch the whole hop, and saw no moment at which " + text)
	}
	return fmt.Errorf("the \"when\" step never matched, so the steps after it did not run: no moment was seen at which %s", text)
}

func (r *Runner) operatorsAt(percent int) func(*snapshot.Snapshot) bool {
	return func(cluster *snapshot.Snapshot) bool {
		target := r.Target()
		_, completed := platform.Newest(cluster.Version())
		return driver.Accepted(cluster, target) && !completed && wait.PercentUpdated(cluster, target) >= percent
	}
}

// nodeIs does not count a node that was cordoned or down at the start, unless the machine-config operator has taken it up.
func nodeIs(state string, start *snapshot.Snapshot) func(*snapshot.Snapshot) bool {
	return func(cluster *snapshot.Snapshot) bool {
		return slices.ContainsFunc(snapshot.All[*corev1.Node](cluster), func(node *corev1.Node) bool {
			config := platform.ConfigOf(node)
			earlier := snapshot.Get[*corev1.Node](start, "", node.Name)
			// Only a cordon shows that kubeadm or a NodePool is at a node.
			cordoned := config.Desired == config.Current && node.Spec.Unschedulable && earlier != nil && !earlier.Spec.Unschedulable
			if state == scenario.NodeRebooting {
				return !platform.NodeReady(node) && (config.Updating() || cordoned)
			}
			return platform.NodeReady(node) && (platform.Draining(node) || cordoned)
		})
	}
}
