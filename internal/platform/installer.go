package platform

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// The static-pod operators put each revision on each master with an installer pod, which runs once.
const (
	InstallerApp = "installer"
	// StaticPodRevisionLabel is on the static pods that installers write.
	StaticPodRevisionLabel = "revision"
)

var (
	installerName    = regexp.MustCompile(`^installer-(\d+)-`)
	missingStaticPod = regexp.MustCompile(`in namespace: "([^"]+)" for revision: (\d+) on node: "([^"]+)" didn't show up`)
)

// RunsStaticPods reports whether the ClusterOperator of this name is one of the four that do.
func RunsStaticPods(operator string) bool {
	return slices.Contains([]string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"}, operator)
}

// StaticPodNamespace gives the namespace of an operator's static pods, and of their installers.
func StaticPodNamespace(operator string) string { return "openshift-" + operator }

// IsInstaller reports whether a pod installs a static pod.
func IsInstaller(pod *corev1.Pod) bool {
	return installerName.MatchString(pod.Name) && RunsStaticPods(strings.TrimPrefix(pod.Namespace, "openshift-"))
}

// InstallerName gives the name of the pod that installs a revision on a node, after so many have failed to.
func InstallerName(revision, failures int, node string) string {
	if failures == 0 {
		return fmt.Sprintf("installer-%d-%s", revision, node)
	}
	return fmt.Sprintf("installer-%d-retry-%d-%s", revision, failures, node)
}

// InstallerRevision reads the revision from an installer pod's name. It gives 0 for any other name.
func InstallerRevision(name string) int {
	match := installerName.FindStringSubmatch(name)
	if match == nil {
		return 0
	}
	revision, _ := strconv.Atoi(match[1]) // they are digits
	return revision
}

// Installation is one revision of one static pod on one node.
type Installation struct {
	Namespace, Node string
	Revision        int
}

// MissingStaticPod reads from an operator's Degraded message that an installer succeeded, and the kubelet did not start its pod.
func MissingStaticPod(message string) (missing Installation, understood bool) {
	match := missingStaticPod.FindStringSubmatch(message)
	if match == nil {
		return missing, false
	}
	revision, err := strconv.Atoi(match[2])
	return Installation{Namespace: match[1], Node: match[3], Revision: revision}, err == nil
}
