package diagnose

import (
	"regexp"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

var (
	// A failure of the network may pass. A "no" from the other end will not.
	networkFailure = regexp.MustCompile(
		`(?i)deadline exceeded|time[d ]*out|connection (refused|reset)|no such host|unreachable|EOF|dial tcp|too many requests|\b50[234]\b`)
	needsLogin   = regexp.MustCompile(`unauthorized|authentication required`)
	finalRefusal = regexp.MustCompile(`LowDesiredVersion|MultipleMinorVersionsUpdate|MajorVersionUpdate|does not match the expected`)
)

func (w *walk) refusal(cv *configv1.ClusterVersion, refusal platform.Condition) []Cause {
	ref := snapshot.RefTo(cv)
	if strings.Contains(refusal.Message, "cannot be verified") || refusal.Reason == "ImageVerificationFailed" {
		return found(ruleUnverified,
			w.provenOr(!networkFailure.MatchString(refusal.Message), refusal.Since, platform.ProgressDeadline), ref, "%s", refusal).
			fix("publish the release's signature where the cluster can read it (disconnected: " +
				"apply its signature ConfigMap), or use force for a build that you trust").list()
	}
	var causes []Cause
	if strings.Contains(refusal.Reason, "Precondition") {
		if strings.Contains(refusal.Message, `"ClusterVersionUpgradeable"`) {
			causes = w.upgradeableBlockers(cv, refusal)
		}
	} else {
		causes = w.download()
	}
	if len(causes) > 0 {
		return causes
	}
	// The etcd backup that the request itself starts, and a gate that has just opened, pass by themselves.
	certainty := w.provenOr(finalRefusal.MatchString(refusal.Message), refusal.Since, platform.ProgressDeadline)
	cause := found(ruleReleaseRefused, certainty, ref, "%s", refusal).
		fix("meet the condition that the message names, or choose another release")
	if !strings.Contains(refusal.Reason, "Precondition") && needsLogin.MatchString(refusal.Message) {
		cause = cause.fix("add a login for the release's registry to the global pull secret, or choose a release that the cluster may pull")
	}
	root, remedy, known := w.pullPath(refusal.Message, refusal.Message, ref)
	if known && root != ref && refusal.Reason == "RetrievePayload" {
		cause = cause.fix("%s: %s", root, remedy)
	}
	return w.collectAdminGates(cv, cause).list()
}

// download explains the pods with which the cluster-version operator fetches a release.
func (w *walk) download() []Cause {
	var newest *corev1.Pod
	for _, pod := range snapshot.In[*corev1.Pod](w.cluster, platform.VersionNamespace) {
		if platform.DownloadsRelease(pod) && (newest == nil || newest.CreationTimestamp.Before(&pod.CreationTimestamp)) {
			newest = pod
		}
	}
	if newest == nil {
		return nil
	}
	return w.explain(snapshot.RefTo(newest))
}
