package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

var (
	shippedSCC = regexp.MustCompile(
		`^(anyuid|hostaccess|hostmount-anyuid|hostnetwork|nonroot|privileged|restricted|node-exporter|nested-container)(-v\d)?$`)
	mustNotRoot  = regexp.MustCompile(`runAsNonRoot and image (will run as root|has non-numeric user)`)
	writeRefused = regexp.MustCompile(`(?i)read-only file system|permission denied|operation not permitted`)
)

// sccFailure explains a pod that fails because of the security constraints that admitted it.
func (w *walk) sccFailure(pod *corev1.Pod) []Cause {
	var messages []string
	failed := false
	for _, container := range platform.Containers(pod) {
		if waiting := container.State.Waiting; waiting != nil {
			messages = append(messages, waiting.Message)
		}
		for _, ended := range []*corev1.ContainerStateTerminated{container.State.Terminated, container.LastTerminationState.Terminated} {
			if ended != nil && ended.ExitCode != 0 && !container.Ready {
				lastError, _ := w.exitErrors(pod, container.Name)
				failed, messages = true, append(messages, cmp.Or(ended.Message, lastError))
			}
		}
	}
	message := strings.Join(slices.Compact(messages), " ")
	name := pod.Annotations[securityv1.ValidatedSCCAnnotation]
	if name == "" {
		return w.staleRunLevel(pod, message)
	}
	root := snapshot.Ref{Kind: "SecurityContextConstraints", Name: name}
	const remedy = "lower the SCC's priority, or take the platform's service accounts and broad groups off it; then recreate the pod"
	if pod.Annotations[securityv1.RequiredSCCAnnotation] == name {
		return nil // the pod asked for it
	}
	if mustNotRoot.MatchString(message) && !strings.HasPrefix(name, "restricted") {
		return found(ruleSCC, Proven, root, "pod %s was admitted under it, and cannot start: %s", pod.Name, message).fix(remedy).list()
	}
	scc := snapshot.Get[*securityv1.SecurityContextConstraints](w.cluster, "", name)
	readOnly := (scc != nil && scc.ReadOnlyRootFilesystem) ||
		slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), func(c corev1.Container) bool {
			return c.SecurityContext != nil && ptr.Deref(c.SecurityContext.ReadOnlyRootFilesystem, false)
		})
	// The download pod leaves no message. It is known to write to its root file system.
	signs := writeRefused.MatchString(message) || (readOnly && pod.Namespace == platform.VersionNamespace)
	altered := !shippedSCC.MatchString(name) || (scc != nil && scc.ReadOnlyRootFilesystem)
	if failed && signs && altered && strings.HasPrefix(pod.Namespace, "openshift-") {
		return found(ruleSCC, Overdue, root,
			"pod %s was admitted under this SCC, which is not as OpenShift ships it, and fails. %s", pod.Name, message).
			fix(remedy).needingLogs(snapshot.RefTo(pod)).repeating(name).list()
	}
	return nil
}

// staleRunLevel explains a pod that got no user ID, because a label from an old release turns SCCs off.
func (w *walk) staleRunLevel(pod *corev1.Pod, message string) []Cause {
	namespace := snapshot.Get[*corev1.Namespace](w.cluster, "", pod.Namespace)
	if namespace == nil || namespace.Labels["openshift.io/run-level"] == "" || !mustNotRoot.MatchString(message) {
		return nil
	}
	return found(ruleNotBackfilled, Proven, snapshot.RefTo(namespace),
		"its openshift.io/run-level label keeps SCCs from giving pod %s a user%s", pod.Name, w.bornAtNote()).
		fix("remove the label, and delete the pod").list()
}
