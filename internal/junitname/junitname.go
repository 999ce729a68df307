// Package junitname has the names of the checks that a run writes and the release gate reads.
// A later hop or a batch adds a suffix to them.
package junitname

const (
	// Acknowledged passes once the cluster has taken up a hop. Sippy knows it by this name.
	Acknowledged = "[sig-cluster-lifecycle] Cluster version operator acknowledges upgrade"
	// Finished fails whenever the run does not pass.
	Finished = "[sig-hopcheck] Scenario runs to its end"
)
