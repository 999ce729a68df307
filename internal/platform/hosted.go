package platform

import (
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
)

// HostedNamespace is where `hcp` puts a HostedCluster unless told otherwise.
const HostedNamespace = "clusters"

// ControlPlaneNamespace gives the management cluster's namespace for a hosted control plane's pods.
func ControlPlaneNamespace(namespace, name string) string {
	return namespace + "-" + strings.ReplaceAll(name, ".", "-")
}

// NodePoolCondition finds a condition of a NodePool.
func NodePoolCondition(pool *hyperv1.NodePool, name string) Condition {
	return find(pool.Status.Conditions, name, func(c *hyperv1.NodePoolCondition) Condition {
		return Condition{c.Type, string(c.Status), c.Reason, c.Message, c.LastTransitionTime.Time}
	})
}

// HostedNewest gives a hosted cluster's newest history entry, and whether it has completed.
func HostedNewest(hosted *hyperv1.HostedCluster) (configv1.Release, bool) {
	if hosted.Status.Version == nil {
		return configv1.Release{}, false
	}
	return Newest(&configv1.ClusterVersion{Status: configv1.ClusterVersionStatus{History: hosted.Status.Version.History}})
}

// HostedRefusal gives the condition with which HyperShift holds back the present spec, if it does.
// Progressing=False alone means nothing: it is False for most of a rollout.
func HostedRefusal(hosted *hyperv1.HostedCluster) (Condition, bool) {
	for _, c := range hosted.Status.Conditions {
		refusing := c.Type == string(hyperv1.ValidReleaseImage) || (c.Type == string(hyperv1.HostedClusterProgressing) && c.Reason == hyperv1.BlockedReason)
		if condition := StandardCondition(hosted.Status.Conditions, c.Type); refusing && condition.False() && c.ObservedGeneration >= hosted.Generation {
			return condition, true
		}
	}
	return Condition{}, false
}
