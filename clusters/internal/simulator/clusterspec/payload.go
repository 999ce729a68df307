package clusterspec

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/fixtures"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/strictyaml"
)

// Component is one operator of a release.
type Component struct {
	// Name is that of the ClusterOperator. The cluster-version operator has none.
	Name       string `json:"name"`
	Runlevel   int    `json:"runlevel"`
	Since      string `json:"since"`
	Namespace  string `json:"namespace"`
	Deployment string `json:"deployment"`
	StaticPods bool   `json:"staticPods"`
	// Platform, if set, is the only one that has the component. Standalone is true if hosted clusters lack it.
	Platform   string    `json:"platform"`
	Standalone bool      `json:"standalone"`
	Operands   []Operand `json:"operands"`
	// Captured is true in a twin, where the operator needs no pod to act. It begins with any gate that it had.
	Captured    bool   `json:"captured"`
	GateReason  string `json:"gateReason"`
	GateMessage string `json:"gateMessage"`
}

// Operand is a workload that an operator runs.
type Operand struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Role is that of the nodes it runs on. A DaemonSet runs on all.
	Role string `json:"role"`
	// Replicas above 1 are spread over nodes and get a PDB.
	Replicas int `json:"replicas"`
	// Container defaults to Name.
	Container      string `json:"container"`
	ServiceAccount string `json:"serviceAccount"`
	// Captured is true for a twin's workload, which a release only restarts.
	Captured bool `json:"captured"`

	// The controller that deploys the workload sets these.
	Command     []string          `json:"-"`
	Env         []corev1.EnvVar   `json:"-"`
	Annotations map[string]string `json:"-"`
	Claim       string            `json:"-"`
	// StartSeconds, if set, delays readiness, and has all pods replaced at once.
	StartSeconds int32 `json:"-"`
}

// In reports whether a release has the component.
func (c Component) In(version release.Version) bool { return reached(version, c.Since) }

func wholePayload() ([]Component, error) {
	data, err := fixtures.Read("releases", "payload")
	if err != nil {
		return nil, fmt.Errorf("read the payload: %w", err)
	}
	var components []Component
	err = strictyaml.Decode("payload.yaml", data, &components).Err()
	return components, err
}

// Payload gives the components that the cluster has in any release, by runlevel.
func (s Spec) Payload() ([]Component, error) {
	components, err := wholePayload()
	hosted := s.Topology() == scenario.Hosted
	for i := range components {
		components[i].Operands = slices.DeleteFunc(components[i].Operands, func(o Operand) bool {
			return hosted && o.Role == platform.Master
		})
		for j, operand := range components[i].Operands {
			if operand.Role == platform.Master {
				components[i].Operands[j].Replicas = min(operand.Replicas, s.Masters())
			}
		}
	}
	return slices.DeleteFunc(components, func(c Component) bool {
		return (hosted && c.Standalone) || (c.Platform != "" && c.Platform != s.Cluster.Platform)
	}), err
}
