package diagnose

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

func claimNames(pod *corev1.Pod) []string {
	var names []string
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		}
	}
	return names
}

// claims explains a pod that the scheduler turns down for one of its claims.
func (w *walk) claims(pod *corev1.Pod) []Cause {
	scheduled := platform.PodCondition(pod, "PodScheduled")
	var causes []Cause
	for _, name := range claimNames(pod) {
		ref := snapshot.Ref{Kind: "PersistentVolumeClaim", Namespace: pod.Namespace, Name: name}
		claim := snapshot.Get[*corev1.PersistentVolumeClaim](w.cluster, pod.Namespace, name)
		byClock := w.byClock(scheduled.Since, platform.ProgressDeadline)
		switch {
		case strings.Contains(scheduled.Message, `persistentvolumeclaim "`+name+`"`):
			causes = append(causes, found(ruleVolume, byClock, ref, "%s", scheduled.Message).
				fix("create the claim again, or point the workload at another"))
		case strings.Contains(scheduled.Message, "unbound") && (claim == nil || claim.Status.Phase != corev1.ClaimBound):
			detail := ""
			if claim != nil {
				detail = w.lastWarning(claim)
			}
			causes = append(causes, found(ruleVolume, byClock, ref, "it is not bound to a volume%s", detail).
				fix("check its storage class and that class's provisioner"))
		}
	}
	return causes
}

// volumes explains a pod that is on a node and waits for a volume.
func (w *walk) volumes(pod *corev1.Pod) []Cause {
	names := claimNames(pod)
	if pod.Status.Phase != corev1.PodPending || len(names) == 0 {
		return nil
	}
	if causes := w.volumeDeadlock(pod, names); len(causes) > 0 {
		return causes
	}
	for _, name := range names {
		if claim := snapshot.Get[*corev1.PersistentVolumeClaim](w.cluster, pod.Namespace, name); claim != nil {
			if causes := w.unattached(pod, claim); len(causes) > 0 {
				return causes
			}
		}
	}
	for _, event := range w.recentWarnings(pod) {
		if event.Reason != "FailedAttachVolume" && event.Reason != "FailedMount" {
			continue
		}
		named := slices.IndexFunc(names, func(name string) bool {
			claim := snapshot.Get[*corev1.PersistentVolumeClaim](w.cluster, pod.Namespace, name)
			return claim != nil && claim.Spec.VolumeName != "" && strings.Contains(event.Message, claim.Spec.VolumeName)
		})
		claim := snapshot.Ref{Kind: "PersistentVolumeClaim", Namespace: pod.Namespace, Name: names[max(named, 0)]}
		// Detaching from a node that has rebooted takes six minutes by itself.
		return found(ruleVolume, w.byClock(pod.CreationTimestamp.Time, platform.ProgressDeadline),
			claim, "%s: %s", event.Reason, event.Message).
			fix("check the volume's attachment, and the storage driver's pods and logs").
			withCommands(oc("", "get", "volumeattachments")).repeating(event.Reason).list()
	}
	return nil
}

// volumeDeadlock finds a Deployment that will not stop its old pod before the new one has the old one's volume.
func (w *walk) volumeDeadlock(pod *corev1.Pod, names []string) []Cause {
	owner := w.cluster.WorkloadOf(pod)
	deployment, _ := w.cluster.Find(owner).(*appsv1.Deployment)
	refused := slices.ContainsFunc(w.cluster.Warnings(pod, pod.CreationTimestamp.Time), func(event *corev1.Event) bool {
		return strings.Contains(event.Message, "Multi-Attach")
	})
	if deployment == nil || !refused || !keepsOldPods(deployment) {
		return nil
	}
	for _, holder := range w.cluster.PodsOf(owner) {
		shared := slices.IndexFunc(claimNames(holder), func(name string) bool { return slices.Contains(names, name) })
		if shared >= 0 && platform.PodServing(holder) && holder.Spec.NodeName != pod.Spec.NodeName {
			return found(ruleVolumeDeadlock, Proven, owner,
				"pod %s waits for claim %s, which pod %s holds on another node until the new pod is ready",
				pod.Name, claimNames(holder)[shared], holder.Name).
				fix("set the strategy to Recreate, so that the old pod goes first").list()
		}
	}
	return nil
}

// unattached explains a pod whose volume the storage driver has not attached to its node.
func (w *walk) unattached(pod *corev1.Pod, claim *corev1.PersistentVolumeClaim) []Cause {
	i := slices.IndexFunc(snapshot.All[*storagev1.VolumeAttachment](w.cluster), func(attachment *storagev1.VolumeAttachment) bool {
		volume := attachment.Spec.Source.PersistentVolumeName
		return volume != nil && *volume == claim.Spec.VolumeName &&
			attachment.Spec.NodeName == pod.Spec.NodeName && !attachment.Status.Attached
	})
	if i < 0 {
		return nil
	}
	attachment := snapshot.All[*storagev1.VolumeAttachment](w.cluster)[i]
	state := "its CSI attacher has not acted on it"
	if failure := attachment.Status.AttachError; failure != nil {
		state = failure.Message
	}
	cause := found(ruleVolume, w.byClock(attachment.CreationTimestamp.Time, platform.ProgressDeadline), snapshot.RefTo(claim),
		"driver %s has not attached its volume: %s", attachment.Spec.Attacher, state).fix("read the log of the driver's attacher container")
	for _, attacher := range snapshot.All[*corev1.Pod](w.cluster) {
		if !slices.ContainsFunc(attacher.Spec.Containers, func(c corev1.Container) bool { return strings.Contains(c.Name, "attacher") }) {
			continue
		}
		ref := snapshot.RefTo(attacher)
		cause.Logs = append(cause.Logs, ref)
		// An attacher that reports an error is at work, so a denial then is another driver's.
		if match := w.loggedDenial(ref, "volumeattachments"); match != nil && attachment.Status.AttachError == nil {
			denial := deniedCause(match, Proven)
			denial.Logs = []snapshot.Ref{ref}
			cause = w.through(ref, platform.PodState(attacher)+", and logs that it is forbidden", denial.list())[0]
			break
		}
	}
	return w.through(snapshot.RefTo(attachment), "not attached"+w.forDuration(attachment.CreationTimestamp.Time), cause.list())
}
