// Package lookup answers questions about a snapshot that several judgements ask, and that users do not.
package lookup

import (
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	machinev1beta1 "github.com/openshift/api/machine/v1beta1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// Autoscaled reports whether something adds and removes the cluster's workers by itself.
func Autoscaled(s *snapshot.Snapshot) bool {
	if management := s.Management(); management != s {
		return slices.ContainsFunc(snapshot.All[*hyperv1.NodePool](management), func(pool *hyperv1.NodePool) bool {
			return pool.Spec.AutoScaling != nil
		})
	}
	return slices.ContainsFunc(snapshot.All[*machinev1beta1.MachineSet](s), func(set *machinev1beta1.MachineSet) bool {
		return set.Annotations["machine.openshift.io/cluster-api-autoscaler-node-group-max-size"] != ""
	}) || slices.ContainsFunc(snapshot.All[*appsv1.Deployment](s), func(deployment *appsv1.Deployment) bool {
		// Every OpenShift cluster runs the autoscaler's operator, with or without an autoscaler.
		name := deployment.Name
		return (strings.Contains(name, "cluster-autoscaler") || strings.Contains(name, "karpenter")) &&
			!strings.HasSuffix(name, "-operator")
	})
}

// SingleNode reports a cluster with one master, whose nodes OpenShift updates without a drain.
func SingleNode(s *snapshot.Snapshot) bool {
	return topology(s) == configv1.SingleReplicaTopologyMode
}

func topology(s *snapshot.Snapshot) configv1.TopologyMode {
	infrastructure := snapshot.Get[*configv1.Infrastructure](s, "", platform.ConfigName)
	if infrastructure == nil {
		return ""
	}
	return infrastructure.Status.ControlPlaneTopology
}

// HasArbiter reports a cluster of two masters and an arbiter.
func HasArbiter(s *snapshot.Snapshot) bool {
	return topology(s) == configv1.HighlyAvailableArbiterMode
}

// FewestNodes gives how many nodes the topology of a two-node cluster needs in a pool, and otherwise 0.
func FewestNodes(s *snapshot.Snapshot, pool string) int32 {
	switch {
	case pool == platform.Arbiter && HasArbiter(s):
		return 1
	case pool == platform.Master && (HasArbiter(s) || topology(s) == configv1.DualReplicaTopologyMode):
		return 2
	}
	return 0
}

// InControlPlane reports a master or an arbiter. A hosted cluster has neither, though Virtualization labels its workers as masters.
func InControlPlane(s *snapshot.Snapshot, node *corev1.Node) bool {
	return platform.IsEtcdMember(node) && !s.Hosted()
}
