package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// crashLoopRestarts is how many restarts tell a loop from a container that started before what it needs.
const crashLoopRestarts = 3

var missingReference = regexp.MustCompile(`(?i)\b(configmap|secret)s? "([^"]+)" not found`)

// pod blames a pod's node first: whatever runs on a node that is down only echoes it.
func (w *walk) pod(pod *corev1.Pod) []Cause {
	if platform.IsMirror(pod) && platform.PodFinished(pod) {
		return w.endedStaticPod(pod)
	}
	if platform.PodServing(pod) || (pod.Status.Phase == corev1.PodSucceeded && pod.DeletionTimestamp == nil) {
		return nil
	}
	if node := snapshot.Get[*corev1.Node](w.cluster, "", pod.Spec.NodeName); node != nil && down(node) {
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
	if node := snapshot.Get[*corev1.Node](w.cluster, "", pod.Spec.NodeName); node != nil && down(node) {
		return w.explain(snapshot.RefTo(node))
	}
	return w.unreadyPod(pod, corev1.ContainerStatus{}).fix("read the kubelet's journal on node %s, which should keep this static pod running", pod.Spec.NodeName).list()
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
		return w.imagePull(pod, container).list()
	}
	return firstOf(
		func() []Cause { return w.constraints(pod) },
		func() []Cause { return w.crashLoop(pod) },
		func() []Cause { return w.missingReference(pod, container) },
		func() []Cause { return w.volumes(pod) },
		func() []Cause { return w.comparedWithPeers(pod, w.unreadyPod(pod, container)) },
	)
}

func (w *walk) crashLoop(pod *corev1.Pod) []Cause {
	for _, container := range platform.Containers(pod) {
		// Between two back-offs the container is running or has just exited.
		last := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated)
		backingOff := container.State.Waiting != nil && container.State.Waiting.Reason == "CrashLoopBackOff"
		crashing := last != nil && last.ExitCode != 0 && container.RestartCount > 0 && !w.past(last.FinishedAt.Time, platform.ProgressDeadline/2)
		if container.Ready || (!backingOff && !crashing) {
			continue
		}
		summary := fmt.Sprintf("container %s has restarted %d times", container.Name, container.RestartCount)
		if last != nil {
			summary += strings.TrimSuffix(fmt.Sprintf(", last with exit code %d (%s): %s", last.ExitCode, last.Reason, last.Message), ": ")
		}
		lastError, firstError := w.lastWords(pod, container.Name)
		// A loop is never proven: the container may be waiting for something that will come.
		certainty := Suspect
		if container.RestartCount >= crashLoopRestarts && (backingOff || container.State.Terminated != nil) && !w.disturbed(pod) {
			certainty = Overdue
		}
		ref := snapshot.RefTo(pod)
		if match := deniedRequest.FindStringSubmatch(summary + lastError); match != nil {
			return deniedCause(match, certainty).reading(ref).list()
		}
		cause := found(ruleCrash, certainty, ref, "%s", summary).reading(ref).
			quote("its log ends with", lastError).quote("its first error was", firstError).
			fix("act on the container's last error; if only the new release crashes, report it and stay on the old one").
			seeing(oc(pod.Namespace, "logs", "pod/"+pod.Name, "--container="+container.Name, "--previous"))
		if last != nil && last.Reason == "OOMKilled" {
			cause = cause.fix("%s", w.memoryRemedy(pod, container.Name))
			cause.tailored = true
		}
		if container.RestartCount >= crashLoopRestarts && !w.disturbed(pod) {
			cause = cause.repeating(container.Name)
		}
		return w.comparedWithPeers(pod, cause)
	}
	return nil
}

// memoryRemedy names the limit at which a container was killed, and where that is set.
func (w *walk) memoryRemedy(pod *corev1.Pod, name string) string {
	containers := containersOf(&pod.Spec)
	i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == name })
	if i < 0 || containers[i].Resources.Limits.Memory().IsZero() {
		return "container " + name + " has no memory limit, so its node ran out: raise its memory request, or give the node more memory"
	}
	remedy := fmt.Sprintf("raise the memory limit of container %s, which is %s", name, containers[i].Resources.Limits.Memory())
	switch operator, _ := w.operandOver(pod); {
	case strings.Contains(pod.Annotations[limitRangerAnnotation], "limit"):
		return remedy + "; the namespace's LimitRange sets it"
	case operator.Kind == "ClusterServiceVersion":
		return remedy + "; its CSV sets it, and the Subscription's spec.config.resources overrides that"
	}
	return remedy
}

// disturbed reports a pod whose node has just rebooted under it. Its restart count includes the reboot.
func (w *walk) disturbed(pod *corev1.Pod) bool {
	node := snapshot.Get[*corev1.Node](w.cluster, "", pod.Spec.NodeName)
	if node == nil {
		return false
	}
	back := platform.NodeCondition(node, "Ready").Since
	return down(node) || (pod.CreationTimestamp.Time.Before(back) && !w.past(back, platform.ProgressDeadline))
}

// missingReference goes by the clock, since operators make many of these after the pod that uses them.
func (w *walk) missingReference(pod *corev1.Pod, container corev1.ContainerStatus) []Cause {
	message := w.lastWarning(pod)
	if container.State.Waiting != nil {
		message = container.State.Waiting.Message + message
	}
	match := missingReference.FindStringSubmatch(message)
	if match == nil || pod.Status.Phase != corev1.PodPending {
		return nil
	}
	missing := snapshot.Ref{Kind: "Secret", Namespace: pod.Namespace, Name: match[2]}
	if strings.EqualFold(match[1], "configmap") {
		missing.Kind = "ConfigMap"
	}
	return found(ruleMissingObject, w.byClock(pod.CreationTimestamp.Time, platform.ProgressDeadline), missing,
		"pod %s needs it, and it does not exist%s", pod.Name, w.birth()).
		fix("create it, or fix the operator that should").repeating(match[0]).list()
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
	cause := found(rulePodUnfinished, usual, ref, "%s%s%s", state, w.lasting(since), detail).
		fix("%s", remedy).seeing(oc(pod.Namespace, "describe", "pod/"+pod.Name))
	if container.State.Waiting != nil {
		cause = cause.repeating(detail)
	}
	if w.past(since, platform.ProgressDeadline/2) {
		cause = w.quoting(cause, time.Time{}, ref)
	}
	return w.allowing(cause, usual, w.allowancesOf(pod)...)
}
