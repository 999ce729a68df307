package twin

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// limitRanges puts each before its namespace's pods or after them, as it was in the original. A pod that
// is older than a range has none of its defaults, and may be outside its bounds.
func (b *builder) limitRanges() {
	for _, captured := range snapshot.All[*corev1.LimitRange](b.capture) {
		copied := &corev1.LimitRange{ObjectMeta: b.named(captured), Spec: captured.Spec}
		older := func(pod *corev1.Pod) bool {
			return b.placed(pod) && pod.CreationTimestamp.Before(&captured.CreationTimestamp)
		}
		if captured.CreationTimestamp.IsZero() || slices.ContainsFunc(snapshot.In[*corev1.Pod](b.capture, captured.Namespace), older) {
			b.Overlay = append(b.Overlay, b.untyped(copied))
		} else {
			b.add(copied)
		}
		b.carried["limit ranges"]++
	}
}

// quotas come once the pods run, since a quota may be below what its namespace uses already.
func (b *builder) quotas() {
	for _, captured := range snapshot.All[*corev1.ResourceQuota](b.capture) {
		b.Overlay = append(b.Overlay, b.untyped(&corev1.ResourceQuota{ObjectMeta: b.named(captured), Spec: captured.Spec}))
		b.carried["quotas"]++
	}
}
