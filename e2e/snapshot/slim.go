package snapshot

import (
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/internal/platform"
)

// slim drops from a captured object the bulk that nothing reads. A pod that is not well stays whole.
// For ReplicaSets see restoreTemplates.
func slim(object Object) {
	switch o := object.(type) {
	case *corev1.Node:
		o.Status.Images = nil
	case *corev1.Pod:
		if !isWell(o) {
			return
		}
		slimSpec(&o.Spec)
		if !platform.IsMirror(o) {
			o.Annotations = nil
		}
		slimStatuses(o.Status.ContainerStatuses)
		slimStatuses(o.Status.InitContainerStatuses)
		o.Status.Conditions = kept(o.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady })
	default:
		if rollout, ok := platform.RolloutOf(object); ok {
			slimSpec(&rollout.Template.Spec)
		}
	}
}

func isWell(pod *corev1.Pod) bool {
	return platform.PodServing(pod) || pod.Status.Phase == corev1.PodSucceeded
}

func slimStatuses(statuses []corev1.ContainerStatus) {
	for i := range statuses {
		status := &statuses[i]
		status.Image, status.ImageID, status.ContainerID = "", "", ""
		status.VolumeMounts, status.AllocatedResources, status.Resources = nil, nil, nil
	}
}

// slimSpec keeps what decides where a pod can go, and its proxy settings.
func slimSpec(spec *corev1.PodSpec) {
	for _, containers := range []*[]corev1.Container{&spec.Containers, &spec.InitContainers} {
		for i, c := range *containers {
			(*containers)[i] = corev1.Container{
				Name: c.Name, Image: c.Image, Resources: c.Resources, RestartPolicy: c.RestartPolicy,
				Ports: kept(c.Ports, func(port corev1.ContainerPort) bool { return port.HostPort != 0 || spec.HostNetwork }),
				Env:   kept(c.Env, func(v corev1.EnvVar) bool { return strings.HasSuffix(strings.ToUpper(v.Name), "_PROXY") }),
			}
		}
	}
	spec.Volumes = kept(spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil })
	spec.SecurityContext, spec.ImagePullSecrets = nil, nil
}

// kept copies, so that the memory of the rest is freed.
func kept[T any](all []T, wanted func(T) bool) (some []T) {
	for _, item := range all {
		if wanted(item) {
			some = append(some, item)
		}
	}
	return some
}

// share lets a pod use the memory of the one before it. Replicas lie side by side, and differ in little.
func share(object, previous Object) {
	pod, isPod := object.(*corev1.Pod)
	if sibling, ok := previous.(*corev1.Pod); ok && isPod {
		reuse(&pod.Labels, sibling.Labels)
		reuse(&pod.OwnerReferences, sibling.OwnerReferences)
		reuse(&pod.Spec.Containers, sibling.Spec.Containers)
		reuse(&pod.Spec.Tolerations, sibling.Spec.Tolerations)
		reuse(&pod.Spec.NodeSelector, sibling.Spec.NodeSelector)
		reuse(&pod.Spec.Affinity, sibling.Spec.Affinity)
	}
}

func reuse[T any](own *T, other T) {
	if reflect.DeepEqual(*own, other) {
		*own = other
	}
}
