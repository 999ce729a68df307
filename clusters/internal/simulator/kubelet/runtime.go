package kubelet

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1alpha1 "github.com/openshift/api/operator/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

var failingCommand = regexp.MustCompile(`^(?:/usr)?(?:/bin/)?false$|\bexit ([1-9]\d?)\s*$`)

// runPod gives, as a patch, the status that a pod reaches next. kwok passes the pod as plain JSON values.
func (k *Kubelets) runPod(untyped any, ip string) (string, error) {
	var pod corev1.Pod
	data, err := json.Marshal(untyped)
	if err == nil {
		err = json.Unmarshal(data, &pod)
	}
	if err != nil {
		return "", err
	}
	status := k.nextStatus(&pod)
	status.HostIP, status.PodIP = "127.0.0.1", ip
	data, err = json.Marshal(status)
	return string(data), err
}

func (k *Kubelets) nextStatus(pod *corev1.Pod) corev1.PodStatus {
	now := metav1.Now()
	status := corev1.PodStatus{Phase: corev1.PodRunning, StartTime: pod.Status.StartTime}
	if status.StartTime == nil {
		status.StartTime = &now
	}
	ready := true
	for _, container := range pod.Spec.InitContainers {
		status.InitContainerStatuses = append(status.InitContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, Ready: true, State: exited(0, now),
		})
	}
	for _, container := range pod.Spec.Containers {
		next := k.runContainer(pod, container, now)
		status.ContainerStatuses = append(status.ContainerStatuses, next)
		ready = ready && next.Ready
		switch ended := next.State.Terminated; {
		case ended != nil && ended.ExitCode != 0:
			status.Phase = corev1.PodFailed
		case ended != nil && status.Phase == corev1.PodRunning:
			status.Phase = corev1.PodSucceeded
		case next.State.Waiting != nil && next.RestartCount == 0:
			status.Phase = corev1.PodPending
		}
	}
	status.Conditions = []corev1.PodCondition{
		condition(pod, corev1.PodScheduled, true), condition(pod, corev1.PodInitialized, true),
		condition(pod, corev1.ContainersReady, ready), condition(pod, corev1.PodReady, ready),
	}
	return status
}

func (k *Kubelets) runContainer(pod *corev1.Pod, container corev1.Container, now metav1.Time) corev1.ContainerStatus {
	var before corev1.ContainerStatus
	i := slices.IndexFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.Name == container.Name })
	if i >= 0 {
		before = pod.Status.ContainerStatuses[i]
	}
	next := corev1.ContainerStatus{
		Name:                 container.Name,
		Image:                container.Image,
		RestartCount:         before.RestartCount,
		LastTerminationState: before.LastTerminationState,
	}
	wait := func(reason, message string) {
		next.State.Waiting = &corev1.ContainerStateWaiting{Reason: reason, Message: message}
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	code, pullError := exitCode(container), ""
	if slices.Contains(container.Env, corev1.EnvVar{Name: LuckyTryVariable, Value: fmt.Sprint(before.RestartCount + 1)}) {
		code = 0
	}
	if before.State.Running == nil {
		pullError = k.pull(container.Image)
	}
	switch {
	case before.State.Running == nil && !k.attached(pod):
		// kwok plays a pod again only when it changes, so the message counts the tries.
		wait("ContainerCreating", "waiting for volumes at "+now.UTC().Format(time.StampMilli))
	case pullError != "" && before.State.Waiting != nil && before.State.Waiting.Reason == "ErrImagePull":
		wait("ImagePullBackOff", fmt.Sprintf("Back-off pulling image %q: ErrImagePull: %s", container.Image, pullError))
	case pullError != "":
		wait("ErrImagePull", pullError)
	case code != 0 && pod.Spec.RestartPolicy == corev1.RestartPolicyNever:
		next.State = exited(code, now)
		next.State.Terminated.Message = output(container)
	case pod.Spec.RestartPolicy == corev1.RestartPolicyNever && commandLine(container) == "true":
		next.State = exited(0, now)
	case code != 0:
		next.RestartCount++
		next.LastTerminationState = exited(code, now)
		next.LastTerminationState.Terminated.Message = output(container)
		wait("CrashLoopBackOff", fmt.Sprintf("back-off restarting failed container=%s pod=%s", container.Name, pod.Name))
	case before.State.Running != nil && owner != nil && owner.Kind == "Job":
		next.State = exited(0, now)
	default:
		next.Ready = true
		next.Started = new(true)
		next.State.Running = &corev1.ContainerStateRunning{StartedAt: now}
	}
	return next
}

