package openshift

import (
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// arbiterObjects gives the arbiter and its pool, if the cluster has one.
func (s *Simulator) arbiterObjects(version release.Version) []client.Object {
	if s.spec.Arbiters() == 0 {
		return nil
	}
	node := newNode(platform.Arbiter, 0, version)
	node.Spec.Taints = []corev1.Taint{{Key: platform.ArbiterLabel, Effect: corev1.TaintEffectNoSchedule}}
	return []client.Object{node, newPool(platform.Arbiter)}
}

// waitsForQuorum reports whether a pool must not take a node down now, for etcd's sake. The masters
// go first, and they wait while the arbiter is unavailable.
func (s *Simulator) waitsForQuorum(pool string, version release.Version) bool {
	masters := snapshot.Get[*mcfgv1.MachineConfigPool](s.Cluster, "", platform.Master)
	return slices.ContainsFunc(snapshot.All[*corev1.Node](s.Cluster), func(node *corev1.Node) bool {
		if pool == platform.Master {
			return platform.IsArbiter(node) && platform.Unavailable(node)
		}
		current := platform.ConfigOf(node).Current
		behind := masters != nil && (current != masters.Spec.Configuration.Name || !s.renderedBy(version, current))
		return pool == platform.Arbiter && platform.IsMaster(node) && (behind || platform.Unavailable(node))
	})
}
