package diagnose

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/resource"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/component-helpers/storage/volume"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// Taints that a controller sets for a node's condition or start-up, and takes off again.
var transientTaint = regexp.MustCompile(
	`^node\.(cloudprovider\.)?kubernetes\.io/|ClusterAutoscaler$|not-ready$|uninitialized$|^karpenter\.sh/`)

// lastingConstraint gives what keeps a pod off a node until someone changes one of them, or "".
func (w *walk) lastingConstraint(pod *corev1.Pod, node *corev1.Node) string {
	if !labels.SelectorFromSet(pod.Spec.NodeSelector).Matches(labels.Set(node.Labels)) {
		return "nodeSelector " + labels.Set(pod.Spec.NodeSelector).String()
	}
	if matches, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node); !matches {
		return "the required node affinity (" + describeTerms(requiredTerms(pod)) + ")"
	}
	if taint, found := untolerated(pod, node, false); found {
		return "the taint " + taint.ToString()
	}
	requests := resource.PodRequests(pod, resource.PodResourcesOptions{})
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		wanted := requests[name]
		if has, known := node.Status.Allocatable[name]; known && wanted.Cmp(has) > 0 {
			return fmt.Sprintf("a request for %s %s, more than a whole node,", wanted.String(), name)
		}
	}
	for _, name := range claimNames(pod) {
		if claim := snapshot.Get[*corev1.PersistentVolumeClaim](w.cluster, pod.Namespace, name); claim != nil {
			bound := snapshot.Get[*corev1.PersistentVolume](w.cluster, "", claim.Spec.VolumeName)
			if bound != nil && volume.CheckNodeAffinity(bound, node.Labels) != nil {
				return "the node affinity of volume " + bound.Name
			}
		}
	}
	return ""
}

// presentConstraint gives what keeps a pod off a node as things stand, whether that will last,
// and whether it is the node that must come back.
func (w *walk) presentConstraint(pod *corev1.Pod, node *corev1.Node) (constraint string, lasting, waitsForNode bool) {
	rival, conflict := w.conflictingPod(pod, node)
	_, tainted := untolerated(pod, node, true)
	switch {
	case (tainted || node.Spec.Unschedulable || nodeDown(node)) && (rival == nil || rival.DeletionTimestamp != nil):
		return "being down or cordoned", false, true
	case rival != nil:
		return conflict, w.deadlocked(pod, rival) && !platform.Unavailable(node), false
	}
	requests := resource.PodRequests(pod, resource.PodResourcesOptions{})
	used := corev1.ResourceList{}
	for _, other := range w.cluster.PodsOn(node.Name) {
		for name, amount := range resource.PodRequests(other, resource.PodResourcesOptions{}) {
			if total := used[name]; !platform.PodFinished(other) {
				total.Add(amount)
				used[name] = total
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(requests)) {
		total := used[name]
		total.Add(requests[name])
		if total.Cmp(node.Status.Allocatable[name]) > 0 {
			return "a lack of free " + string(name), false, false
		}
	}
	return "", false, false
}

func untolerated(pod *corev1.Pod, node *corev1.Node, passing bool) (corev1.Taint, bool) {
	return scheduling.FindMatchingUntoleratedTaint(logr.Discard(), node.Spec.Taints, pod.Spec.Tolerations, func(taint *corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && transientTaint.MatchString(taint.Key) == passing
	}, true)
}

// conflictingPod gives a pod that keeps this one off a node, by anti-affinity or by a host port.
func (w *walk) conflictingPod(pod *corev1.Pod, node *corev1.Node) (*corev1.Pod, string) {
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.PodAntiAffinity != nil {
		for _, term := range affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			domain, labelled := node.Labels[term.TopologyKey]
			for _, other := range w.livePods(pod.Namespace, term.LabelSelector) {
				host := snapshot.Get[*corev1.Node](w.cluster, "", other.Spec.NodeName)
				ownNamespace := len(term.Namespaces) == 0 || slices.Contains(term.Namespaces, pod.Namespace)
				if other != pod && labelled && ownNamespace && host != nil && host.Labels[term.TopologyKey] == domain {
					return other, "pod anti-affinity on " + term.TopologyKey
				}
			}
		}
	}
	ports := hostPorts(pod)
	for _, other := range w.cluster.PodsOn(node.Name) {
		for _, port := range hostPorts(other) {
			if slices.Contains(ports, port) && !platform.PodFinished(other) {
				return other, "host port " + port
			}
		}
	}
	return nil, ""
}

func hostPorts(pod *corev1.Pod) []string {
	var ports []string
	for _, container := range pod.Spec.Containers {
		for _, port := range container.Ports {
			if port.HostPort != 0 {
				ports = append(ports, fmt.Sprintf("%d/%s", port.HostPort, port.Protocol))
			}
		}
	}
	return ports
}

// deadlocked reports a rival of the same Deployment that nothing will remove: it is of the same
// template, or the rollout keeps its old pods until the new one is available.
func (w *walk) deadlocked(pod, rival *corev1.Pod) bool {
	owner := w.cluster.WorkloadOf(pod)
	deployment, _ := w.cluster.Find(owner).(*appsv1.Deployment)
	if deployment == nil || w.cluster.WorkloadOf(rival) != owner {
		return false
	}
	settled := w.cluster.Time().Add(-time.Duration(deployment.Spec.MinReadySeconds) * time.Second)
	for _, other := range w.cluster.PodsOf(owner) {
		resting := platform.PodServing(other) && !platform.PodCondition(other, "Ready").Since.After(settled)
		if !resting && !platform.PodFinished(other) && !platform.Unschedulable(other) {
			return false
		}
	}
	const hash = appsv1.DefaultDeploymentUniqueLabelKey
	return rival.Labels[hash] == pod.Labels[hash] || keepsOldPods(deployment)
}

func requiredTerms(pod *corev1.Pod) []corev1.NodeSelectorTerm {
	affinity := pod.Spec.Affinity
	if affinity != nil && affinity.NodeAffinity != nil && affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		return affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	}
	return nil
}

func describeTerms(terms []corev1.NodeSelectorTerm) string {
	var alternatives []string
	for _, term := range terms {
		var requirements []string
		for _, r := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			requirements = append(requirements, strings.TrimSpace(fmt.Sprintf("%s %s %s", r.Key, r.Operator, strings.Join(r.Values, ","))))
		}
		alternatives = append(alternatives, strings.Join(requirements, " and "))
	}
	return strings.Join(alternatives, ", or ")
}
