package twin

import (
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// usualRunlevel is that of most operators.
const usualRunlevel = 50

// nodes puts each node back to before the update: what the update did to it is undone, and what people did stays.
func (b *builder) nodes() {
	for _, captured := range snapshot.All[*corev1.Node](b.capture) {
		config, ready := platform.ConfigOf(captured), platform.NodeCondition(captured, "Ready")
		node := &corev1.Node{
			ObjectMeta: b.named(captured),
			Status:     corev1.NodeStatus{Capacity: captured.Status.Capacity, Allocatable: captured.Status.Allocatable},
		}
		node.Spec.Unschedulable = captured.Spec.Unschedulable && !config.Updating() && !b.capture.Hosted()
		node.Spec.Taints = slices.DeleteFunc(slices.Clone(captured.Spec.Taints), func(taint corev1.Taint) bool {
			return strings.HasPrefix(taint.Key, "node.kubernetes.io/") || taint.Key == "UpdateInProgress"
		})
		down := ready.Present() && !ready.True()
		switch {
		case platform.Leaving(captured):
			// The twin has no autoscaler to finish the job, so the node would hold its pool for ever.
			node.Spec = corev1.NodeSpec{Taints: slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
				return strings.HasSuffix(taint.Key, "ClusterAutoscaler")
			})}
			b.leftOut["the removal of nodes that were being scaled down"]++
		case down && !config.Updating():
			node.Status.Phase = corev1.NodeTerminated
			b.carried["nodes that stay down"]++
		case down || (config.Failed() && !strings.Contains(config.Reason, "failed to drain")):
			b.leftOut["whatever had halted a node in its update"]++
		}
		b.Nodes = append(b.Nodes, node)
	}
	for _, captured := range snapshot.All[*mcfgv1.MachineConfigPool](b.capture) {
		pool := &mcfgv1.MachineConfigPool{ObjectMeta: b.named(captured), Spec: captured.Spec}
		pool.Spec.Configuration = mcfgv1.MachineConfigPoolStatusConfiguration{}
		b.Pools = append(b.Pools, pool)
	}
	b.carried["nodes"], b.carried["pools"] = len(b.Nodes), len(b.Pools)
	if len(b.Nodes) == 0 {
		b.madeUp["the usual nodes"]++
	}
	if b.capture.Hosted() {
		b.madeUp["a worker pool that updates in place, for the hosted cluster's NodePools"]++
	}
}

// components gives each captured operator the workloads in the namespaces that it names. An update restarts those.
func (b *builder) components() error {
	usual, err := clusterspec.Spec{}.Payload()
	operators := snapshot.All[*configv1.ClusterOperator](b.capture)
	b.carried["cluster operators"] = len(operators)
	if len(operators) == 0 {
		b.madeUp["the usual cluster operators"]++
	}
	// The first is the cluster-version operator. The simulator cannot do without it and two more.
	for _, known := range usual {
		if len(operators) == 0 || slices.Contains([]string{"", "kube-apiserver", platform.MachineConfigName}, known.Name) {
			b.Components = append(b.Components,
				clusterspec.Component{Name: known.Name, Runlevel: known.Runlevel, Namespace: platform.VersionNamespace, Captured: true})
		}
	}
	claimed := map[string]bool{}
	for _, operator := range operators {
		i := slices.IndexFunc(b.Components, func(c clusterspec.Component) bool { return c.Name == operator.Name })
		if i < 0 {
			i = len(b.Components)
			b.Components = append(b.Components,
				clusterspec.Component{Name: operator.Name, Runlevel: usualRunlevel, Namespace: platform.VersionNamespace, Captured: true})
		}
		if j := slices.IndexFunc(usual, func(c clusterspec.Component) bool { return c.Name == operator.Name }); j >= 0 {
			b.Components[i].Runlevel = usual[j].Runlevel
			b.Components[i].StaticPods = usual[j].StaticPods
		}
		if gate := platform.OperatorCondition(operator, "Upgradeable"); gate.False() && operator.Name != platform.MachineConfigName {
			b.Components[i].GateReason, b.Components[i].GateMessage = gate.Reason, gate.Message
			b.carried["operators that block minor updates"]++
		}
		for _, related := range operator.Status.RelatedObjects {
			if related.Resource == "namespaces" && !claimed[related.Name] && platform.OwnsNamespace(related.Name) {
				claimed[related.Name] = true
				b.Components[i].Operands = append(b.Components[i].Operands, b.operandsIn(related.Name)...)
			}
		}
	}
	slices.SortStableFunc(b.Components, func(a, b clusterspec.Component) int { return a.Runlevel - b.Runlevel })
	return err
}

