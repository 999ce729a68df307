// Package clusterspec describes what a local cluster is made from: its shape, the releases that it can
// reach, and the mechanisms that faults change.
package clusterspec

import (
	"cmp"

	"k8s.io/utils/ptr"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
)

// Spec is everything needed to make a local cluster.
type Spec struct {
	Name    string           `json:"name"`
	Version string           `json:"version"`
	Cluster scenario.Cluster `json:"cluster"`
	// Releases are offered on top of the usual ones, and Images maps pull specs to their versions.
	Releases []string          `json:"releases,omitempty"`
	Images   map[string]string `json:"images,omitempty"`
	// Risky are offered only conditionally.
	Risky  []string `json:"risky,omitempty"`
	Faults []string `json:"faults,omitempty"`
	// FaultFiles holds the text of those faults that are not built in.
	FaultFiles map[string][]byte `json:"faultFiles,omitempty"`
	// Seed decides the noise of a healthy upgrade. With 0 no operator blips.
	Seed uint64 `json:"seed"`
	// IdleImage is what a fault's pods run where containers are real.
	IdleImage string `json:"-"`
}

// Kubernetes reports whether the cluster is plain Kubernetes, with no simulated OpenShift.
func (s Spec) Kubernetes() bool { return release.IsKubernetes(s.Version) }

// Topology gives the topology, with its default.
func (s Spec) Topology() scenario.Topology { return cmp.Or(s.Cluster.Topology, scenario.Standard) }

// Masters gives the number of control-plane nodes.
func (s Spec) Masters() int {
	return map[scenario.Topology]int{scenario.Standard: 3, scenario.Compact: 3, scenario.Arbiter: 2, scenario.SingleNode: 1}[s.Topology()]
}

// Arbiters gives the number of nodes that only hold a member of etcd.
func (s Spec) Arbiters() int {
	if s.Topology() == scenario.Arbiter {
		return 1
	}
	return 0
}

// Workers gives the number of nodes that are only workers.
func (s Spec) Workers() int {
	return ptr.Deref(s.Cluster.Workers, map[scenario.Topology]int{scenario.Standard: 3, scenario.Hosted: 2}[s.Topology()])
}
