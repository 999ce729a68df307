package diagnose

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// limitRangerAnnotation marks a pod to which a LimitRange has given resources.
const limitRangerAnnotation = "kubernetes.io/limit-ranger"

// blameMutator explains a pod that differs from its template in a way that its healthy peers do not.
func (w *walk) blameMutator(pod *corev1.Pod, own Cause) []Cause {
	template, whole := w.templateOf(pod)
	p := w.peersOf(pod)
	mutators := w.mutatorsOf(pod)
	if template == nil || len(mutators) == 0 || len(p.healthySameRevision)+len(p.healthyOtherRevision) == 0 {
		return nil
	}
	healthy := slices.Concat(p.healthySameRevision, p.healthyOtherRevision)
	mutations := w.unsharedMutations(pod, template, healthy)
	if len(mutations) == 0 && whole {
		// A capture does not keep a healthy pod's variables, but a webhook that came after it cannot have set them.
		mutations = containerChanges(template, &pod.Spec, variableChanges)
		mutators = slices.DeleteFunc(mutators, func(mutator snapshot.Ref) bool {
			born := w.cluster.Find(mutator).GetCreationTimestamp()
			return slices.ContainsFunc(healthy, func(peer *corev1.Pod) bool { return !peer.CreationTimestamp.Before(&born) })
		})
	}
	if len(mutations) == 0 || len(mutators) == 0 {
		return nil
	}
	why := "admission has changed the failing pod, and not its healthy peers: " + listFirst(mutations, suspectsShown)
	mutators = likelyMutators(mutators, pod, mutations)
	if len(mutators) > 1 {
		own.Summary += "; " + why
		return own.fix("find the mutating webhook that changes it, and exempt this namespace%s", lookFirstAt(mutators)).list()
	}
	return own.movedTo(ruleMutated, mutators[0], pod, why).
		fix("exempt namespace %s from the webhook, or correct what it adds; then recreate the pod", pod.Namespace).list()
}

// templateOf gives what a pod was made from, or nil. Only a ReplicaSet's is whole in a capture.
func (w *walk) templateOf(pod *corev1.Pod) (template *corev1.PodSpec, whole bool) {
	if set := w.replicaSetOf(pod); set != nil {
		return &set.Spec.Template.Spec, true
	}
	rollout, known := platform.RolloutOf(w.cluster.Find(w.cluster.WorkloadOf(pod)))
	newest := !slices.ContainsFunc(w.peersOf(pod).healthyOtherRevision, func(other *corev1.Pod) bool {
		return pod.CreationTimestamp.Before(&other.CreationTimestamp)
	})
	if !known || !rollout.Observed || rollout.Updated == 0 || !newest || len(rollout.Template.Spec.Containers) == 0 {
		return nil, false
	}
	return &rollout.Template.Spec, false
}

func (w *walk) unsharedMutations(pod *corev1.Pod, template *corev1.PodSpec, healthy []*corev1.Pod) []string {
	mutations := containerChanges(template, &pod.Spec, basicChanges)
	if pod.Annotations[limitRangerAnnotation] != "" {
		mutations = slices.DeleteFunc(mutations, func(change string) bool { return strings.Contains(change, " limit ") })
	}
	for _, peer := range healthy {
		if len(mutations) == 0 {
			break
		}
		shared := containerChanges(template, &peer.Spec, basicChanges)
		mutations = slices.DeleteFunc(mutations, func(change string) bool { return slices.Contains(shared, change) })
	}
	return mutations
}

// mutatorsOf gives the configurations with a webhook that may have been called for a pod.
func (w *walk) mutatorsOf(pod *corev1.Pod) (mutators []snapshot.Ref) {
	for _, h := range w.hooks() {
		h.conditional = false
		if h.configuration.Kind == "MutatingWebhookConfiguration" && h.intercepts("pods") && w.reaches(h, pod.Namespace, pod.Labels) {
			mutators = append(mutators, h.configuration)
		}
	}
	return slices.Compact(mutators)
}

// likelyMutators keeps the mutators whose product has left its name in the pod, if any has.
func likelyMutators(mutators []snapshot.Ref, pod *corev1.Pod, mutations []string) []snapshot.Ref {
	marks := strings.ToLower(strings.Join(slices.Concat(mutations, slices.Collect(maps.Keys(pod.Annotations))), " "))
	named := slices.DeleteFunc(slices.Clone(mutators), func(mutator snapshot.Ref) bool {
		product, _, _ := strings.Cut(strings.ReplaceAll(mutator.Name, ".", "-"), "-")
		return product == "pod" || !strings.Contains(marks, product)
	})
	if len(named) == 0 {
		return mutators
	}
	return named
}
