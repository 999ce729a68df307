package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// newPod is a pod that a hop will ask for.
type newPod struct {
	workload snapshot.Ref
	pod      *corev1.Pod
	// replaces is the pod that goes first, or nil for one that comes on top of those that run.
	replaces *corev1.Pod
	// role is what the pod is to its workload, and effect what comes of its refusal.
	role, effect string
}

// quotaChecks only warns, since the new release's pods may ask for other amounts than today's.
func (f *forecast) quotaChecks() {
	if !f.cluster.Coverage("ResourceQuota").Seen() {
		return
	}
	updated := platform.OwnsNamespace
	if f.cluster.Version() != nil {
		updated = converge.Target{}.Scope(f.cluster)
	}
	for _, quota := range snapshot.All[*corev1.ResourceQuota](f.cluster) {
		if !updated(quota.Namespace) {
			continue
		}
		used := f.quotaUsed(quota)
		for _, wanted := range f.newPods(quota.Namespace) {
			if cause, refuses := f.quotaRefusal(quota, used, wanted); refuses {
				f.add(false, f.through(wanted.workload, "needs new pods during the hop", cause.list())...)
			}
		}
	}
}

// newPods lists the replacements first, since a quota that refuses one of those is the worst.
func (f *forecast) newPods(namespace string) []newPod {
	var ranges []*corev1.LimitRange
	if f.cluster.Coverage("LimitRange").Seen() {
		ranges = snapshot.In[*corev1.LimitRange](f.cluster, namespace)
	}
	var replacements, extras []newPod
	seen := map[snapshot.Ref]bool{}
	for _, workload := range f.workloadsIn(namespace) {
		ref := snapshot.RefTo(workload)
		seen[ref] = true
		rollout, _ := platform.RolloutOf(workload)
		if rollout.Wanted == 0 {
			continue
		}
		pod := platform.Admitted(rollout.Template.Spec, ranges)
		old := pod
		if pods := f.cluster.PodsOf(ref); slices.ContainsFunc(pods, platform.PodServing) {
			old = pods[slices.IndexFunc(pods, platform.PodServing)]
		}
		replacements = append(replacements, newPod{workload: ref, pod: pod, replaces: old, role: "replacement"})
		if effect := refusedSurge(workload, int(rollout.Wanted)); effect != "" {
			extras = append(extras, newPod{workload: ref, pod: pod, role: "surge", effect: effect})
		}
	}
	// Operators make guard and installer pods themselves.
	for _, existing := range snapshot.In[*corev1.Pod](f.cluster, namespace) {
		ref := f.cluster.WorkloadOf(existing)
		if seen[ref] || platform.IsMirror(existing) {
			continue
		}
		seen[ref] = true
		pod := platform.Admitted(existing.Spec, ranges)
		if platform.PodFinished(existing) {
			extras = append(extras, newPod{workload: ref, pod: pod, role: "next"})
		} else {
			replacements = append(replacements, newPod{workload: ref, pod: pod, replaces: existing, role: "replacement"})
		}
	}
	return append(replacements, extras...)
}

// refusedSurge says what becomes of a rollout whose surge pod is refused, or gives "" for a workload that does not surge.
func refusedSurge(workload snapshot.Object, replicas int) string {
	const stops = ", and no old pod may go first, so the rollout would stop"
	surges := func(limit *intstr.IntOrString) bool {
		pods, _ := intstr.GetScaledValueFromIntOrPercent(limit, replicas, true) // one that is unset or malformed counts as 0
		return pods > 0
	}
	switch w := workload.(type) {
	case *appsv1.Deployment:
		rolling := cmp.Or(w.Spec.Strategy.RollingUpdate, &appsv1.RollingUpdateDeployment{})
		if w.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType || (rolling.MaxSurge != nil && !surges(rolling.MaxSurge)) {
			return ""
		}
		if keepsOldPods(w) {
			return stops
		}
		return ", so the rollout would be slow"
	case *appsv1.DaemonSet:
		if rolling := w.Spec.UpdateStrategy.RollingUpdate; rolling != nil && surges(rolling.MaxSurge) {
			return stops
		}
	}
	return ""
}

func (f *forecast) quotaRefusal(quota *corev1.ResourceQuota, used corev1.ResourceList, wanted newPod) (Cause, bool) {
	if !platform.InQuota(quota, wanted.pod) {
		return Cause{}, false
	}
	ref := snapshot.RefTo(quota)
	if lacking := platform.Unspecified(quota, wanted.pod); len(lacking) > 0 {
		supplied := "no LimitRange supplies them"
		if !f.cluster.Coverage("LimitRange").Seen() {
			supplied = "no LimitRange was seen that supplies them"
		}
		return found(ruleQuota, Suspect, ref, "it would refuse every new pod of %s, which does not specify %s, and %s",
			wanted.workload, strings.Join(lacking, ", "), supplied).
			fix(limitRangeRemedy), true
	}
	var freed corev1.ResourceList
	if wanted.replaces != nil && platform.InQuota(quota, wanted.replaces) {
		freed = platform.QuotaUsage(wanted.replaces)
	}
	var excess []string
	needed := platform.QuotaUsage(wanted.pod)
	for _, name := range slices.Sorted(maps.Keys(quota.Spec.Hard)) {
		need := needed[name]
		hard := quota.Spec.Hard[name]
		total := used[name].DeepCopy()
		total.Sub(freed[name])
		total.Add(need)
		if !need.IsZero() && total.Cmp(hard) > 0 {
			excess = append(excess, fmt.Sprintf("%s would be %s of %s", name, total.String(), hard.String()))
		}
	}
	return found(ruleQuota, Suspect, ref, "it would refuse the %s pod of %s (%s)%s",
		wanted.role, wanted.workload, strings.Join(excess, ", "), wanted.effect).
		fix("raise or remove the quota; a rollout needs room for its surge"), len(excess) > 0
}
