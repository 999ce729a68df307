package minimize

import (
	"regexp"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

var (
	closedWebhook = regexp.MustCompile(`^webhook (\S+) fails closed`)
	// publicGroup matches the API groups that are the same at every customer.
	publicGroup = regexp.MustCompile(`^([^.]*|.*\.(k8s\.io|openshift\.io|coreos\.com))$`)
	// updatedResource matches what any update writes. In a rule that reaches the customer's groups, the rest may be their kinds.
	updatedResource = regexp.MustCompile(`^(\*|pods|nodes|configmaps|secrets|deployments|daemonsets|statefulsets|replicasets)(/|$)`)
)

// webhook points the copy at a Service that does not exist, so that nothing of the capture's is ever called.
func (d *draft) webhook() {
	match := closedWebhook.FindStringSubmatch(d.cause.Summary)
	if match == nil {
		d.obstacle = "the webhook denies the write, or its configuration was not captured; " + inAProgram
		return
	}
	captured, known := d.findWebhook(match[1])
	if !known {
		d.obstacle = notCaptured
		return
	}
	name := d.names.of(d.cause.Object.Kind, d.cause.Object.Name)
	if service := captured.ClientConfig.Service; service != nil && platform.OwnsNamespace(service.Namespace) && !d.Anonymize {
		name = placeholderPrefix + name
	}
	// The two kinds of configuration have these fields in common.
	configuration := &admissionv1.ValidatingWebhookConfiguration{
		TypeMeta:   typeOf(admissionv1.SchemeGroupVersion, d.cause.Object.Kind),
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Webhooks:   []admissionv1.ValidatingWebhook{d.deadWebhook(captured)},
	}
	d.root = snapshot.Ref{Kind: d.cause.Object.Kind, Name: name}
	d.assertAbsent(configuration)
	d.apply(restricting, "The cause: a webhook that fails closed. Its Service is not made, so its backend is down.", configuration)
	if w := d.chainWorkload(); w != nil {
		d.refusedWorkload(w, captured)
	}
}

func (d *draft) findWebhook(name string) (admissionv1.ValidatingWebhook, bool) {
	var hooks []admissionv1.ValidatingWebhook
	switch configuration := d.Capture.Find(d.cause.Object).(type) {
	case *admissionv1.ValidatingWebhookConfiguration:
		hooks = configuration.Webhooks
	case *admissionv1.MutatingWebhookConfiguration:
		for _, hook := range configuration.Webhooks {
			hooks = append(hooks, admissionv1.ValidatingWebhook{
				Name: hook.Name, ClientConfig: hook.ClientConfig, Rules: hook.Rules, MatchConditions: hook.MatchConditions,
				NamespaceSelector: hook.NamespaceSelector, ObjectSelector: hook.ObjectSelector,
			})
		}
	}
	i := slices.IndexFunc(hooks, func(hook admissionv1.ValidatingWebhook) bool { return hook.Name == name })
	if i < 0 {
		return admissionv1.ValidatingWebhook{}, false
	}
	return hooks[i], true
}

func (d *draft) deadWebhook(captured admissionv1.ValidatingWebhook) admissionv1.ValidatingWebhook {
	absent := &admissionv1.ServiceReference{Namespace: placeholderPrefix + "absent", Name: "webhook"}
	hook := admissionv1.ValidatingWebhook{
		Name:                    d.names.domain("webhook", captured.Name),
		ClientConfig:            admissionv1.WebhookClientConfig{Service: absent},
		FailurePolicy:           new(admissionv1.Fail),
		SideEffects:             new(admissionv1.SideEffectClassNone),
		AdmissionReviewVersions: []string{"v1"},
	}
	if captured.NamespaceSelector.Size() > 0 {
		hook.NamespaceSelector = d.names.selector(captured.NamespaceSelector)
	}
	if captured.ObjectSelector.Size() > 0 {
		hook.ObjectSelector = d.names.selector(captured.ObjectSelector)
	}
	// CEL can hold any name.
	if !d.Anonymize {
		hook.MatchConditions = captured.MatchConditions
	}
	for _, rule := range captured.Rules {
		// Only the customer's cluster has the customer's kinds.
		groups := slices.DeleteFunc(slices.Clone(rule.APIGroups), func(group string) bool { return !publicGroup.MatchString(group) })
		if d.Anonymize && (len(groups) < len(rule.APIGroups) || slices.Contains(groups, "*")) {
			rule.Resources = slices.DeleteFunc(slices.Clone(rule.Resources), func(name string) bool {
				return !updatedResource.MatchString(name)
			})
		}
		rule.APIGroups = groups
		if len(rule.APIGroups) > 0 && len(rule.Resources) > 0 {
			hook.Rules = append(hook.Rules, rule)
		}
	}
	return hook
}

// refusedWorkload is for a webhook that spares the platform, or sees only some of its pods.
func (d *draft) refusedWorkload(w *workload, hook admissionv1.ValidatingWebhook) {
	s := d.placeholderFor(w)
	if !d.extra(s.name.String()) {
		return
	}
	s.selectors = []*metav1.LabelSelector{hook.ObjectSelector}
	d.offerRollout(s)
	d.create(s)
	if hook.NamespaceSelector == nil {
		return
	}
	read := satisfying(hook.NamespaceSelector)
	if namespace := snapshot.Get[*corev1.Namespace](d.Capture, "", w.ref.Namespace); namespace != nil {
		read = labels.Merge(read, readBy(namespace.Labels, hook.NamespaceSelector))
	}
	delete(read, corev1.LabelMetadataName)
	d.namespaces[s.name.Namespace].Labels = d.names.labels(read)
}
