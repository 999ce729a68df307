package diagnose

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// intercepts reports whether the hook sees writes to one of the core resources, or of the workloads'.
func (h hook) intercepts(resources ...string) bool {
	return slices.ContainsFunc(h.rules, func(rule admissionv1.RuleWithOperations) bool {
		return slices.ContainsFunc(rule.APIGroups, func(group string) bool { return group == "" || group == "*" || group == "apps" }) &&
			slices.ContainsFunc(rule.Operations, func(op admissionv1.OperationType) bool {
				return op != admissionv1.Connect && op != admissionv1.Delete
			}) &&
			slices.ContainsFunc(rule.Resources, func(name string) bool {
				return name == "*" || name == "*/*" || slices.Contains(resources, name)
			})
	})
}

// reaches reports whether the hook is sure to be called for objects in a namespace.
func (w *walk) reaches(h hook, namespace string, objectLabels map[string]string) bool {
	labels := map[string]string{corev1.LabelMetadataName: namespace}
	if known := snapshot.Get[*corev1.Namespace](w.cluster, "", namespace); known != nil && len(known.Labels) > 0 {
		labels = known.Labels
	}
	return !h.conditional && (h.namespaces == nil || platform.Selects(h.namespaces, labels)) &&
		(h.objects == nil || platform.Selects(h.objects, objectLabels))
}

func (f *forecast) webhookChecks() {
	for _, h := range f.hooks() {
		if h.service == nil || ptr.Deref(h.policy, admissionv1.Fail) == admissionv1.Ignore {
			continue
		}
		needed := h.intercepts("pods", "pods/eviction", "nodes", "configmaps", "secrets", "deployments", "daemonsets", "replicasets") &&
			slices.ContainsFunc([]string{"openshift-dns", "openshift-ingress", "openshift-monitoring", metav1.NamespaceSystem},
				func(namespace string) bool {
					return (namespace == metav1.NamespaceSystem) == (f.cluster.Version() == nil) && f.reaches(h, namespace, nil)
				})
		service := snapshot.Ref{Kind: "Service", Namespace: h.service.Namespace, Name: h.service.Name}
		state, dead := f.backend(service, h.name)
		if dead || (state == noReadyPod && needed) {
			f.add(dead && needed, f.through(service, state,
				found(ruleWebhook, Proven, h.configuration, "webhook %s fails closed, and its backend %s", h.name, state).
					fix(webhookRemedy).list())...)
		} else if needed {
			f.singleNodeBackendCheck(h, service)
		}
	}
}

// singleNodeBackendCheck finds a backend that one drain takes down. If it must admit its own pods, it never returns.
func (f *forecast) singleNodeBackendCheck(h hook, ref snapshot.Ref) {
	service := snapshot.Get[*corev1.Service](f.cluster, ref.Namespace, ref.Name)
	if service == nil || len(service.Spec.Selector) == 0 {
		return
	}
	pods := f.livePods(ref.Namespace, &metav1.LabelSelector{MatchLabels: service.Spec.Selector})
	if len(pods) == 0 || len(f.toBeEvicted(pods)) < len(pods) ||
		slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName != pods[0].Spec.NodeName }) {
		return
	}
	cause := found(ruleWebhook, Suspect, h.configuration,
		"webhook %s fails closed, and its whole backend is on node %s", h.name, pods[0].Spec.NodeName)
	if h.intercepts("pods") && f.reaches(h, ref.Namespace, pods[0].Labels) {
		cause.Summary += ", and it must admit its own new pods"
	}
	// An evicted pod still answers for a moment, in which its replacement is often admitted.
	f.add(false, cause.fix("run its pods on two nodes under a PDB, and exempt its own namespace"))
}
