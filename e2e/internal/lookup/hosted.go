package lookup

import (
	"slices"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// NodePools gives the NodePools of a HostedCluster, by name.
func NodePools(s *snapshot.Snapshot, hosted *hyperv1.HostedCluster) []*hyperv1.NodePool {
	return slices.DeleteFunc(slices.Clone(snapshot.In[*hyperv1.NodePool](s.Management(), hosted.Namespace)),
		func(pool *hyperv1.NodePool) bool {
			return pool.Spec.ClusterName != hosted.Name || pool.DeletionTimestamp != nil
		})
}

// NodePoolOf gives the NodePool that a hosted cluster's node belongs to, or nil if that is not known.
func NodePoolOf(s *snapshot.Snapshot, node snapshot.Object) *hyperv1.NodePool {
	for _, pool := range snapshot.All[*hyperv1.NodePool](s.Management()) {
		if pool.Name == node.GetLabels()[hyperv1.NodePoolLabel] {
			return pool
		}
	}
	return nil
}
