package platform

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// Rollout is the state of a Deployment, DaemonSet or StatefulSet in common terms.
type Rollout struct {
	Wanted, Existing, Updated, Available int32
	// Observed is false until the controller has seen the present spec.
	Observed bool
	Template *corev1.PodTemplateSpec
}

// RolloutOf reads a Deployment, DaemonSet or StatefulSet, and gives false for anything else.
func RolloutOf(object metav1.Object) (Rollout, bool) {
	switch w := object.(type) {
	case *appsv1.Deployment:
		s := w.Status
		return Rollout{
			Wanted: ptr.Deref(w.Spec.Replicas, 1), Existing: s.Replicas, Updated: s.UpdatedReplicas, Available: s.AvailableReplicas,
			Observed: s.ObservedGeneration >= w.Generation, Template: &w.Spec.Template,
		}, true
	case *appsv1.DaemonSet:
		s := w.Status
		rollout := Rollout{
			Wanted: s.DesiredNumberScheduled, Existing: s.CurrentNumberScheduled, Updated: s.UpdatedNumberScheduled, Available: s.NumberAvailable,
			Observed: s.ObservedGeneration >= w.Generation, Template: &w.Spec.Template,
		}
		if w.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
			rollout.Updated = rollout.Existing
		}
		return rollout, true
	case *appsv1.StatefulSet:
		s := w.Status
		// availableReplicas is missing before Kubernetes 1.22.
		rollout := Rollout{
			Wanted: ptr.Deref(w.Spec.Replicas, 1), Existing: s.Replicas, Updated: s.UpdatedReplicas, Available: s.ReadyReplicas,
			Observed: s.ObservedGeneration >= w.Generation, Template: &w.Spec.Template,
		}
		// Pods that the strategy leaves alone count as updated.
		strategy := w.Spec.UpdateStrategy
		if strategy.Type == appsv1.OnDeleteStatefulSetStrategyType || (s.UpdateRevision != "" && s.CurrentRevision == s.UpdateRevision) {
			rollout.Updated = rollout.Existing
		} else if strategy.RollingUpdate != nil {
			rollout.Updated = min(rollout.Existing, rollout.Updated+ptr.Deref(strategy.RollingUpdate.Partition, 0))
		}
		return rollout, true
	}
	return Rollout{}, false
}

// Done reports whether exactly the wanted pods exist, all new and available.
func (r Rollout) Done() bool {
	return r.Observed && r.Existing == r.Wanted && r.Updated == r.Wanted && r.Available == r.Wanted
}

func (r Rollout) String() string {
	if !r.Observed {
		return "its controller has not seen the latest spec"
	}
	text := fmt.Sprintf("%d of %d pods updated, %d available", r.Updated, r.Wanted, r.Available)
	if old := r.Existing - r.Updated; old > 0 {
		text += fmt.Sprintf(", %d old", old)
	}
	return text
}

// PodReady reports Ready=True.
func PodReady(pod *corev1.Pod) bool {
	// Every judgement asks this of every pod, so it makes no Condition.
	for i := range pod.Status.Conditions {
		if condition := &pod.Status.Conditions[i]; condition.Type == corev1.PodReady {
			return condition.Status == corev1.ConditionTrue
		}
	}
	return false
}

// PodServing reports whether the pod is ready and not on its way out.
func PodServing(pod *corev1.Pod) bool { return PodReady(pod) && pod.DeletionTimestamp == nil }

// PodFinished reports whether the pod has run to its end, well or badly.
func PodFinished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// Unschedulable reports whether the scheduler has tried the pod and found no node.
func Unschedulable(pod *corev1.Pod) bool {
	scheduled := PodCondition(pod, "PodScheduled")
	return pod.Spec.NodeName == "" && scheduled.False() && scheduled.Reason == corev1.PodReasonUnschedulable
}

// Containers gives the statuses of the init containers and then the others.
func Containers(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

// Troubled gives the first container that waits for something other than its ordinary start.
func Troubled(pod *corev1.Pod) (corev1.ContainerStatus, bool) {
	for _, container := range Containers(pod) {
		if waiting := container.State.Waiting; waiting != nil &&
			!slices.Contains([]string{"", "ContainerCreating", "PodInitializing"}, waiting.Reason) {
			return container, true
		}
	}
	return corev1.ContainerStatus{}, false
}

// PodState describes a pod in a few words.
func PodState(pod *corev1.Pod) string {
	container, troubled := Troubled(pod)
	switch {
	case pod.DeletionTimestamp != nil:
		return "terminating"
	case Unschedulable(pod):
		return "unschedulable"
	case troubled:
		return fmt.Sprintf("container %s is in %s", container.Name, container.State.Waiting.Reason)
	case pod.Status.Phase == corev1.PodRunning && !PodReady(pod):
		return "Running but not ready"
	}
	return string(pod.Status.Phase)
}

// IsMirror reports whether the pod mirrors a kubelet's static pod.
func IsMirror(pod *corev1.Pod) bool {
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	return mirror
}

// RevisionOf gives the revision at which OpenShift installed a static pod, or "" for any other pod.
func RevisionOf(pod *corev1.Pod) string {
	if !IsMirror(pod) {
		return ""
	}
	return pod.Labels["revision"]
}

// Evictable reports whether a drain must remove the pod. It leaves DaemonSet and mirror pods.
func Evictable(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return !IsMirror(pod) && (owner == nil || owner.Kind != "DaemonSet")
}

// Selects reports whether a label selector matches. A nil or invalid one matches nothing.
func Selects(selector *metav1.LabelSelector, objectLabels map[string]string) bool {
	// Parsing validates each label with regular expressions, which plain labels can do without.
	if selector != nil && len(selector.MatchExpressions) == 0 {
		return labels.ValidatedSetSelector(selector.MatchLabels).Matches(labels.Set(objectLabels))
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(labels.Set(objectLabels))
}

// RunsUntilDeleted is false for a pod that will finish by itself, such as a Job's.
func RunsUntilDeleted(pod *corev1.Pod) bool {
	return pod.Spec.RestartPolicy != corev1.RestartPolicyNever && pod.Spec.RestartPolicy != corev1.RestartPolicyOnFailure
}
