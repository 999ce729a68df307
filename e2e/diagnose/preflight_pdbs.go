package diagnose

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

const mustLeave = "must leave its node, and cannot be evicted"

func (f *forecast) budgetChecks() {
	for _, budget := range snapshot.All[*policyv1.PodDisruptionBudget](f.cluster) {
		pods := f.livePods(budget.Namespace, budget.Spec.Selector)
		if !f.sawAll("Pod") && (len(pods) == 0 || budget.Status.ExpectedPods == 0) {
			f.pdbWithoutPods(budget)
			continue
		}
		seen, leaving := map[snapshot.Ref]bool{}, f.toBeEvicted(pods)
		for _, pod := range leaving {
			if workload := f.cluster.WorkloadOf(pod); !seen[workload] {
				seen[workload] = true
				for _, cause := range f.through(snapshot.RefTo(pod), mustLeave, f.budgets(pod, time.Time{})) {
					f.add(cause.Certainty == Proven && (cause.Rule == ruleBudget || cause.Rule == ruleBudgetOverlap), cause)
				}
			}
		}
		f.colocationCheck(budget, leaving)
	}
}

// pdbWithoutPods judges a budget whose pods were not captured. A must-gather has every budget, and only the platform's pods.
func (f *forecast) pdbWithoutPods(budget *policyv1.PodDisruptionBudget) {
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
		k, outcome := f.operatorOfPDB(budget, nil), "so none can ever be evicted"
		if k.exists() {
			outcome = "so each drain waits until its operator allows an eviction; " + k.hint
		}
		cause := found(ruleBudget, Proven, snapshot.RefTo(budget), "the PDB needs %d of %d pods available, %s", desired, expected, outcome)
		f.add(!k.exists(), cause.fix("%s", budgetRemedy(budget, k)).withCollect(inspectCommand(budget.Namespace)))
	}
}

// colocationCheck finds a node with more of a budget's pods than may be missing, none of which can start elsewhere.
func (f *forecast) colocationCheck(budget *policyv1.PodDisruptionBudget, pods []*corev1.Pod) {
	slack, onNode := int(budget.Status.ExpectedPods-budget.Status.DesiredHealthy), map[string]int{}
	for _, pod := range pods {
		if onNode[pod.Spec.NodeName]++; slack < 1 || onNode[pod.Spec.NodeName] != slack+1 {
			continue
		}
		if why, lasting := f.whyConfined(pod); why != "" {
			f.add(lasting && !f.operatorOfPDB(budget, pod).exists(), found(ruleStranded, Proven, f.cluster.WorkloadOf(pod),
				"PDB %s lets %d of its pods go, but node %s has more, and they fit no other node: %s", budget.Name, slack, pod.Spec.NodeName, why).
				fix("spread the pods over more nodes"))
		}
	}
}
