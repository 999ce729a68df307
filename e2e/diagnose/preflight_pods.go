package diagnose

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const mustLeave = "must leave its node, and cannot be evicted"

// leaving gives those of the pods that the hop will evict.
func (f *forecast) leaving(pods []*corev1.Pod) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool {
		return !platform.Evictable(pod) || pod.Spec.NodeName == "" || platform.PodFinished(pod) || pod.DeletionTimestamp != nil || !f.drains(pod.Spec.NodeName)
	})
}

func (f *forecast) budgetChecks() {
	for _, budget := range snapshot.All[*policyv1.PodDisruptionBudget](f.cluster) {
		pods := f.livePods(budget.Namespace, budget.Spec.Selector)
		if !f.complete("Pod") && (len(pods) == 0 || budget.Status.ExpectedPods == 0) {
			f.budgetAlone(budget)
			continue
		}
		seen, leaving := map[snapshot.Ref]bool{}, f.leaving(pods)
		for _, pod := range leaving {
			if workload := f.cluster.WorkloadOf(pod); !seen[workload] {
				seen[workload] = true
				for _, cause := range f.through(snapshot.RefTo(pod), mustLeave, f.budgets(pod, time.Time{})) {
					f.add(cause.Certainty == Proven && (cause.Rule == ruleBudget || cause.Rule == ruleBudgetOverlap), cause)
				}
			}
		}
		f.huddled(budget, leaving)
	}
}

// budgetAlone judges a budget whose pods were not captured. A must-gather has every budget, and only the platform's pods.
func (f *forecast) budgetAlone(budget *policyv1.PodDisruptionBudget) {
	expected, desired := int(budget.Status.ExpectedPods), int(budget.Status.DesiredHealthy)
	if expected == 0 {
		for _, rollout := range f.selectionsIn(budget.Namespace).rollouts.matching(budget.Spec.Selector) {
			expected += int(rollout.Wanted)
		}
		// Both round up, and a malformed one counts as 0.
		desired, _ = intstr.GetScaledValueFromIntOrPercent(cmp.Or(budget.Spec.MinAvailable, budget.Spec.MaxUnavailable), expected, true)
		if budget.Spec.MaxUnavailable != nil {
			desired = expected - desired
		}
	}
	if expected > 0 && desired >= expected && f.drains("") {
		k, outcome := f.keeperOf(budget, nil), "so none can ever be evicted"
		if k.exists() {
			outcome = "so each drain waits until its operator allows an eviction; " + k.sign
		}
		cause := found(ruleBudget, Proven, snapshot.RefTo(budget), "the PDB needs %d of %d pods available, %s", desired, expected, outcome)
		f.add(!k.exists(), cause.fix("%s", budgetRemedy(budget, k)).wanting(inspectCommand(budget.Namespace)))
	}
}

// huddled finds a node with more of a budget's pods than may be missing, none of which can start elsewhere.
func (f *forecast) huddled(budget *policyv1.PodDisruptionBudget, pods []*corev1.Pod) {
	slack, onNode := int(budget.Status.ExpectedPods-budget.Status.DesiredHealthy), map[string]int{}
	for _, pod := range pods {
		if onNode[pod.Spec.NodeName]++; slack < 1 || onNode[pod.Spec.NodeName] != slack+1 {
			continue
		}
		if why, lasting := f.confined(pod); why != "" {
			f.add(lasting && !f.keeperOf(budget, pod).exists(), found(ruleStranded, Proven, f.cluster.WorkloadOf(pod),
				"PDB %s lets %d of its pods go, but node %s has more, and they fit no other node: %s", budget.Name, slack, pod.Spec.NodeName, why).
				fix("spread the pods over more nodes"))
		}
	}
}

// confined says what keeps a pod off every node but its own, or gives "".
func (f *forecast) confined(pod *corev1.Pod) (why string, lasting bool) {
	var reasons []string
	lasting = !f.nodeMayJoin(pod)
	for _, node := range snapshot.All[*corev1.Node](f.cluster) {
		if node.Name == pod.Spec.NodeName {
			continue
		}
		constraint := f.lastingConstraint(pod, node)
		if constraint == "" {
			if constraint, _, _ = f.presentConstraint(pod, node); constraint == "" {
				return "", false
			}
			lasting = false
		}
		if !slices.Contains(reasons, constraint) {
			reasons = append(reasons, constraint)
		}
	}
	return some(reasons, 3), lasting
}

func (f *forecast) podChecks() {
	seen := map[snapshot.Ref]bool{}
	for _, pod := range snapshot.All[*corev1.Pod](f.cluster) {
		if pod.DeletionTimestamp != nil && platform.Evictable(pod) && f.drains(pod.Spec.NodeName) {
			for _, cause := range firm(f.terminating(pod)) {
				f.add(cause.Certainty == Proven, cause)
			}
		}
		if workload := f.cluster.WorkloadOf(pod); !seen[workload] {
			seen[workload] = true
			if pods := f.leaving(f.cluster.PodsOf(workload)); len(pods) > 0 {
				f.workloadChecks(workload, pods)
			}
		}
	}
}

func (f *forecast) workloadChecks(workload snapshot.Ref, pods []*corev1.Pod) {
	pod := pods[0]
	if finalizers := foreignFinalizers(pod); len(finalizers) > 0 {
		f.add(false, found(ruleTerminating, Suspect, snapshot.RefTo(pod), "its eviction will wait for finalizer %s", some(finalizers, 3)).
			fix("check that the finalizer's controller is running"))
	}
	node := snapshot.Get[*corev1.Node](f.cluster, "", pod.Spec.NodeName)
	if node == nil || workload.Kind == "Pod" || !endless(pod) {
		return
	}
	// Replicas on other nodes carry a workload while one waits for its own.
	home := f.lastingConstraint(pod, node)
	alone := !slices.ContainsFunc(f.cluster.PodsOf(workload), func(other *corev1.Pod) bool { return other.Spec.NodeName != node.Name && !platform.PodFinished(other) })
	if home == "" && !alone {
		return
	}
	switch why, lasting := f.confined(pod); {
	case why == "":
	case home != "":
		f.add(lasting && platform.OwnsNamespace(pod.Namespace), found(ruleStranded, Proven, workload,
			"once evicted, pod %s fits no node, not even its own: %s", pod.Name, home).fix("restore the node's labels and taints, or change the workload's placement"))
	default:
		f.add(false, found(ruleStranded, Suspect, workload, "it will be down while node %s updates, since pod %s fits no other: %s", node.Name, pod.Name, why).
			fix("make room for it on a second node, or plan for the outage"))
	}
}

func foreignFinalizers(pod *corev1.Pod) []string {
	// The Job controller's own goes by itself.
	return slices.DeleteFunc(slices.Clone(pod.Finalizers), func(name string) bool { return strings.HasPrefix(name, "batch.kubernetes.io/") })
}

func (f *forecast) vmChecks() {
	for _, vm := range snapshot.All[*platform.VirtualMachineInstance](f.cluster) {
		if vm.Status.NodeName != "" && f.drains(vm.Status.NodeName) {
			f.add(true, unmovable(vm)...)
		}
	}
}
