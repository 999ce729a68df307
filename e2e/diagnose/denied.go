package diagnose

import (
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// denialLife is how long a logged denial counts. A controller retries a list at least once a minute.
const denialLife = 2 * time.Minute

var deniedRequest = regexp.MustCompile(`User \\?"system:serviceaccount:([^:"]+):([^"\\]+)\\?" cannot (\w+) resource \\?"([^"\\]+)`)

// denied goes by the clock: during an update a role can arrive after the pod that needs it.
func (w *walk) denied(message string, since time.Time) []Cause {
	match := deniedRequest.FindStringSubmatch(message)
	if match == nil {
		return nil
	}
	return deniedCause(match, w.byClock(since, platform.ProgressDeadline)).list()
}

func deniedCause(match []string, certainty grading) Cause {
	account, verb, resource := snapshot.Ref{Kind: "ServiceAccount", Namespace: match[1], Name: match[2]}, match[3], match[4]
	return found(ruleDenied, certainty, account, "it is forbidden to %s %s", verb, resource).
		fix("bind a role that allows it; if an operator should have made that role, check that the operator itself has that permission").
		seeing(oc("", "auth", "can-i", "--as=system:serviceaccount:"+account.Namespace+":"+account.Name, "--", verb, resource)).
		repeating(match[0])
}

// loggedDenial finds a recent 403, about a resource if that is not "", in a pod's logs. Such a pod
// is Running and ready, so nothing in the API shows it.
func (w *walk) loggedDenial(pod snapshot.Ref, resource string) []string {
	for _, log := range w.cluster.Logs(pod.Namespace) {
		for _, line := range slices.Backward(log.Lines) {
			stamp, _, _ := strings.Cut(line, " ")
			at, _ := time.Parse(time.RFC3339Nano, stamp) // a line without a time counts as recent
			if match := deniedRequest.FindStringSubmatch(line); log.Pod.Name == pod.Name && match != nil && !w.past(at, denialLife) && strings.HasPrefix(match[4], resource) {
				return match
			}
		}
	}
	return nil
}

// orDenied replaces a general cause with a denial in the logs of some pods.
func (w *walk) orDenied(general Cause, pods []snapshot.Ref) Cause {
	for _, pod := range pods {
		if match := w.loggedDenial(pod, ""); match != nil {
			denial := deniedCause(match, grade{general.Certainty, general.Until}).reading(pods...)
			return w.through(pod, "logs that it is forbidden", denial.list())[0]
		}
	}
	return general
}

// unattached explains a pod whose volume the storage driver has not attached to its node.
func (w *walk) unattached(pod *corev1.Pod, claim *corev1.PersistentVolumeClaim) []Cause {
	i := slices.IndexFunc(snapshot.All[*storagev1.VolumeAttachment](w.cluster), func(attachment *storagev1.VolumeAttachment) bool {
		volume := attachment.Spec.Source.PersistentVolumeName
		return volume != nil && *volume == claim.Spec.VolumeName && attachment.Spec.NodeName == pod.Spec.NodeName && !attachment.Status.Attached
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
	return w.through(snapshot.RefTo(attachment), "not attached"+w.lasting(attachment.CreationTimestamp.Time), cause.list())
}
