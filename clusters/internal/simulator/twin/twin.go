// Package twin turns a capture into the blueprint of a local cluster. It copies only what decides
// admission, scheduling and eviction, so nothing of the capture can be called or run.
package twin

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/hopcheck/hopcheck/clusters/internal/fromcapture"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// File is the blueprint's name in a cluster's folder.
const File = "twin.json"

// Blueprint is all that the simulator needs to build a twin. Where it has no nodes, pools or components, the usual ones serve.
type Blueprint struct {
	History    []configv1.UpdateHistory
	Overrides  []configv1.ComponentOverride
	Components []clusterspec.Component
	Nodes      []*corev1.Node
	Pools      []*mcfgv1.MachineConfigPool
	Namespaces map[string]map[string]string
	// Objects are created in order.
	Objects []*unstructured.Unstructured
	// Residents are the pods that a platform operator puts back whenever their node is in service.
	Residents []*corev1.Pod
	Seats     []Seat
	// Overlay is laid over the twin once its pods are seated.
	Overlay []*unstructured.Unstructured
}

// Seat is where one of a workload's pods ran.
type Seat struct {
	Workload  snapshot.Ref
	Pod, Node string
}

type builder struct {
	Blueprint
	capture *snapshot.Snapshot
	// The account counts things by their description.
	carried, madeUp, leftOut map[string]int
	// made holds what Objects has, and templates the pods that those objects will bring.
	made      map[snapshot.Ref]bool
	templates []*corev1.PodTemplateSpec
	err       error
}

// Build gives the blueprint of a cluster at the release from, and an account of it.
func Build(capture *snapshot.Snapshot, from configv1.Release) (Blueprint, []string, error) {
	b := &builder{
		capture: capture,
		carried: map[string]int{},
		madeUp:  map[string]int{},
		leftOut: map[string]int{},
		made:    map[snapshot.Ref]bool{},
	}
	b.History = fromcapture.History(capture, from)
	b.Overrides = capture.Version().Spec.Overrides
	b.Namespaces = map[string]map[string]string{}
	b.History[0].Image = cmp.Or(b.History[0].Image, clusterspec.ReleaseImage(from.Version))
	b.carried["history entries"] = len(b.History)
	b.nodes()
	b.limitRanges()
	b.workloads()
	b.loosePods()
	b.budgets()
	b.quotas()
	b.webhooks()
	b.gates(from)
	err := b.components()
	return b.Blueprint, append(b.account(), b.uncovered()...), cmp.Or(b.err, err)
}

// named keeps an object's name and labels, and no more.
func (b *builder) named(object metav1.Object) metav1.ObjectMeta {
	if name := object.GetNamespace(); name != "" {
		b.Namespaces[name] = cmp.Or(snapshot.Get[*corev1.Namespace](b.capture, "", name), &corev1.Namespace{}).DeepCopy().Labels
		// The pods lose their security settings.
		maps.DeleteFunc(b.Namespaces[name], func(key, _ string) bool { return strings.HasPrefix(key, "pod-security.") })
	}
	return metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName(), Labels: maps.Clone(object.GetLabels())}
}

func (b *builder) untyped(object runtime.Object) *unstructured.Unstructured {
	kinds, _, kindErr := scheme.Scheme.ObjectKinds(object)
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	converted := &unstructured.Unstructured{Object: fields}
	b.err = cmp.Or(b.err, kindErr, err)
	if b.err == nil {
		delete(fields, "status")
		converted.SetGroupVersionKind(kinds[0])
	}
	return converted
}

// add reports whether the object is new.
func (b *builder) add(object runtime.Object) bool {
	converted := b.untyped(object)
	if b.made[snapshot.RefTo(converted)] {
		return false
	}
	b.made[snapshot.RefTo(converted)], b.Objects = true, append(b.Objects, converted)
	return true
}

func tally(counts map[string]int, more ...string) string {
	var parts []string
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		if counts[what] > 0 {
			parts = append(parts, fmt.Sprintf("%s (%d)", what, counts[what]))
		}
	}
	return cmp.Or(strings.Join(append(parts, more...), ", "), "nothing")
}

func (b *builder) account() []string {
	var lacked []string
	for _, kind := range []string{
		"Node", "MachineConfigPool", "ClusterOperator", "Infrastructure", "Proxy", "Deployment", "Pod", "PodDisruptionBudget",
		"ValidatingWebhookConfiguration", "ResourceQuota", "LimitRange",
	} {
		if !b.capture.Coverage(kind).Seen() && b.capture.Coverage(kind) != snapshot.NotServed {
			lacked = append(lacked, snapshot.Resource(kind))
		}
	}
	if b.capture.Coverage("Pod") == snapshot.Partial {
		lacked = append(lacked, "the workloads of any namespace that it did not gather")
	}
	for _, damage := range b.capture.Damage() {
		lacked = append(lacked, "a readable "+damage.File)
	}
	return []string{
		"copied from the capture: " + tally(b.carried, "the topology, platform and proxy settings"),
		"simulated, because the capture lacks them: " + tally(b.madeUp),
		"left out: " + tally(b.leftOut, "Secrets, ConfigMaps, Jobs, OLM's own objects, the nodes' disks, and all that containers do"),
		"the capture lacked: " + tally(nil, lacked...),
	}
}
