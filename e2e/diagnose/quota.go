package diagnose

import (
	"regexp"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

var quotaAmounts = regexp.MustCompile(`requested: (\S+), used: \S+, limited: (\S+)`)

// quotaUsed counts the pods itself for a quota that was saved without its status.
func (w *walk) quotaUsed(quota *corev1.ResourceQuota) corev1.ResourceList {
	if len(quota.Status.Used) > 0 {
		return quota.Status.Used
	}
	used := corev1.ResourceList{}
	for _, pod := range snapshot.In[*corev1.Pod](w.cluster, quota.Namespace) {
		if platform.PodFinished(pod) || !platform.InQuota(quota, pod) {
			continue
		}
		for name, amount := range platform.QuotaUsage(pod) {
			total := used[name]
			total.Add(amount)
			used[name] = total
		}
	}
	return used
}

const limitRangeRemedy = "add a LimitRange that gives containers default requests and limits, or remove the quota from this namespace"

func (w *walk) refusingQuota(workload snapshot.Object, quota snapshot.Ref, c complaint) Cause {
	if strings.Contains(c.text, "must specify") {
		return found(ruleQuota, w.gradeRefusal(c), quota, "%s", c.text).fix(limitRangeRemedy)
	}
	c.final = c.final && w.stillExceeded(quota, c.text) && !w.aboutToFree(workload)
	remedy := "raise or remove the quota; a rollout needs room for its surge"
	if deployment, ok := workload.(*appsv1.Deployment); ok && deployment.Status.Replicas > deployment.Status.UpdatedReplicas {
		remedy += "; or " + noSurgeRemedy
	}
	return found(ruleQuota, w.gradeRefusal(c), quota, "%s", c.text).fix("%s", remedy)
}

// stillExceeded works the refusal out again. A controller backs off for many minutes, so its message outlives a full quota.
func (w *walk) stillExceeded(ref snapshot.Ref, message string) bool {
	amounts := quotaAmounts.FindStringSubmatch(message)
	if amounts == nil {
		return false
	}
	quota, seen := w.cluster.Find(ref).(*corev1.ResourceQuota)
	if !seen {
		quota = &corev1.ResourceQuota{}
		quota.Namespace = ref.Namespace
		quota.Spec.Hard = platform.ParseAmounts(amounts[2])
	}
	used := w.quotaUsed(quota)
	for name, total := range platform.ParseAmounts(amounts[1]) {
		total.Add(used[name])
		if hard, limited := quota.Spec.Hard[name]; limited && total.Cmp(hard) > 0 {
			return true
		}
	}
	return false
}

// aboutToFree reports a pod beside a refused workload that will end by itself, or that a rollout will remove.
func (w *walk) aboutToFree(refused snapshot.Object) bool {
	for _, pod := range snapshot.In[*corev1.Pod](w.cluster, refused.GetNamespace()) {
		if !platform.PodFinished(pod) && (pod.DeletionTimestamp != nil || !platform.RunsUntilDeleted(pod)) {
			return true
		}
	}
	for _, workload := range w.workloadsIn(refused.GetNamespace()) {
		rollout, _ := platform.RolloutOf(workload)
		failure, _ := w.creationFailure(workload)
		if !rollout.Observed || (rollout.Existing > rollout.Updated && !failure.True()) {
			return true
		}
		// A rollout that is refused too still frees room once a pod that it did get is ready.
		if rollout.Existing > rollout.Updated && rollout.Updated > 0 && rollout.Available < rollout.Existing {
			return true
		}
	}
	return false
}
