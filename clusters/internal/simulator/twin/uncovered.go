package twin

import (
	"fmt"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/redact"
)

const uncoveredShown = 5

// uncovered gives a note for each cause that the captured cluster is stuck on, and that cannot happen in the twin.
func (b *builder) uncovered() (notes []string) {
	causes := slices.DeleteFunc(diagnose.Diagnose(b.capture, diagnose.SavedQuestion(b.capture)).StuckOn(), b.covers)
	for _, cause := range causes[:min(len(causes), uncoveredShown)] {
		notes = append(notes, fmt.Sprintf("not covered: the captured cluster is stuck on %s [%s], which the twin does not reproduce, "+
			"so a pass says nothing about it: %s", cause.Object, cause.Rule, redact.Line(cause.Summary, 200)))
	}
	if more := len(causes) - uncoveredShown; more > 0 {
		notes = append(notes, fmt.Sprintf("not covered: %d more causes, which `hopcheck diagnose` lists", more))
	}
	return notes
}

// covers reports whether the twin has a cause's root, and the mechanism by which that does harm.
func (b *builder) covers(cause diagnose.Cause) bool {
	root := cause.Object
	overlaid := slices.ContainsFunc(b.Overlay, func(object *unstructured.Unstructured) bool { return snapshot.RefTo(object) == root })
	node := &corev1.Node{}
	if i := slices.IndexFunc(b.Nodes, func(node *corev1.Node) bool { return node.Name == root.Name }); i >= 0 {
		node = b.Nodes[i]
	}
	switch cause.Rule {
	case "budget-blocks-drain", "budgets-overlap", "pod-has-nowhere-to-go":
		return b.made[root]
	case "pod-will-not-terminate":
		pod, _ := b.capture.Find(root).(*corev1.Pod)
		return b.made[root] && pod != nil && len(pod.Finalizers) > 0
	case "pod-unschedulable":
		// A rehearsal updates and judges only the platform's workloads.
		return b.made[root] && platform.OwnsNamespace(root.Namespace)
	case "quota-exceeded":
		return overlaid && platform.OwnsNamespace(root.Namespace)
	case "webhook-rejects-writes":
		return overlaid
	case "node-cordoned":
		return node.Spec.Unschedulable
	case "node-not-ready":
		return node.Status.Phase == corev1.NodeTerminated
	case "pool-paused":
		return root.Kind == "MachineConfigPool" && slices.ContainsFunc(b.Pools, func(pool *mcfgv1.MachineConfigPool) bool {
			return pool.Name == root.Name
		})
	case "admin-ack-missing":
		return b.made[snapshot.Ref{Kind: "ConfigMap", Namespace: platform.GatesNamespace, Name: platform.GatesName}]
	case "upgrade-gate":
		return (root.Kind == "ClusterVersion" && len(b.Overrides) > 0) ||
			slices.ContainsFunc(b.Components, func(c clusterspec.Component) bool {
				return root.Kind == "ClusterOperator" && c.Name == root.Name && c.GateReason+c.GateMessage != ""
			})
	}
	return false
}
