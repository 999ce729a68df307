package diagnose

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// label stands for any value of its key if anyValue is set.
type label struct {
	key, value string
	anyValue   bool
}

// labelIndex finds what a selector matches without trying everything, since a namespace can have thousands of PDBs.
type labelIndex[T any] struct {
	items  []T
	labels []labels.Set
	having map[label][]int
}

func (x *labelIndex[T]) add(item T, own labels.Set) {
	if x.having == nil {
		x.having = map[label][]int{}
	}
	for key, value := range own {
		for _, l := range []label{{key: key, value: value}, {key: key, anyValue: true}} {
			x.having[l] = append(x.having[l], len(x.items))
		}
	}
	x.items, x.labels = append(x.items, item), append(x.labels, own)
}

// matching keeps the order in which the items were added. A nil or invalid selector matches nothing.
func (x *labelIndex[T]) matching(selector *metav1.LabelSelector) (found []T) {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil || selector == nil {
		return nil
	}
	for _, i := range x.candidates(parsed) {
		if parsed.Matches(x.labels[i]) {
			found = append(found, x.items[i])
		}
	}
	return found
}

// candidates gives the items that meet the selector's narrowest requirement.
func (x *labelIndex[T]) candidates(selector labels.Selector) []int {
	var fewest [][]int
	least := len(x.items) + 1
	requirements, _ := selector.Requirements()
	for _, required := range requirements {
		var lists [][]int
		switch required.Operator() {
		case selection.Equals, selection.In:
			for value := range required.Values() {
				lists = append(lists, x.having[label{key: required.Key(), value: value}])
			}
		case selection.Exists:
			lists = append(lists, x.having[label{key: required.Key(), anyValue: true}])
		default:
			continue
		}
		count := 0
		for _, list := range lists {
			count += len(list)
		}
		if count < least {
			fewest, least = lists, count
		}
	}
	if fewest != nil {
		return slices.Sorted(slices.Values(slices.Concat(fewest...)))
	}
	all := make([]int, len(x.items))
	for i := range all {
		all[i] = i
	}
	return all
}

// selections holds what selectors match in one namespace.
type selections struct {
	pods     labelIndex[*corev1.Pod]
	rollouts labelIndex[platform.Rollout]
	// pdbs are those that cover each pod, by its name.
	pdbs map[string][]*policyv1.PodDisruptionBudget
}

func (w *walk) selectionsIn(namespace string) *selections {
	if known := w.selections[namespace]; known != nil {
		return known
	}
	s := &selections{pdbs: map[string][]*policyv1.PodDisruptionBudget{}}
	for _, pod := range snapshot.In[*corev1.Pod](w.cluster, namespace) {
		s.pods.add(pod, pod.Labels)
	}
	for _, workload := range w.workloadsIn(namespace) {
		rollout, _ := platform.RolloutOf(workload)
		s.rollouts.add(rollout, rollout.Template.Labels)
	}
	for _, pdb := range snapshot.In[*policyv1.PodDisruptionBudget](w.cluster, namespace) {
		for _, pod := range s.pods.matching(pdb.Spec.Selector) {
			s.pdbs[pod.Name] = append(s.pdbs[pod.Name], pdb)
		}
	}
	if w.selections == nil {
		w.selections = map[string]*selections{}
	}
	w.selections[namespace] = s
	return s
}

func (w *walk) livePods(namespace string, selector *metav1.LabelSelector) []*corev1.Pod {
	return slices.DeleteFunc(w.selectionsIn(namespace).pods.matching(selector), platform.PodFinished)
}
