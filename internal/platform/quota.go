package platform

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	podresource "k8s.io/component-helpers/resource"
)

const limitsPrefix = "limits."

// Admitted gives a pod as quota admission sees it, after the API server's defaults and then those of the LimitRanges.
func Admitted(spec corev1.PodSpec, ranges []*corev1.LimitRange) *corev1.Pod {
	pod := &corev1.Pod{Spec: *spec.DeepCopy()}
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			own := &containers[i].Resources
			own.Requests = firstOfEach(own.Requests, own.Limits)
			for _, limits := range ranges {
				supplyDefaults(own, limits)
			}
		}
	}
	return pod
}

// supplyDefaults also does the API server's defaulting of the LimitRange itself, for one that was written by hand.
func supplyDefaults(own *corev1.ResourceRequirements, limits *corev1.LimitRange) {
	for _, item := range limits.Spec.Limits {
		if item.Type == corev1.LimitTypeContainer {
			own.Limits = firstOfEach(own.Limits, item.Default, item.Max)
			own.Requests = firstOfEach(own.Requests, item.DefaultRequest, item.Default, item.Max, item.Min)
		}
	}
}

// firstOfEach takes each resource from the first list that has it.
func firstOfEach(lists ...corev1.ResourceList) corev1.ResourceList {
	merged := corev1.ResourceList{}
	for _, list := range slices.Backward(lists) {
		maps.Copy(merged, list)
	}
	return merged
}

// QuotaUsage gives what a pod counts for, under each name that a quota may have for it.
func QuotaUsage(pod *corev1.Pod) corev1.ResourceList {
	one := *resource.NewQuantity(1, resource.DecimalSI)
	usage := corev1.ResourceList{corev1.ResourcePods: one, "count/pods": one}
	for name, amount := range podresource.PodRequests(pod, podresource.PodResourcesOptions{}) {
		usage[corev1.DefaultResourceRequestsPrefix+name] = amount
		if !strings.Contains(string(name), "/") {
			usage[name] = amount
		}
	}
	for name, amount := range podresource.PodLimits(pod, podresource.PodResourcesOptions{}) {
		usage[limitsPrefix+name] = amount
	}
	return usage
}

// Unspecified gives the requests and limits that a quota demands of every container, and that some container lacks.
// A quota demands only those of CPU and memory.
func Unspecified(quota *corev1.ResourceQuota, pod *corev1.Pod) (names []string) {
	if pod.Spec.Resources != nil {
		return nil // the pod's own resources stand for its containers'
	}
	for _, name := range slices.Sorted(maps.Keys(quota.Spec.Hard)) {
		bare, isLimit := strings.CutPrefix(strings.TrimPrefix(string(name), corev1.DefaultResourceRequestsPrefix), limitsPrefix)
		wanted := corev1.ResourceName(bare)
		lacks := func(container corev1.Container) bool {
			list := container.Resources.Requests
			if isLimit {
				list = container.Resources.Limits
			}
			_, given := list[wanted]
			return !given
		}
		demanded := wanted == corev1.ResourceCPU || wanted == corev1.ResourceMemory
		if demanded && slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), lacks) {
			names = append(names, string(name))
		}
	}
	return names
}

// InQuota reports whether a pod is within all of a quota's scopes.
func InQuota(quota *corev1.ResourceQuota, pod *corev1.Pod) bool {
	var scopes []corev1.ScopedResourceSelectorRequirement
	for _, name := range quota.Spec.Scopes {
		scopes = append(scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: name, Operator: corev1.ScopeSelectorOpExists})
	}
	if quota.Spec.ScopeSelector != nil {
		scopes = append(scopes, quota.Spec.ScopeSelector.MatchExpressions...)
	}
	return !slices.ContainsFunc(scopes, func(scope corev1.ScopedResourceSelectorRequirement) bool { return !inScope(scope, pod) })
}

func inScope(scope corev1.ScopedResourceSelectorRequirement, pod *corev1.Pod) bool {
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating:
		return pod.Spec.ActiveDeadlineSeconds != nil
	case corev1.ResourceQuotaScopeNotTerminating:
		return pod.Spec.ActiveDeadlineSeconds == nil
	case corev1.ResourceQuotaScopeBestEffort:
		return bestEffort(pod)
	case corev1.ResourceQuotaScopeNotBestEffort:
		return !bestEffort(pod)
	case corev1.ResourceQuotaScopePriorityClass:
		return inPriorityScope(scope, pod.Spec.PriorityClassName)
	case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
		return crossesNamespaces(pod.Spec.Affinity)
	}
	return false
}

func bestEffort(pod *corev1.Pod) bool {
	usage := QuotaUsage(pod)
	for _, name := range []corev1.ResourceName{
		corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceLimitsCPU, corev1.ResourceLimitsMemory,
	} {
		if amount := usage[name]; !amount.IsZero() {
			return false
		}
	}
	return true
}

func inPriorityScope(scope corev1.ScopedResourceSelectorRequirement, class string) bool {
	switch scope.Operator {
	case corev1.ScopeSelectorOpIn:
		return slices.Contains(scope.Values, class)
	case corev1.ScopeSelectorOpNotIn:
		return !slices.Contains(scope.Values, class)
	case corev1.ScopeSelectorOpDoesNotExist:
		return class == ""
	}
	return class != ""
}

func crossesNamespaces(affinity *corev1.Affinity) bool {
	if affinity == nil {
		return false
	}
	var terms []corev1.PodAffinityTerm
	var preferred []corev1.WeightedPodAffinityTerm
	if near := affinity.PodAffinity; near != nil {
		terms = append(terms, near.RequiredDuringSchedulingIgnoredDuringExecution...)
		preferred = append(preferred, near.PreferredDuringSchedulingIgnoredDuringExecution...)
	}
	if apart := affinity.PodAntiAffinity; apart != nil {
		terms = append(terms, apart.RequiredDuringSchedulingIgnoredDuringExecution...)
		preferred = append(preferred, apart.PreferredDuringSchedulingIgnoredDuringExecution...)
	}
	for _, weighted := range preferred {
		terms = append(terms, weighted.PodAffinityTerm)
	}
	return slices.ContainsFunc(terms, func(term corev1.PodAffinityTerm) bool {
		return len(term.Namespaces) > 0 || term.NamespaceSelector != nil
	})
}

// ParseAmounts reads a list in a ResourceQuota's refusal, like "pods=1,requests.cpu=500m".
func ParseAmounts(list string) corev1.ResourceList {
	amounts := corev1.ResourceList{}
	for item := range strings.SplitSeq(list, ",") {
		name, text, _ := strings.Cut(item, "=")
		if amount, err := resource.ParseQuantity(text); err == nil {
			amounts[corev1.ResourceName(name)] = amount
		}
	}
	return amounts
}
