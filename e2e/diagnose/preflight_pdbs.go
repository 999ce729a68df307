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

func (f *forecast) pdbChecks() {
	for _, pdb := range snapshot.All[*policyv1.PodDisruptionBudget](f.cluster) {
		pods := f.livePods(pdb.Namespace, pdb.Spec.Selector)
		if !f.sawAll("Pod") && (len(pods) == 0 || pdb.Status.ExpectedPods == 0) {
			f.pdbWithoutPods(pdb)
			continue
		}
		seen, leaving := map[snapshot.Ref]bool{}, f.toBeEvicted(pods)
		for _, pod := range leaving {
			if workload := f.cluster.WorkloadOf(pod); !seen[workload] {
				seen[workload] = true
				for _, cause := range f.through(snapshot.RefTo(pod), mustLeave, f.pdbs(pod, time.Time{})) {
					f.add(cause.Certainty == Proven && (cause.Rule == rulePDB || cause.Rule == rulePDBOverlap), cause)
				}
			}
		}
		f.colocationCheck(pdb, leaving)
	}
}

// pdbWithoutPods judges a PDB whose pods were not captured. A must-gather has every PDB, and only the platform's pods.
func (f *forecast) pdbWithoutPods(pdb *policyv1.PodDisruptionBudget) {
	expected, desired := int(pdb.Status.ExpectedPods), int(pdb.Status.DesiredHealthy)
	if expected == 0 {
		for _, rollout := range f.selectionsIn(pdb.Namespace).rollouts.matching(pdb.Spec.Selector) {
			expected += int(rollout.Wanted)
		}
		// Both round up, and a malformed one counts as 0.
		desired, _ = intstr.GetScaledValueFromIntOrPercent(cmp.Or(pdb.Spec.MinAvailable, pdb.Spec.MaxUnavailable), expected, true)
		if pdb.Spec.MaxUnavailable != nil {
			desired = expected - desired
		}
	}
	if expected > 0 && desired >= expected && f.drains("") {
		k, outcome := f.operatorOfPDB(pdb, nil), "so none can ever be evicted"
		if k.exists() {
			outcome = "so each drain waits until its operator allows an eviction; " + k.hint
		}
		cause := found(rulePDB, Proven, snapshot.RefTo(pdb), "the PDB needs %d of %d pods available, %s", desired, expected, outcome)
		f.add(!k.exists(), cause.fix("%s", pdbRemedy(pdb, k)).withCollect(inspectCommand(pdb.Namespace)))
	}
}

// colocationCheck finds a node with more of a PDB's pods than may be missing, none of which can start elsewhere.
func (f *forecast) colocationCheck(pdb *policyv1.PodDisruptionBudget, pods []*corev1.Pod) {
	slack, onNode := int(pdb.Status.ExpectedPods-pdb.Status.DesiredHealthy), map[string]int{}
	for _, pod := range pods {
		onNode[pod.Spec.NodeName]++
		if slack < 1 || onNode[pod.Spec.NodeName] != slack+1 {
			continue
		}
		if why, lasting := f.whyConfined(pod); why != "" {
			f.add(lasting && !f.operatorOfPDB(pdb, pod).exists(), found(ruleStranded, Proven, f.cluster.WorkloadOf(pod),
				"PDB %s lets %d of its pods go, but node %s has more, and they fit no other node: %s",
				pdb.Name, slack, pod.Spec.NodeName, why).
				fix("spread the pods over more nodes"))
		}
	}
}
