package baseline

import (
	"cmp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// Shape is what origin tells clusters apart by. In a figure, a field that is empty fits all.
type Shape struct {
	Platform configv1.PlatformType `json:"platform"`
	// Topology is that of the control plane.
	Topology     configv1.TopologyMode `json:"topology"`
	Architecture string                `json:"architecture"`
	// SDN is true for OpenShiftSDN, and MetalInstances for a cloud's bare-metal machines, which boot slowly.
	SDN            bool `json:"sdn"`
	MetalInstances bool `json:"metalInstances"`
}

// ShapeOf reads a cluster's shape. Plain Kubernetes has none.
func ShapeOf(cluster *snapshot.Snapshot) Shape {
	infrastructure := snapshot.Get[*configv1.Infrastructure](cluster, "", platform.ConfigName)
	if infrastructure == nil {
		return Shape{}
	}
	status := infrastructure.Status
	shape := Shape{
		Platform: status.Platform, //nolint:staticcheck // a cluster that was born in 4.1 may have no other
		Topology: cmp.Or(status.ControlPlaneTopology, configv1.HighlyAvailableTopologyMode),
		SDN:      snapshot.Get[*appsv1.DaemonSet](cluster, "openshift-sdn", "sdn") != nil,
	}
	if status.PlatformStatus != nil {
		shape.Platform = status.PlatformStatus.Type
	}
	for _, node := range snapshot.All[*corev1.Node](cluster) {
		shape.MetalInstances = shape.MetalInstances || strings.Contains(node.Labels[corev1.LabelInstanceTypeStable], "metal")
		if platform.IsMaster(node) {
			shape.Architecture = node.Status.NodeInfo.Architecture
		}
	}
	return shape
}

// fits reports whether a figure for this shape holds for a cluster.
func (s Shape) fits(cluster Shape) bool {
	return !slices.Contains([]bool{
		s.Platform == "" || s.Platform == cluster.Platform,
		s.Topology == "" || s.Topology == cluster.Topology,
		s.Architecture == "" || s.Architecture == cluster.Architecture,
		!s.SDN || cluster.SDN,
		!s.MetalInstances || cluster.MetalInstances,
	}, false)
}
