package diagnose

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// serverMinor gives the Kubernetes minor of the newest API server, where the snapshot tells it.
func (w *walk) serverMinor() (newest release.Minor, known bool) {
	if cv := w.cluster.Version(); cv != nil {
		version, _ := release.Parse(cv.Status.Desired.Version) // no version ships no known Kubernetes
		return version.Minor().Kubernetes()
	}
	for _, pod := range snapshot.In[*corev1.Pod](w.cluster, metav1.NamespaceSystem) {
		if !strings.HasPrefix(pod.Name, "kube-apiserver-") || len(pod.Spec.Containers) == 0 {
			continue
		}
		image, _, _ := strings.Cut(pod.Spec.Containers[0].Image, "@")
		_, tag, _ := cutLast(image, ":")
		if version, err := release.Parse(strings.ReplaceAll(tag, "_", "+")); err == nil && version.Minor().Compare(newest) > 0 {
			newest, known = version.Minor(), true
		}
	}
	return newest, known
}

// kubeletAhead says that a node's kubelet is newer than its API server, or gives "".
func (w *walk) kubeletAhead(node *corev1.Node) string {
	server, known := w.serverMinor()
	kubelet, err := release.Parse(node.Status.NodeInfo.KubeletVersion)
	if !known || err != nil || kubelet.Minor().Compare(server) <= 0 {
		return ""
	}
	return fmt.Sprintf("its kubelet %s is newer than the API server's %s, which the version skew policy forbids", kubelet.Minor(), server)
}

// newerKubelet goes by the clock, since whoever updated the kubelet may be about to update the control plane.
func (w *walk) newerKubelet(node *corev1.Node) []Cause {
	skew := w.kubeletAhead(node)
	if skew == "" {
		return nil
	}
	ready := platform.NodeCondition(node, "Ready")
	return found(ruleKubeletAhead, w.byClock(ready.Since, platform.ProgressDeadline), snapshot.RefTo(node), "%s; %s", skew, ready).
		fix("put the kubelet back to the API server's minor, update the control plane, and only then the kubelet").list()
}
