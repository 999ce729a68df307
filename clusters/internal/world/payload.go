package world

import (
	"fmt"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/fixtures"
	"github.com/hopcheck/hopcheck/internal/strictyaml"
)

// Component is one operator of a release.
type Component struct {
	// Name is that of the ClusterOperator. The cluster-version operator has none.
	Name       string    `json:"name"`
	Runlevel   int       `json:"runlevel"`
	Since      string    `json:"since"`
	Namespace  string    `json:"namespace"`
	Deployment string    `json:"deployment"`
	StaticPods bool      `json:"staticPods"`
	Operands   []Operand `json:"operands"`
}

// Operand is a workload that an operator runs.
type Operand struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Role is that of the nodes it runs on. A DaemonSet runs on all.
	Role string `json:"role"`
	// Replicas above 1 are spread over nodes and get a disruption budget.
	Replicas int `json:"replicas"`
}

// In reports whether a release has the component.
func (c Component) In(version release.Version) bool {
	since, err := release.Parse(c.Since)
	return err != nil || version.Minor().Compare(since.Minor()) >= 0
}

// Payload gives the components of all releases, by runlevel.
func Payload() ([]Component, error) {
	data, err := fixtures.Read("releases", "payload")
	if err != nil {
		return nil, fmt.Errorf("read the payload: %w", err)
	}
	var components []Component
	err = strictyaml.Decode("payload.yaml", data, &components).Err()
	return components, err
}
