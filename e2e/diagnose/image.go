package diagnose

import (
	"regexp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1alpha1 "github.com/openshift/api/operator/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

var (
	// The registry answered, and its answer was no.
	finalPullError = regexp.MustCompile(
		`(?i)manifest unknown|name unknown|: not found|unauthorized|authentication required|access to the requested resource is denied|invalid reference|InvalidImageName|ErrImageNeverPull|signature was required`)
	directFailure = regexp.MustCompile(`dial tcp.*(timeout|timed out|unreachable|no route to host|no such host)`)
	resolverError = regexp.MustCompile(`lookup \S+ on \S+: .*(timeout|refused|misbehaving)`)
)

func (w *walk) imagePull(pod *corev1.Pod, container corev1.ContainerStatus) Cause {
	waiting := container.State.Waiting
	message := waiting.Reason + ": " + waiting.Message
	// Older kubelets keep the registry's answer only in an event while they back off.
	for _, event := range w.recentWarnings(pod) {
		if strings.HasPrefix(event.Message, "Failed to pull image") && !strings.Contains(message, "ErrImagePull") {
			message += "; " + event.Message
			break
		}
	}
	root, remedy, known := w.pullPath(container.Image, message, snapshot.Ref{Kind: "Node", Name: pod.Spec.NodeName})
	if !known {
		root = w.cluster.WorkloadOf(pod)
		remedy = "correct the image's name, push it, or give the pod a pull secret for it"
	}
	// With mirrors, one source may say no while the one that has the image is only out of reach.
	mirrors, _, _ := strings.Cut(message, "])")
	final := finalPullError.MatchString(mirrors) && !networkFailure.MatchString(mirrors)
	return found(ruleImage, w.provenOr(final, pod.CreationTimestamp.Time, platform.ProgressDeadline), root,
		"pod %s cannot pull its image: %s", pod.Name, message).fix("%s", remedy).repeating(container.Image)
}

// pullPath blames what stands between a node and a registry: a mirror, the proxy or the node's resolver.
func (w *walk) pullPath(image, message string, node snapshot.Ref) (root snapshot.Ref, remedy string, known bool) {
	const mirrorRemedy = "mirror the new release into the registry that this policy names, or add the mirror that holds it"
	for _, policy := range snapshot.All[*operatorv1alpha1.ImageContentSourcePolicy](w.cluster) {
		if slices.ContainsFunc(policy.Spec.RepositoryDigestMirrors,
			func(m operatorv1alpha1.RepositoryDigestMirrors) bool { return covers(m.Source, image) }) {
			return snapshot.RefTo(policy), mirrorRemedy, true
		}
	}
	for _, set := range snapshot.All[*configv1.ImageDigestMirrorSet](w.cluster) {
		if slices.ContainsFunc(set.Spec.ImageDigestMirrors, func(m configv1.ImageDigestMirrors) bool { return covers(m.Source, image) }) {
			return snapshot.RefTo(set), mirrorRemedy, true
		}
	}
	proxy := snapshot.Get[*configv1.Proxy](w.cluster, "", platform.ConfigName)
	proxied := proxy != nil && proxy.Spec.HTTPSProxy+proxy.Spec.HTTPProxy != ""
	if strings.Contains(message, "proxyconnect") ||
		(proxied && strings.Contains(message, "pinging") && strings.Contains(message, "Forbidden")) {
		return snapshot.Ref{Kind: "Proxy", Name: platform.ConfigName},
			"let the proxy reach the registry and its storage hosts, or correct the Proxy", true
	}
	// Through a proxy a node neither resolves nor dials a registry. The cluster's own is never proxied.
	if proxied && directFailure.MatchString(message) && !strings.Contains(image, ".svc:") {
		return snapshot.Ref{Kind: "Proxy", Name: platform.ConfigName},
			"the pull bypassed the cluster's Proxy: check that noProxy does not " +
				"cover the registry, and that CRI-O and rpm-ostreed on the node have HTTPS_PROXY in their environment", true
	}
	if resolverError.MatchString(message) {
		return node, "fix name resolution on the node", true
	}
	return snapshot.Ref{}, "", false
}

// covers reports whether text holds an image from the repository or registry source.
func covers(source, text string) bool {
	source = strings.TrimPrefix(source, "*")
	return source != "" && (strings.Contains(text, source+"@") || strings.Contains(text, source+"/"))
}
