package converge

import (
	corev1 "k8s.io/api/core/v1"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// services judges what workloads provide and rest on, which can be broken while every pod is ready.
func (j *judgement) services() {
	for _, api := range snapshot.All[*apiregistrationv1.APIService](j.cluster) {
		available := platform.APIServiceCondition(api, "Available")
		if available.Present() && !available.True() && (api.Spec.Service == nil || j.judged(api.Spec.Service.Namespace)) {
			j.block(api, "%s", available)
		}
	}
	for _, claim := range snapshot.All[*corev1.PersistentVolumeClaim](j.cluster) {
		if claim.Status.Phase == corev1.ClaimLost && j.judged(claim.Namespace) {
			j.block(claim, "has lost its volume %s", claim.Spec.VolumeName)
		}
	}
	for _, namespace := range snapshot.All[*corev1.Namespace](j.cluster) {
		if platform.Terminating(namespace) && platform.OwnsNamespace(namespace.Name) && j.judged(namespace.Name) {
			j.block(namespace, "is being deleted")
		}
	}
}
