package snapshot

import (
	"context"
	"fmt"
	"slices"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/internal/platform"
)

// WatchManagement adds to a hosted cluster's snapshots its HostedCluster, its NodePools and its
// control plane's workloads, from the management cluster. It reads only their two namespaces.
func (l *Live) WatchManagement(ctx context.Context, config *rest.Config, namespace, name string) error {
	management, err := watchKinds(ctx, config, managementKinds(namespace, name))
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.management = management
	return err
}

func managementKinds(namespace, name string) (kinds []*kind) {
	for _, known := range knownKinds() {
		k := *known
		switch {
		case k.group == hyperv1.GroupVersion.Group:
			k.namespace = namespace
		case slices.Contains([]string{"Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Pod", "Event"}, k.name):
			k.namespace = platform.ControlPlaneNamespace(namespace, name)
		default:
			continue
		}
		kinds = append(kinds, &k)
	}
	return kinds
}

// WithManagement gives a hosted cluster's snapshot with that of its management cluster beside it.
func (s *Snapshot) WithManagement(management *Snapshot) *Snapshot {
	both := *s
	if both.management = management; s.stale == nil && management.stale != nil {
		both.stale = fmt.Errorf("the management cluster: %w", management.stale)
	}
	return &both
}

// Management gives the snapshot that holds HostedClusters and NodePools: the management cluster's
// if there is one beside this, and otherwise this one.
func (s *Snapshot) Management() *Snapshot {
	if s.management == nil {
		return s
	}
	return s.management.At(s.at)
}
