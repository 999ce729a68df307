package snapshot

import (
	"slices"
	"strings"

	machinev1beta1 "github.com/openshift/api/machine/v1beta1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
)

// Autoscaled reports whether something adds and removes the cluster's workers by itself.
func (s *Snapshot) Autoscaled() bool {
	if s.management != nil {
		return slices.ContainsFunc(All[*hyperv1.NodePool](s.management), func(pool *hyperv1.NodePool) bool { return pool.Spec.AutoScaling != nil })
	}
	return slices.ContainsFunc(All[*machinev1beta1.MachineSet](s), func(set *machinev1beta1.MachineSet) bool {
		return set.Annotations["machine.openshift.io/cluster-api-autoscaler-node-group-max-size"] != ""
	}) || slices.ContainsFunc(All[*appsv1.Deployment](s), func(deployment *appsv1.Deployment) bool {
		// Every OpenShift cluster runs the autoscaler's operator, with or without an autoscaler.
		name := deployment.Name
		return (strings.Contains(name, "cluster-autoscaler") || strings.Contains(name, "karpenter")) && !strings.HasSuffix(name, "-operator")
	})
}
