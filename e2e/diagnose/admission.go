package diagnose

import (
	"regexp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

var (
	exceededQuota  = regexp.MustCompile(`(exceeded|failed) quota: ([a-z0-9.-]*[a-z0-9])`)
	missingAccount = regexp.MustCompile(`serviceaccount "([^"]+)" not found`)
	deniedByPolicy = regexp.MustCompile(`ValidatingAdmissionPolicy '([^']+)' with binding '[^']+' denied request`)
	outOfRange     = regexp.MustCompile(`(maximum|minimum) \S+ usage per|limit to request ratio per`)
)

// creationFailure gives why a workload's controller cannot create a pod, and the object that says so.
func (w *walk) creationFailure(workload snapshot.Object) (platform.Condition, snapshot.Ref) {
	ref := snapshot.RefTo(workload)
	if deployment, ok := workload.(*appsv1.Deployment); ok {
		for _, set := range snapshot.In[*appsv1.ReplicaSet](w.cluster, ref.Namespace) {
			failure := platform.ReplicaSetCondition(set, "ReplicaFailure")
			owner := metav1.GetControllerOfNoCopy(set)
			if failure.True() && owner != nil && owner.Name == ref.Name && set.Status.Replicas < ptr.Deref(set.Spec.Replicas, 1) {
				return failure, snapshot.RefTo(set)
			}
		}
		if failure := platform.DeploymentCondition(deployment, "ReplicaFailure"); failure.True() {
			return failure, ref
		}
		return platform.Condition{}, ref
	}
	// The other controllers only leave events. One from before the newest pod is history too.
	since := w.cluster.Time().Add(-eventLife)
	for _, pod := range w.cluster.PodsOf(ref) {
		since = latest(since, pod.CreationTimestamp.Time)
	}
	for _, event := range w.cluster.Warnings(workload, since) {
		if event.Reason == "FailedCreate" {
			return platform.Condition{
				Type:    "ReplicaFailure",
				Status:  "True",
				Reason:  event.Reason,
				Message: event.Message,
				Since:   event.CreationTimestamp.Time,
			}, ref
		}
	}
	return platform.Condition{}, ref
}

// uncreatedPods explains a workload whose controller cannot create pods.
func (w *walk) uncreatedPods(workload snapshot.Object) []Cause {
	failure, reporter := w.creationFailure(workload)
	if !failure.True() {
		return nil
	}
	ref := snapshot.RefTo(workload)
	c := w.complaintOf(failure, w.hasItsUpdate(ref.Namespace), ref.Namespace)
	causes := firstOf(
		func() []Cause { return w.webhook(c) },
		func() []Cause { return w.admissionPolicy(c) },
		func() []Cause { return w.refusedPod(workload, c).repeating(c.text).list() },
	)
	if reporter == ref {
		return causes
	}
	return w.through(reporter, "cannot create pods: "+failure.Message, causes)
}

// hasItsUpdate reports whether the update has reached a namespace, so that no later step of it could fix a refusal there.
func (w *walk) hasItsUpdate(namespace string) bool {
	if !w.updating() || !platform.OwnsNamespace(namespace) || namespace == platform.VersionNamespace {
		return true
	}
	for _, name := range w.awaited {
		operator := snapshot.Get[*configv1.ClusterOperator](w.cluster, "", name)
		if operator != nil && slices.Contains(namespacesOf(operator), namespace) {
			return true
		}
	}
	return false
}

func (w *walk) refusedPod(workload snapshot.Object, c complaint) Cause {
	ref := snapshot.RefTo(workload)
	if match := exceededQuota.FindStringSubmatch(c.text); match != nil {
		return w.refusingQuota(workload, snapshot.Ref{Kind: "ResourceQuota", Namespace: ref.Namespace, Name: match[2]}, c)
	}
	byClock := w.byClock(c.since, platform.ProgressDeadline)
	if match := missingAccount.FindStringSubmatch(c.text); match != nil {
		account := snapshot.Ref{Kind: "ServiceAccount", Namespace: ref.Namespace, Name: match[1]}
		return found(ruleMissingObject, byClock, account, "%s", c.text).fix("create the ServiceAccount")
	}
	refused := found(rulePodRefused, w.gradeRefusal(c), ref, "its pods cannot be created: %s", c.text)
	switch {
	case strings.Contains(c.text, "violates PodSecurity"):
		return refused.fix("give the pods the securityContext that the message asks for, " +
			"or set the namespace's pod-security.kubernetes.io/enforce label to a level that allows them")
	case strings.Contains(c.text, "unable to validate against any security context constraint"):
		return refused.fix("let the pods' ServiceAccount use an SCC that allows them, or restore the SCC that was changed")
	case outOfRange.MatchString(c.text):
		return refused.fix("widen the namespace's LimitRange, or bring the pods' resources within it")
	case strings.Contains(c.text, "is invalid"):
		return refused.fix("correct the field that the message names, in the template or in the LimitRange or webhook that sets it")
	}
	return found(ruleRolloutUnfinished, byClock, ref, "its pods cannot be created: %s", c.text).fix("fix what the message names")
}

func (w *walk) admissionPolicy(c complaint) []Cause {
	match := deniedByPolicy.FindStringSubmatch(c.text)
	if match == nil {
		return nil
	}
	return found(rulePolicy, w.gradeRefusal(c), snapshot.Ref{Kind: "ValidatingAdmissionPolicy", Name: match[1]}, "%s", c.text).
		fix("exempt this request in the policy's binding, or meet the policy").repeating(c.text).list()
}
