package diagnose

import (
	"regexp"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

var (
	webhookFailure = regexp.MustCompile(`(failed calling|admission) webhook \\?"([^"\\]+)`)
	serviceURL     = regexp.MustCompile(`https://([a-z0-9-]+)\.([a-z0-9-]+)\.svc`)
)

// hook is one webhook of a validating or a mutating configuration.
type hook struct {
	configuration       snapshot.Ref
	name                string
	service             *admissionv1.ServiceReference
	policy              *admissionv1.FailurePolicyType
	rules               []admissionv1.RuleWithOperations
	namespaces, objects *metav1.LabelSelector
	// conditional is true if CEL decides whether it is called.
	conditional bool
}

const (
	webhookRemedy = "bring the backend up, or delete the configuration or set failurePolicy: Ignore until the update is over"
	noReadyPod    = "has no ready pod"
)

func (w *walk) hooks() (all []hook) {
	for _, configuration := range snapshot.All[*admissionv1.ValidatingWebhookConfiguration](w.cluster) {
		for _, h := range configuration.Webhooks {
			all = append(all, hook{
				configuration: snapshot.RefTo(configuration),
				name:          h.Name,
				service:       h.ClientConfig.Service,
				policy:        h.FailurePolicy,
				rules:         h.Rules,
				namespaces:    h.NamespaceSelector,
				objects:       h.ObjectSelector,
				conditional:   len(h.MatchConditions) > 0,
			})
		}
	}
	for _, configuration := range snapshot.All[*admissionv1.MutatingWebhookConfiguration](w.cluster) {
		for _, h := range configuration.Webhooks {
			all = append(all, hook{
				configuration: snapshot.RefTo(configuration),
				name:          h.Name,
				service:       h.ClientConfig.Service,
				policy:        h.FailurePolicy,
				rules:         h.Rules,
				namespaces:    h.NamespaceSelector,
				objects:       h.ObjectSelector,
				conditional:   len(h.MatchConditions) > 0,
			})
		}
	}
	return all
}

func (w *walk) findHook(name string) (hook, bool) {
	for _, h := range w.hooks() {
		if h.name == name {
			return h, true
		}
	}
	return hook{}, false
}

func (w *walk) webhook(c complaint) []Cause {
	causes := w.refusingWebhook(c)
	for i := range causes {
		causes[i] = causes[i].repeating(c.text)
	}
	return causes
}

func (w *walk) refusingWebhook(c complaint) []Cause {
	message, since := c.text, c.since
	match := webhookFailure.FindStringSubmatch(message)
	if match == nil {
		return nil
	}
	denies := match[1] == "admission"
	name := match[2]
	byClock := w.byClock(since, platform.ProgressDeadline)
	h, exists := w.findHook(name)
	switch {
	case !exists && w.sawAll("ValidatingWebhookConfiguration"):
		return nil // the message has outlived its webhook
	case !exists:
		address := serviceURL.FindStringSubmatch(message)
		if address == nil {
			return nil
		}
		return found(ruleWebhook, byClock, snapshot.Ref{Kind: "Service", Namespace: address[2], Name: address[1]}, "%s", message).
			fix("find the configuration that holds this webhook, and restore its backend or let it fail open").
			withCollect(oc("", "get", "validatingwebhookconfigurations,mutatingwebhookconfigurations", "-o", "yaml")).list()
	case denies:
		return found(ruleWebhook, w.gradeRefusal(c), h.configuration, "%s", message).
			fix("exempt the platform's namespaces and service accounts from this policy, or meet it").list()
	case ptr.Deref(h.policy, admissionv1.Fail) == admissionv1.Ignore:
		return nil
	}
	if h.service == nil {
		return found(ruleWebhook, byClock, h.configuration, "webhook %s fails closed: %s", name, message).fix(webhookRemedy).list()
	}
	service := snapshot.Ref{Kind: "Service", Namespace: h.service.Namespace, Name: h.service.Name}
	state, dead := w.backend(service, name)
	return w.through(service, state, found(ruleWebhook, w.provenOr(dead, since, platform.ProgressDeadline), h.configuration,
		"webhook %s fails closed, and its backend %s", name, state).fix(webhookRemedy).list())
}

// backend describes a webhook's Service, and reports whether it cannot come back by itself.
func (w *walk) backend(ref snapshot.Ref, webhook string) (state string, dead bool) {
	service := snapshot.Get[*corev1.Service](w.cluster, ref.Namespace, ref.Name)
	switch {
	case service == nil && w.sawAll("Service"):
		return "does not exist", true
	case service == nil || len(service.Spec.Selector) == 0:
		return "does not answer", false
	}
	selector := &metav1.LabelSelector{MatchLabels: service.Spec.Selector}
	pods := w.livePods(ref.Namespace, selector)
	if slices.ContainsFunc(pods, platform.PodServing) {
		return "has ready pods, yet a call to it failed", false
	}
	if len(pods) > 0 {
		return noReadyPod, !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return !anyProven(w.ownFault(pod)) })
	}
	// Pods are on their way if a workload wants some, unless this very webhook refuses them.
	captured := w.sawAll("Pod")
	for _, workload := range w.cluster.Workloads() {
		rollout, _ := platform.RolloutOf(workload)
		if workload.GetNamespace() == ref.Namespace && platform.Selects(selector, rollout.Template.Labels) {
			failure, _ := w.creationFailure(workload)
			refusal := webhookFailure.FindStringSubmatch(failure.Message)
			if rollout.Wanted > 0 && (refusal == nil || refusal[2] != webhook) {
				return "has no pod yet", false
			}
			captured = true
		}
	}
	return "has no pod, and none can start", captured
}
