package twin

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/manager"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// podSpec keeps what the scheduler reads. Commands, probes, accounts and all references to Secrets go.
func (b *builder) podSpec(namespace string, captured corev1.PodSpec) corev1.PodSpec {
	spec := corev1.PodSpec{
		NodeName: captured.NodeName, NodeSelector: captured.NodeSelector, Affinity: captured.Affinity, Tolerations: captured.Tolerations,
		TopologySpreadConstraints:    captured.TopologySpreadConstraints,
		HostNetwork:                  captured.HostNetwork,
		PriorityClassName:            b.priorityClass(captured.PriorityClassName),
		Containers:                   containers(captured.Containers),
		InitContainers:               containers(captured.InitContainers),
		AutomountServiceAccountToken: new(false),
	}
	// OpenShift adds a project's selector on admission.
	if project := snapshot.Get[*corev1.Namespace](b.capture, "", namespace); project != nil {
		if selector, err := labels.ConvertSelectorToLabelsMap(project.Annotations["openshift.io/node-selector"]); err == nil {
			spec.NodeSelector = labels.Merge(selector, spec.NodeSelector)
		}
	}
	for _, volume := range captured.Volumes {
		if volume.PersistentVolumeClaim != nil {
			b.claim(namespace, volume.PersistentVolumeClaim.ClaimName)
			spec.Volumes = append(spec.Volumes, volume)
		}
	}
	return spec
}

func containers(captured []corev1.Container) (kept []corev1.Container) {
	for _, c := range captured {
		kept = append(kept, corev1.Container{
			Name: c.Name, Image: cmp.Or(c.Image, "unknown"), Ports: c.Ports, RestartPolicy: c.RestartPolicy,
			Resources: corev1.ResourceRequirements{Requests: c.Resources.Requests, Limits: c.Resources.Limits},
			Env: slices.DeleteFunc(slices.Clone(c.Env), func(v corev1.EnvVar) bool {
				return !strings.HasSuffix(v.Name, "_PROXY") || v.ValueFrom != nil
			}),
		})
	}
	return kept
}

// priorityClass makes a class from a pod that shows its value, or gives "".
func (b *builder) priorityClass(name string) string {
	if name == "" || strings.HasPrefix(name, "system-") || b.made[snapshot.Ref{Kind: "PriorityClass", Name: name}] {
		return name
	}
	for _, pod := range snapshot.All[*corev1.Pod](b.capture) {
		if pod.Spec.PriorityClassName == name && pod.Spec.Priority != nil {
			b.add(&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: name}, Value: *pod.Spec.Priority})
			return name
		}
	}
	return ""
}

// claim makes a bound claim. Its volume keeps where it can be reached from, and loses its driver.
func (b *builder) claim(namespace, name string) {
	ref := snapshot.Ref{Kind: "PersistentVolumeClaim", Namespace: namespace, Name: name}
	if b.made[ref] {
		return
	}
	size := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	modes := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "twin-" + manager.Digest(ref.String()) + manager.Digest(name)}}
	claim := cmp.Or(snapshot.Get[*corev1.PersistentVolumeClaim](b.capture, namespace, name), &corev1.PersistentVolumeClaim{})
	if captured := snapshot.Get[*corev1.PersistentVolume](b.capture, "", claim.Spec.VolumeName); captured != nil {
		volume.ObjectMeta = b.named(captured)
		volume.Spec.NodeAffinity = captured.Spec.NodeAffinity
		b.carried["volumes"]++
	} else {
		b.madeUp["volumes that any node can reach"]++
	}
	if len(claim.Spec.AccessModes) > 0 {
		modes = claim.Spec.AccessModes
	}
	volume.Spec.Capacity = size
	volume.Spec.AccessModes = modes
	volume.Spec.ClaimRef = &corev1.ObjectReference{Namespace: namespace, Name: name}
	volume.Spec.HostPath = &corev1.HostPathVolumeSource{Path: "/nowhere"}
	b.add(volume)
	b.add(&corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: modes, VolumeName: volume.Name, Resources: corev1.VolumeResourceRequirements{Requests: size},
		}})
}
