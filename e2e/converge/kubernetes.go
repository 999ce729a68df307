package converge

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// staticPods is the version goal of a kubeadm cluster.
func (j *judgement) staticPods() {
	for _, node := range snapshot.All[*corev1.Node](j.cluster) {
		if !platform.IsMaster(node) {
			continue
		}
		for _, component := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
			name := component + "-" + node.Name
			if pod := snapshot.Get[*corev1.Pod](j.cluster, metav1.NamespaceSystem, name); pod == nil {
				j.blockRef(snapshot.Ref{Kind: "Pod", Namespace: metav1.NamespaceSystem, Name: name}, NotYetThere)
			} else {
				j.runsTarget(pod, pod.Spec)
			}
		}
	}
	// Some clusters do without kube-proxy.
	if proxy := snapshot.Get[*appsv1.DaemonSet](j.cluster, metav1.NamespaceSystem, "kube-proxy"); proxy != nil {
		j.runsTarget(proxy, proxy.Spec.Template.Spec)
	}
}

func (j *judgement) runsTarget(object snapshot.Object, spec corev1.PodSpec) {
	tag := ":v" + strings.ReplaceAll(j.target.Version, "+", "_")
	if len(spec.Containers) > 0 &&
		!slices.ContainsFunc(spec.Containers, func(c corev1.Container) bool { return strings.HasSuffix(c.Image, tag) }) {
		j.block(object, "runs %s, not %s", spec.Containers[0].Image, j.target.Version)
	}
}
