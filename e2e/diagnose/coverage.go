package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// lackingData says why a cluster in which nothing is amiss still cannot be called converged, or gives "".
func lackingData(cluster *snapshot.Snapshot, goals converge.Results) string {
	needed := []converge.Goal{converge.Nodes, converge.Workloads}
	if isOpenShift(cluster) {
		needed = []converge.Goal{converge.Version, converge.Operators, converge.Nodes, converge.Pools}
	}
	// What a live cluster hides may be anything. A capture is allowed to hold only the core.
	hidden := len(cluster.Forbidden()) > 0 || cluster.Stale() != nil
	return cmp.Or(unreadable(cluster), unseen(cluster, slices.DeleteFunc(goals.In(converge.Unknown), func(goal converge.Result) bool {
		return !hidden && !slices.Contains(needed, goal.Goal)
	})))
}

// unreadable names the first file of a capture that could change an answer, or gives "".
func unreadable(cluster *snapshot.Snapshot) string {
	for _, damage := range cluster.Damage() {
		if damage.Matters {
			return damage.File + " could not be used, and may hold what is wrong: " + damage.Problem
		}
	}
	return ""
}

// unseen says why goals are unknown and what to collect, or gives "" for none.
func unseen(cluster *snapshot.Snapshot, unknown converge.Results) string {
	var reasons []string
	for _, goal := range unknown {
		if goal.Goal != converge.Pools || !cluster.Hosted() {
			reasons = append(reasons, goal.Reason)
		}
	}
	if len(reasons) == 0 {
		return ""
	}
	advice := "; collect a must-gather, or at least `oc get clusterversion,clusteroperators,machineconfigpools,nodes -o yaml`"
	if len(cluster.Forbidden()) > 0 {
		advice = "; use an account with the cluster-reader role"
	} else if !isOpenShift(cluster) {
		advice = "; collect a must-gather, " +
			"or on plain Kubernetes `kubectl get nodes,pods,deployments,daemonsets,statefulsets,jobs -A -o yaml`"
	}
	return "too little data: " + strings.Join(slices.Compact(reasons), "; ") + advice
}
