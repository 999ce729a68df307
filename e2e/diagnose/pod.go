package diagnose

import (
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

var (
	missingReference   = regexp.MustCompile(`(?i)\b(configmap|secret)s? "([^"]+)" not found`)
	missingVariableKey = regexp.MustCompile(`couldn't find key (\S+) in (ConfigMap|Secret) [a-z0-9-]+/([a-z0-9.-]*[a-z0-9])`)
	missingVolumeKey   = regexp.MustCompile(`for volume "([^"]+)" : .*references non-existent (?:config|secret) key: (\S+)`)
)

// pod blames a pod's node first: whatever runs on a node that is down only echoes it.
func (w *walk) pod(pod *corev1.Pod) []Cause {
	if platform.IsMirror(pod) && platform.PodFinished(pod) {
		return w.endedStaticPod(pod)
	}
	if platform.PodServing(pod) || (pod.Status.Phase == corev1.PodSucceeded && pod.DeletionTimestamp == nil) {
		return nil
	}
	if node := snapshot.Get[*corev1.Node](w.cluster, "", pod.Spec.NodeName); node != nil && nodeDown(node) {
		return w.explain(snapshot.RefTo(node))
	}
	own := w.ownFault(pod)
	if platform.Unschedulable(pod) && !anyProven(own) {
		if causes := w.explainAll(w.place(pod).awaited); len(causes) > 0 {
			return causes
		}
	}
	return own
}

// endedStaticPod is not proven: a node's graceful shutdown leaves such pods until its kubelet is back.
func (w *walk) endedStaticPod(pod *corev1.Pod) []Cause {
	if node := snapshot.Get[*corev1.Node](w.cluster, "", pod.Spec.NodeName); node != nil && nodeDown(node) {
		return w.explain(snapshot.RefTo(node))
	}
	return w.unreadyPod(pod, corev1.ContainerStatus{}).
		fix("read the kubelet's journal on node %s, which should keep this static pod running", pod.Spec.NodeName).list()
}

// ownFault explains a pod without going on to any node, so that a node's explanation may call it.
func (w *walk) ownFault(pod *corev1.Pod) []Cause {
	container, troubled := platform.Troubled(pod)
	switch {
	case pod.DeletionTimestamp != nil:
		return w.terminating(pod)
	case platform.PodReady(pod):
		return nil
	case platform.Unschedulable(pod):
		return firstOf(func() []Cause { return w.claims(pod) }, func() []Cause { return w.unschedulable(pod).list() })
	case troubled && strings.Contains(container.State.Waiting.Reason, "Image"):
		cause := w.imagePull(pod, container)
		if cause.Certainty == Proven || cause.Object != w.cluster.WorkloadOf(pod) || !w.failing(pod) {
			return cause.list()
		}
		return firstOf(func() []Cause { return w.blameNode(pod, cause) }, cause.list)
	}
	return firstOf(
		func() []Cause { return w.sccFailure(pod) },
		func() []Cause { return w.crashLoop(pod) },
		func() []Cause { return w.missingReference(pod, container) },
		func() []Cause { return w.volumes(pod) },
		func() []Cause { return w.comparedWithPeers(pod, w.unreadyPod(pod, container)) },
	)
}

// missingReference explains a pod that lacks a ConfigMap or a Secret. It is not proven, since operators often make those
// after the pod that uses them.
func (w *walk) missingReference(pod *corev1.Pod, container corev1.ContainerStatus) []Cause {
	message := w.lastWarning(pod)
	if container.State.Waiting != nil {
		message = container.State.Waiting.Message + message
	}
	if holder, key := missingKey(pod, message); key != "" {
		return found(ruleMissingObject, w.byClock(unreadySince(pod), platform.ProgressDeadline), holder,
			"pod %s needs its key %s, which it lacks", pod.Name, key).
			fix("add the key, or fix the operator that should").repeating(key).list()
	}
	if pod.Status.Phase != corev1.PodPending {
		return nil
	}
	match := missingReference.FindStringSubmatch(message)
	if match == nil {
		return nil
	}
	missing := snapshot.Ref{Kind: "Secret", Namespace: pod.Namespace, Name: match[2]}
	if strings.EqualFold(match[1], "configmap") {
		missing.Kind = "ConfigMap"
	}
	return found(ruleMissingObject, w.byClock(pod.CreationTimestamp.Time, platform.ProgressDeadline), missing,
		"pod %s needs it, and it does not exist%s", pod.Name, w.bornAtNote()).
		fix("create it, or fix the operator that should").repeating(match[0]).list()
}

// missingKey reads a kubelet's error about a key of a ConfigMap or a Secret. The key is "" for any other message.
func missingKey(pod *corev1.Pod, message string) (holder snapshot.Ref, key string) {
	if match := missingVariableKey.FindStringSubmatch(message); match != nil {
		return snapshot.Ref{Kind: match[2], Namespace: pod.Namespace, Name: match[3]}, match[1]
	}
	match := missingVolumeKey.FindStringSubmatch(message)
	for _, volume := range pod.Spec.Volumes {
		switch {
		case match == nil || volume.Name != match[1]:
		case volume.ConfigMap != nil:
			return snapshot.Ref{Kind: "ConfigMap", Namespace: pod.Namespace, Name: volume.ConfigMap.Name}, match[2]
		case volume.Secret != nil:
			return snapshot.Ref{Kind: "Secret", Namespace: pod.Namespace, Name: volume.Secret.SecretName}, match[2]
		}
	}
	return holder, ""
}

func unreadySince(pod *corev1.Pod) time.Time {
	return latest(pod.CreationTimestamp.Time, platform.PodCondition(pod, "Ready").Since)
}

// firstStart gives when the last of a pod's containers began its first run, which slow pulls can put off for hours.
func firstStart(pod *corev1.Pod) (last time.Time) {
	for _, container := range platform.Containers(pod) {
		if container.State.Running != nil && container.RestartCount == 0 {
			last = latest(last, container.State.Running.StartedAt.Time)
		}
	}
	return last
}

func (w *walk) unreadyPod(pod *corev1.Pod, container corev1.ContainerStatus) Cause {
	ref, since, state := snapshot.RefTo(pod), unreadySince(pod), platform.PodState(pod)
	detail := w.lastWarning(pod)
	if container.State.Waiting != nil {
		detail = ": " + container.State.Waiting.Message
	} else if pod.Status.Message != "" {
		detail = ": " + pod.Status.Message
	}
	remedy := "read the pod's events and log"
	creating := slices.ContainsFunc(platform.Containers(pod), func(c corev1.ContainerStatus) bool {
		return c.State.Waiting != nil && c.State.Waiting.Reason == "ContainerCreating"
	})
	if creating {
		state += " (ContainerCreating)"
		remedy = "read the pod's events, and its node's kubelet and CRI-O logs; a new pod often gets past a sandbox or a pull that hangs"
	}
	// Prometheus replaying its log, or a database its journal, is slow but healthy.
	usual := w.byClock(latest(since, firstStart(pod)), platform.UnavailableOperator)
	cause := found(rulePodUnfinished, usual, ref, "%s%s%s", state, w.forDuration(since), detail).
		fix("%s", remedy).withCommands(oc(pod.Namespace, "describe", "pod/"+pod.Name))
	if container.State.Waiting != nil {
		cause = cause.repeating(detail)
	}
	if w.past(since, platform.ProgressDeadline/2) {
		cause = w.quoteLogs(cause, time.Time{}, ref)
	}
	return w.applyAllowances(cause, usual, w.allowancesOf(pod)...)
}
