package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// crashLoopRestarts is how many restarts tell a loop from a container that started before what it needs.
const crashLoopRestarts = 3

func (w *walk) crashLoop(pod *corev1.Pod) []Cause {
	for _, container := range platform.Containers(pod) {
		// Between two back-offs the container is running or has just exited.
		last := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated)
		backingOff := container.State.Waiting != nil && container.State.Waiting.Reason == "CrashLoopBackOff"
		crashing := last != nil && last.ExitCode != 0 && container.RestartCount > 0 &&
			!w.past(last.FinishedAt.Time, platform.ProgressDeadline/2)
		if container.Ready || (!backingOff && !crashing) {
			continue
		}
		summary := fmt.Sprintf("container %s has restarted %d times", container.Name, container.RestartCount)
		if last != nil {
			summary += strings.TrimSuffix(fmt.Sprintf(", last with exit code %d (%s): %s", last.ExitCode, last.Reason, last.Message), ": ")
		}
		lastError, firstError := w.exitErrors(pod, container.Name)
		// A loop is never proven: the container may be waiting for something that will come.
		certainty := Suspect
		if container.RestartCount >= crashLoopRestarts && (backingOff || container.State.Terminated != nil) && !w.justRebootedUnder(pod) {
			certainty = Overdue
		}
		ref := snapshot.RefTo(pod)
		if match := deniedRequest.FindStringSubmatch(summary + lastError); match != nil {
			return deniedCause(match, certainty).needingLogs(ref).list()
		}
		cause := found(ruleCrash, certainty, ref, "%s", summary).needingLogs(ref).
			quote("its log ends with", lastError).quote("its first error was", firstError).
			fix("act on the container's last error; if only the new release crashes, report it and stay on the old one").
			withCommands(oc(pod.Namespace, "logs", "pod/"+pod.Name, "--container="+container.Name, "--previous"))
		if last != nil && last.Reason == "OOMKilled" {
			cause = cause.fix("%s", w.memoryRemedy(pod, container.Name))
			cause.specificRemedy = true
		}
		if container.RestartCount >= crashLoopRestarts && !w.justRebootedUnder(pod) {
			cause = cause.repeating(container.Name)
		}
		return w.comparedWithPeers(pod, cause)
	}
	return nil
}

// memoryRemedy names the limit at which a container was killed, and where that is set.
func (w *walk) memoryRemedy(pod *corev1.Pod, name string) string {
	limits := containerNamed(&pod.Spec, name).Resources.Limits
	if limits.Memory().IsZero() {
		return "container " + name + " has no memory limit, so its node ran out: raise its memory request, or give the node more memory"
	}
	remedy := fmt.Sprintf("raise the memory limit of container %s, which is %s", name, limits.Memory())
	switch operator, _ := w.owningOperand(pod); {
	case strings.Contains(pod.Annotations[limitRangerAnnotation], "limit"):
		return remedy + "; the namespace's LimitRange sets it"
	case operator.Kind == "ClusterServiceVersion":
		return remedy + "; its CSV sets it, and the Subscription's spec.config.resources overrides that"
	}
	return remedy
}

// justRebootedUnder reports a pod whose node has just rebooted under it. Its restart count includes the reboot.
func (w *walk) justRebootedUnder(pod *corev1.Pod) bool {
	node := snapshot.Get[*corev1.Node](w.cluster, "", pod.Spec.NodeName)
	if node == nil {
		return false
	}
	back := platform.NodeCondition(node, "Ready").Since
	return nodeDown(node) || (pod.CreationTimestamp.Time.Before(back) && !w.past(back, platform.ProgressDeadline))
}
