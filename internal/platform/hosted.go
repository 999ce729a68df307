package platform

import (
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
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

// outdated reports a condition that was written for an earlier spec. Old releases leave the generation out of some.
func outdated(pool *hyperv1.NodePool, condition hyperv1.NodePoolCondition) bool {
	return condition.ObservedGeneration != 0 && condition.ObservedGeneration < pool.Generation
}

// NodePoolRefusal gives the condition with which HyperShift holds back a NodePool's present spec, if it does.
// The controller stops at most of these, and leaves the conditions that it writes later as they were.
func NodePoolRefusal(pool *hyperv1.NodePool) (Condition, bool) {
	others := []string{hyperv1.NodePoolUpdateManagementEnabledConditionType, string(hyperv1.IgnitionEndpointAvailable)}
	for _, c := range pool.Status.Conditions {
		validates := strings.HasPrefix(c.Type, "Valid") || slices.Contains(others, c.Type)
		if validates && c.Status == corev1.ConditionFalse && !outdated(pool, c) {
			return NodePoolCondition(pool, c.Type), true
		}
	}
	return Condition{}, false
}

// NodePoolObserved reports whether the conditions that describe a NodePool's rollout are about its present spec.
func NodePoolObserved(pool *hyperv1.NodePool) bool {
	rollout := []string{
		hyperv1.NodePoolUpdatingVersionConditionType, hyperv1.NodePoolUpdatingConfigConditionType,
		hyperv1.NodePoolAllMachinesReadyConditionType, hyperv1.NodePoolAllNodesHealthyConditionType,
	}
	// Ready is copied from the machines' own controller, which a paused pool does not reach.
	if pool.Spec.PausedUntil == nil && pool.Status.Replicas > 0 {
		rollout = append(rollout, hyperv1.NodePoolReadyConditionType)
	}
	observed := false
	for _, c := range pool.Status.Conditions {
		if slices.Contains(rollout, c.Type) && outdated(pool, c) {
			return false
		}
		observed = observed || c.ObservedGeneration >= pool.Generation
	}
	return observed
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
		refusing := c.Type == string(hyperv1.ValidReleaseImage) ||
			(c.Type == string(hyperv1.HostedClusterProgressing) && c.Reason == hyperv1.BlockedReason)
		condition := StandardCondition(hosted.Status.Conditions, c.Type)
		if refusing && condition.False() && c.ObservedGeneration >= hosted.Generation {
			return condition, true
		}
	}
	return Condition{}, false
}
