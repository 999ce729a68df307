// Package junitname has the names of the checks that a run writes and the release gate reads.
// A later hop or a batch adds a suffix to them.
package junitname

const (
	// Acknowledged passes once the cluster has taken up a hop. Sippy knows it by this name.
	Acknowledged = "[sig-cluster-lifecycle] Cluster version operator acknowledges upgrade"
	// Completed and Pools are Sippy's other two phases.
	Completed = "[sig-cluster-lifecycle] Cluster completes upgrade"
	Pools     = "[sig-mco] Machine config pools complete upgrade"
	// Finished fails whenever the run does not pass.
	Finished = "[sig-hopcheck] Scenario runs to its end"
)

// Phases gives the names by which Sippy knows that an upgrade began and worked.
func Phases() []string { return []string{Acknowledged, Completed, Pools} }