// attached is false while one of the pod's CSI volumes is not attached to its node.
func (k *Kubelets) attached(pod *corev1.Pod) bool {
	cluster := k.Cluster()
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil {
			continue
		}
		claim := snapshot.Get[*corev1.PersistentVolumeClaim](cluster, pod.Namespace, volume.PersistentVolumeClaim.ClaimName)
		if claim != nil && claim.Annotations[ProvisionerAnnotation] != "" &&
			!slices.ContainsFunc(snapshot.All[*storagev1.VolumeAttachment](cluster),
				func(a *storagev1.VolumeAttachment) bool {
					return a.Status.Attached && a.Spec.NodeName == pod.Spec.NodeName &&
						ptr.Deref(a.Spec.Source.PersistentVolumeName, "") == claim.Spec.VolumeName
				}) {
			return false
		}
	}
	return true
}

// pull gives the container runtime's error for an image, or "". Hosts under .invalid never
// resolve, and a cluster with a mirror for a source cannot reach the source itself.
func (k *Kubelets) pull(image string) string {
	if host, _, _ := strings.Cut(image, "/"); strings.HasSuffix(host, ".invalid") {
		return fmt.Sprintf("initializing source docker://%s: pinging container registry %s: dial tcp: lookup %[2]s: no such host",
			image, host)
	}
	for source, mirror := range k.mirrors() {
		if rest, covered := strings.CutPrefix(image, source); covered && !k.Mirrored(image) {
			return fmt.Sprintf("initializing source docker://%s: (Mirrors also failed: [%s: reading manifest %s: manifest unknown]): "+
				"%[1]s: pinging container registry: network is unreachable", image, mirror+rest, release.Digest(image))
		}
	}
	return ""
}

// mirrors gives the first mirror of each source that has one.
func (k *Kubelets) mirrors() map[string]string {
	mirrors := map[string]string{}
	for _, policy := range snapshot.All[*operatorv1alpha1.ImageContentSourcePolicy](k.Cluster()) {
		for _, rule := range policy.Spec.RepositoryDigestMirrors {
			if len(rule.Mirrors) > 0 {
				mirrors[rule.Source] = rule.Mirrors[0]
			}
		}
	}
	for _, set := range snapshot.All[*configv1.ImageDigestMirrorSet](k.Cluster()) {
		for _, rule := range set.Spec.ImageDigestMirrors {
			if len(rule.Mirrors) > 0 {
				mirrors[rule.Source] = string(rule.Mirrors[0])
			}
		}
	}
	return mirrors
}

// exitCode is not 0 for `false`, and for a command that ends in "exit N".
func exitCode(container corev1.Container) int32 {
	match := failingCommand.FindStringSubmatch(commandLine(container))
	if match == nil {
		return 0
	}
	code, _ := strconv.ParseInt(match[1], 10, 32) // empty for `false`
	return max(int32(code), 1)
}

func commandLine(container corev1.Container) string {
	return strings.Join(slices.Concat(container.Command, container.Args), " ")
}

func exited(code int32, now metav1.Time) corev1.ContainerState {
	reason := "Completed"
	if code != 0 {
		reason = "Error"
	}
	return corev1.ContainerState{
		Terminated: &corev1.ContainerStateTerminated{ExitCode: code, Reason: reason, StartedAt: now, FinishedAt: now},
	}
}

func condition(pod *corev1.Pod, name corev1.PodConditionType, holds bool) corev1.PodCondition {
	next := corev1.PodCondition{Type: name, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()}
	if holds {
		next.Status = corev1.ConditionTrue
	}
	if before := platform.PodCondition(pod, string(name)); before.Status == string(next.Status) {
		next.LastTransitionTime = metav1.NewTime(before.Since)
	}
	return next
}

// AsksForReboot reports a running pod that tells systemd on its host to reboot, in the boot that it names.
func AsksForReboot(pod *corev1.Pod, bootID string) bool {
	return platform.PodServing(pod) && pod.Spec.HostPID && slices.ContainsFunc(pod.Spec.Containers, func(container corev1.Container) bool {
		line := commandLine(container)
		return container.SecurityContext != nil && ptr.Deref(container.SecurityContext.Privileged, false) &&
			strings.Contains(line, "systemctl reboot") && strings.Contains(line, bootID)
	})
}