func (b *builder) operandsIn(namespace string) (operands []clusterspec.Operand) {
	for _, workload := range b.capture.Workloads() {
		if ref := snapshot.RefTo(workload); ref.Namespace == namespace && b.made[ref] {
			operands = append(operands, clusterspec.Operand{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name, Captured: true})
		}
	}
	return operands
}

// gates brings an open admin gate along, even where only the ClusterVersion tells of it.
func (b *builder) gates(from configv1.Release) {
	version, _ := release.Parse(from.Version) // the route has parsed it
	gates, _ := b.capture.Find(snapshot.Ref{
		Kind: "ConfigMap", Namespace: platform.GatesNamespace, Name: platform.GatesName,
	}).(*corev1.ConfigMap)
	acks, _ := b.capture.Find(snapshot.Ref{
		Kind: "ConfigMap", Namespace: platform.AcksNamespace, Name: platform.AcksName,
	}).(*corev1.ConfigMap)
	cv := b.capture.Version()
	switch {
	case gates != nil && acks != nil:
		for _, captured := range []*corev1.ConfigMap{gates, acks} {
			b.add(&corev1.ConfigMap{ObjectMeta: b.named(captured), Data: captured.Data})
		}
		b.carried["admin gates"] = len(gates.Data)
	case platform.AckRequired(cv) && cv.Status.Desired.Version == from.Version:
		b.add(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: platform.GatesNamespace, Name: platform.GatesName},
			Data: map[string]string{fmt.Sprintf("ack-%s-captured", version.Minor()): platform.VersionCondition(cv, "Upgradeable").Message}})
		b.madeUp["admin gates"]++
	}
}

// webhooks brings only those that the capture shows to be dead. Their Services are left out, so there is nothing to call.
func (b *builder) webhooks() {
	dead := map[snapshot.Ref]bool{}
	for _, cause := range diagnose.Preflight(b.capture, diagnose.Intent{Offers: diagnose.OffersIgnored}).Causes {
		dead[cause.Object] = true
	}
	for _, captured := range snapshot.All[*admissionv1.ValidatingWebhookConfiguration](b.capture) {
		copied := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: b.named(captured)}
		for _, hook := range captured.Webhooks {
			hook.ClientConfig.CABundle = nil
			if b.carries(dead[snapshot.RefTo(captured)], hook.ClientConfig) {
				copied.Webhooks = append(copied.Webhooks, hook)
			}
		}
		if len(copied.Webhooks) > 0 {
			b.Overlay = append(b.Overlay, b.untyped(copied))
		}
	}
	for _, captured := range snapshot.All[*admissionv1.MutatingWebhookConfiguration](b.capture) {
		copied := &admissionv1.MutatingWebhookConfiguration{ObjectMeta: b.named(captured)}
		for _, hook := range captured.Webhooks {
			hook.ClientConfig.CABundle = nil
			if b.carries(dead[snapshot.RefTo(captured)], hook.ClientConfig) {
				copied.Webhooks = append(copied.Webhooks, hook)
			}
		}
		if len(copied.Webhooks) > 0 {
			b.Overlay = append(b.Overlay, b.untyped(copied))
		}
	}
}

func (b *builder) carries(dead bool, config admissionv1.WebhookClientConfig) bool {
	if dead && config.Service != nil && config.URL == nil {
		b.carried["webhooks whose backend was down"]++
		return true
	}
	b.leftOut["webhooks that were not known to be down"]++
	return false
}
