package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/redact"
)

const revisionAnnotation = "deployment.kubernetes.io/revision"

var flagName = regexp.MustCompile(`^(--[a-z][a-z0-9.-]*)(=|$)`)

// replicaSetOf gives nil for a pod that has none, or whose own was not captured.
func (w *walk) replicaSetOf(pod *corev1.Pod) *appsv1.ReplicaSet {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || owner.Kind != "ReplicaSet" {
		return nil
	}
	return snapshot.Get[*appsv1.ReplicaSet](w.cluster, pod.Namespace, owner.Name)
}

// templateChanges says how a pod's template differs from the one before, or gives "".
func (w *walk) templateChanges(pod *corev1.Pod) string {
	const shown = 6
	own := w.replicaSetOf(pod)
	if before := w.replicaSetBefore(own); before != nil {
		return listFirst(specChanges(&before.Spec.Template.Spec, &own.Spec.Template.Spec), shown)
	}
	// Of a healthy pod a capture keeps little more than images and resources.
	if older := w.peersOf(pod).healthyOtherRevision; len(older) > 0 && older[0].CreationTimestamp.Before(&pod.CreationTimestamp) {
		return listFirst(containerChanges(&older[0].Spec, &pod.Spec, basicChanges), shown)
	}
	return ""
}

// replicaSetBefore gives the last of the same Deployment's. Own may be nil.
func (w *walk) replicaSetBefore(own *appsv1.ReplicaSet) (before *appsv1.ReplicaSet) {
	if own == nil || metav1.GetControllerOfNoCopy(own) == nil {
		return nil
	}
	order := func(a, b *appsv1.ReplicaSet) int {
		first, _ := strconv.Atoi(a.Annotations[revisionAnnotation]) // without one, its age tells
		second, _ := strconv.Atoi(b.Annotations[revisionAnnotation])
		return cmp.Or(first-second, a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
	}
	for _, set := range snapshot.In[*appsv1.ReplicaSet](w.cluster, own.Namespace) {
		owner := metav1.GetControllerOfNoCopy(set)
		if owner != nil && owner.Name == metav1.GetControllerOfNoCopy(own).Name &&
			order(set, own) < 0 && (before == nil || order(set, before) > 0) {
			before = set
		}
	}
	return before
}

// specChanges puts the images last, since every update changes those. It gives no value of a flag or a variable,
// since that may be a secret.
func specChanges(before, after *corev1.PodSpec) (changes []string) {
	for _, volume := range after.Volumes {
		if !slices.ContainsFunc(before.Volumes, func(old corev1.Volume) bool { return equality.Semantic.DeepEqual(old, volume) }) {
			changes = append(changes, "volume "+volume.Name+" is now "+describeVolume(volume))
		}
	}
	if before.ServiceAccountName != after.ServiceAccountName {
		changes = append(changes, "the ServiceAccount is now "+after.ServiceAccountName)
	}
	changes = append(changes, differing("the pod's ", map[string]bool{
		"securityContext": equality.Semantic.DeepEqual(before.SecurityContext, after.SecurityContext),
		"hostNetwork":     before.HostNetwork == after.HostNetwork,
	})...)
	return slices.Concat(changes, containerChanges(before, after, settingChanges), containerChanges(before, after, basicChanges))
}

func describeVolume(volume corev1.Volume) string {
	var source string
	var items []corev1.KeyToPath
	switch {
	case volume.ConfigMap != nil:
		source, items = "ConfigMap "+volume.ConfigMap.Name, volume.ConfigMap.Items
	case volume.Secret != nil:
		source, items = "Secret "+volume.Secret.SecretName, volume.Secret.Items
	case volume.PersistentVolumeClaim != nil:
		source = "claim " + volume.PersistentVolumeClaim.ClaimName
	case volume.HostPath != nil:
		source = "the host's " + volume.HostPath.Path
	default:
		source = "different"
	}
	for _, item := range items {
		source += fmt.Sprintf(" (key %s as file %s)", item.Key, item.Path)
	}
	return source
}

func containersOf(spec *corev1.PodSpec) []corev1.Container {
	return slices.Concat(spec.InitContainers, spec.Containers)
}

// containerNamed gives the zero container for a name that the spec lacks.
func containerNamed(spec *corev1.PodSpec, name string) corev1.Container {
	for _, container := range containersOf(spec) {
		if container.Name == name {
			return container
		}
	}
	return corev1.Container{}
}

// containerChanges compares the containers of the same name. One that is new has the zero container before it.
func containerChanges(before, after *corev1.PodSpec, compare func(before, after corev1.Container) []string) (changes []string) {
	for _, container := range containersOf(after) {
		for _, change := range compare(containerNamed(before, container.Name), container) {
			changes = append(changes, "container "+container.Name+" "+change)
		}
	}
	return changes
}

func basicChanges(before, after corev1.Container) (changes []string) {
	if before.Name == "" {
		return []string{"is new"}
	}
	for _, name := range []corev1.ResourceName{corev1.ResourceMemory, corev1.ResourceCPU} {
		if limit, limited := after.Resources.Limits[name]; limited && !limit.Equal(before.Resources.Limits[name]) {
			changes = append(changes, fmt.Sprintf("has the %s limit %s", name, limit.String()))
		}
	}
	if before.Image != after.Image {
		changes = append(changes, "runs "+after.Image)
	}
	return changes
}

func settingChanges(before, after corev1.Container) (changes []string) {
	if before.Name == "" {
		return nil
	}
	changes = slices.Concat(
		gained("has gained the flags ", flagNames(before), flagNames(after)),
		gained("has lost the flags ", flagNames(after), flagNames(before)),
		variableChanges(before, after),
		gained("has lost the variables ", variableNames(after), variableNames(before)),
	)
	same := equality.Semantic.DeepEqual
	return append(changes, differing("has another ", map[string]bool{
		"command line":        slices.Equal(commandLine(before), commandLine(after)),
		"set of volumeMounts": same(before.VolumeMounts, after.VolumeMounts),
		"securityContext":     same(before.SecurityContext, after.SecurityContext),
		"readinessProbe":      same(before.ReadinessProbe, after.ReadinessProbe),
		"livenessProbe":       same(before.LivenessProbe, after.LivenessProbe),
		"startupProbe":        same(before.StartupProbe, after.StartupProbe),
	})...)
}

func commandLine(container corev1.Container) []string {
	return slices.Concat(container.Command, container.Args)
}

func flagNames(container corev1.Container) (names []string) {
	for _, word := range commandLine(container) {
		if match := flagName.FindStringSubmatch(word); match != nil {
			names = append(names, match[1])
		}
	}
	return names
}

func variableChanges(before, after corev1.Container) []string {
	if before.Name == "" {
		return nil
	}
	return gained("has gained the variables ", variableNames(before), variableNames(after))
}

func variableNames(container corev1.Container) (names []string) {
	for _, variable := range container.Env {
		names = append(names, variable.Name)
	}
	return names
}

func gained(introduction string, before, after []string) []string {
	added := slices.DeleteFunc(slices.Clone(after), func(item string) bool { return slices.Contains(before, item) })
	if len(added) == 0 {
		return nil
	}
	const longest = 120
	return []string{introduction + redact.Line(strings.Join(added, " "), longest)}
}

// differing lists the fields that have changed. The map says for each field whether it is the same as before.
func differing(introduction string, same map[string]bool) (changes []string) {
	for _, field := range slices.Sorted(maps.Keys(same)) {
		if !same[field] {
			changes = append(changes, introduction+field)
		}
	}
	return changes
}
