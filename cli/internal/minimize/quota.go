package minimize

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

var (
	// The API server's two refusals say all that matters of a quota, which a must-gather does not hold.
	quotaExceeded    = regexp.MustCompile(`requested: (\S+), used: (\S+), limited: (\S+)`)
	quotaUnspecified = regexp.MustCompile(`(?:must specify |; |,)((?:requests\.|limits\.)?(?:cpu|memory))\b`)
	// podResource matches the names in a quota that any cluster's pods can count against.
	podResource = regexp.MustCompile(`^((count/)?pods|(requests\.|limits\.)?(cpu|memory|ephemeral-storage))$`)
)

// refusal is what the API server said of a pod and a quota.
type refusal struct {
	requested, used, limited corev1.ResourceList
}

func parseRefusal(message string) refusal {
	if match := quotaExceeded.FindStringSubmatch(message); match != nil {
		return refusal{requested: podAmounts(match[1]), used: podAmounts(match[2]), limited: podAmounts(match[3])}
	}
	// Any limit demands that its resource be specified, so these only need to be out of the way.
	r := refusal{limited: corev1.ResourceList{}}
	for _, match := range quotaUnspecified.FindAllStringSubmatch(message, -1) {
		r.limited[corev1.ResourceName(match[1])] = resource.MustParse("1Ti")
		if strings.HasSuffix(match[1], "cpu") {
			r.limited[corev1.ResourceName(match[1])] = resource.MustParse("1000")
		}
	}
	return r
}

func (d *draft) quota() {
	r := parseRefusal(d.cause.Summary)
	w := d.chainWorkload()
	if len(r.limited) == 0 || w == nil {
		d.obstacle = "the quota limits a resource that a placeholder workload cannot request, or the capture does not hold the workload"
		return
	}
	quota := &corev1.ResourceQuota{TypeMeta: typeOf(corev1.SchemeGroupVersion, "ResourceQuota"), ObjectMeta: d.meta(d.cause.Object)}
	quota.Spec.Hard = r.limited
	d.root = snapshot.RefTo(quota)
	comment := "The cause: a quota that refuses the workload's new pods."
	if d.usesPlatform {
		if captured, known := d.Capture.Find(d.cause.Object).(*corev1.ResourceQuota); known {
			quota.Spec.Scopes = captured.Spec.Scopes
		}
		d.limitRanges(w.ref.Namespace)
	} else {
		s := d.placeholderFor(w)
		ranges := d.limitRanges(w.ref.Namespace)
		if r.requested != nil {
			s.pod.Containers[0].Resources = r.resources(w, ranges)
			quota.Spec.Hard = r.leavingSameRoom(platform.Admitted(s.pod, ranges), w.running)
			comment += " It leaves them the room that the original did."
		}
		d.offerRollout(s)
		d.create(s)
	}
	d.apply(restricting, comment, quota)
	d.wait(restricting, objectsOf(quota), "has(self.status.used)")
}

// limitRanges offers those that give containers defaults, and gives the ones that the draft has.
func (d *draft) limitRanges(namespace string) (made []*corev1.LimitRange) {
	for _, captured := range snapshot.In[*corev1.LimitRange](d.Capture, namespace) {
		ref := snapshot.RefTo(captured)
		defaults := platform.Admitted(d.idlePod(), []*corev1.LimitRange{captured}).Spec.Containers[0].Resources
		defaults.Requests = commonResources(defaults.Requests)
		if len(defaults.Requests) == 0 || !d.needs(d.renamed(ref).String()) {
			continue
		}
		limits := &corev1.LimitRange{TypeMeta: typeOf(corev1.SchemeGroupVersion, "LimitRange"), ObjectMeta: d.meta(ref)}
		limits.Spec.Limits = []corev1.LimitRangeItem{{
			Type: corev1.LimitTypeContainer, Default: commonResources(defaults.Limits), DefaultRequest: defaults.Requests,
		}}
		d.apply(preparing, "The defaults that the quota counts.", limits)
		made = append(made, limits)
	}
	return made
}

// commonResources leaves out extended resources, which only the original's nodes have.
func commonResources(amounts corev1.ResourceList) corev1.ResourceList {
	kept := maps.Clone(amounts)
	maps.DeleteFunc(kept, func(name corev1.ResourceName, _ resource.Quantity) bool {
		return !podResource.MatchString(string(name))
	})
	return kept
}

// resources gives what the refused pod asked for, but for what it got from a LimitRange that the draft has.
func (r refusal) resources(w *workload, ranges []*corev1.LimitRange) corev1.ResourceRequirements {
	own := platform.QuotaUsage(platform.Admitted(w.template.Spec, nil))
	supplied := platform.QuotaUsage(platform.Admitted(w.template.Spec, ranges))
	wanted := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	for name, amount := range r.requested {
		_, isOwn := own[name]
		_, isSupplied := supplied[name]
		bare, isLimit := strings.CutPrefix(strings.TrimPrefix(string(name), corev1.DefaultResourceRequestsPrefix), "limits.")
		switch {
		case strings.HasSuffix(bare, "pods") || (isSupplied && !isOwn):
		case isLimit:
			wanted.Limits[corev1.ResourceName(bare)] = amount
		default:
			wanted.Requests[corev1.ResourceName(bare)] = amount
		}
	}
	return wanted
}

// leavingSameRoom gives limits without the share of the namespace's other pods, which the draft does not have.
func (r refusal) leavingSameRoom(pod *corev1.Pod, running int32) corev1.ResourceList {
	usage := platform.QuotaUsage(pod)
	hard := corev1.ResourceList{}
	for _, name := range slices.Sorted(maps.Keys(r.limited)) {
		limit := r.limited[name].DeepCopy()
		limit.Sub(r.used[name])
		// A placeholder has one container, so defaults may make it smaller than the original.
		if limit.Cmp(usage[name]) >= 0 {
			limit.Set(0)
		}
		for range running {
			limit.Add(usage[name])
		}
		if limit.Sign() < 0 {
			limit.Set(0)
		}
		hard[name] = limit
	}
	return hard
}

func podAmounts(list string) corev1.ResourceList { return commonResources(platform.ParseAmounts(list)) }
