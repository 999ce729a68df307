// Package junitname has the names of the checks that a run writes and the release gate reads.
// A later hop or a batch adds a suffix to them.
package junitname

import (
	"slices"
	"strings"
)

const (
	// Prefix begins the names of hopcheck's own checks.
	Prefix = "[sig-hopcheck] "
	// OperatorPrefix begins the name by which Sippy follows a ClusterOperator.
	OperatorPrefix = "Operator upgrade "

	// Acknowledged passes once the cluster has taken up a hop. Sippy knows it by this name.
	Acknowledged = "[sig-cluster-lifecycle] Cluster version operator acknowledges upgrade"
	// Completed and Pools are Sippy's other two phases.
	Completed = "[sig-cluster-lifecycle] Cluster completes upgrade"
	Pools     = "[sig-mco] Machine config pools complete upgrade"
	// Finished fails whenever the run does not pass.
	Finished = Prefix + "Scenario runs to its end"
)

// Phases gives the names by which Sippy knows that an upgrade began and worked.
func Phases() []string { return []string{Acknowledged, Completed, Pools} }

// IsReserved reports whether a test of this name could be taken for one of the run's own checks.
func IsReserved(name string) bool {
	return strings.HasPrefix(name, Prefix) || strings.HasPrefix(name, OperatorPrefix) || slices.Contains(Phases(), name)
}
