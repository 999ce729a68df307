package diagnose

import (
	"regexp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

var (
	// A failure of the network may pass. A "no" from the other end will not.
	networkFailure = regexp.MustCompile(`(?i)deadline exceeded|time[d ]*out|connection (refused|reset)|no such host|unreachable|EOF|dial tcp|too many requests|\b50[234]\b`)
	needsLogin     = regexp.MustCompile(`unauthorized|authentication required`)
	blockingCSV    = regexp.MustCompile(`([a-z0-9-]+)/([a-z0-9][a-z0-9.+-]*) is incompatible with OpenShift`)
	cappedCSV      = regexp.MustCompile(`maximum supported OCP version for ([a-z0-9-]+)/([a-z0-9][a-z0-9.+-]*) is`)
	finalRefusal   = regexp.MustCompile(`LowDesiredVersion|MultipleMinorVersionsUpdate|MajorVersionUpdate|does not match the expected`)
	// The reasons for which machine-config holds the next minor until a pool is repaired, and those for which an operator waits for nodes.
	brokenPoolGate  = regexp.MustCompile(`(?i)degraded|InterruptedBuild`)
	laggingPoolGate = regexp.MustCompile(`PoolUpdating|KubeletSkew|KubeletMinorVersion`)
)

func (w *walk) refusal(cv *configv1.ClusterVersion, refusal platform.Condition) []Cause {
	ref := snapshot.RefTo(cv)
	if strings.Contains(refusal.Message, "cannot be verified") || refusal.Reason == "ImageVerificationFailed" {
		return found(ruleUnverified, w.provenOr(!networkFailure.MatchString(refusal.Message), refusal.Since, platform.ProgressDeadline), ref, "%s", refusal).
			fix("publish the release's signature where the cluster can read it (disconnected: apply its signature ConfigMap), or use force for a build that you trust").list()
	}
	var causes []Cause
	if strings.Contains(refusal.Reason, "Precondition") {
		if strings.Contains(refusal.Message, `"ClusterVersionUpgradeable"`) {
			causes = w.gates(cv, refusal)
		}
	} else {
		causes = w.download()
	}
	if len(causes) > 0 {
		return causes
	}
	// The etcd backup that the request itself starts, and a gate that has just opened, pass by themselves.
	certainty := w.provenOr(finalRefusal.MatchString(refusal.Message), refusal.Since, platform.ProgressDeadline)
	cause := found(ruleReleaseRefused, certainty, ref, "%s", refusal).fix("meet the condition that the message names, or choose another release")
	if !strings.Contains(refusal.Reason, "Precondition") && needsLogin.MatchString(refusal.Message) {
		cause = cause.fix("add a login for the release's registry to the global pull secret, or choose a release that the cluster may pull")
	}
	if root, remedy, known := w.pullPath(refusal.Message, refusal.Message, ref); known && root != ref && refusal.Reason == "RetrievePayload" {
		cause = cause.fix("%s: %s", root, remedy)
	}
	return w.wantingGates(cv, cause).list()
}

// wantingGates asks for the admin gates' ConfigMaps, where only they could tell what holds the next minor.
func (w *walk) wantingGates(cv *configv1.ClusterVersion, cause Cause) Cause {
	if !platform.MayHideAdminGate(cv) || w.cluster.Coverage("ConfigMap").Seen() {
		return cause
	}
	return cause.wanting(
		getCommand(snapshot.Ref{Kind: "ConfigMap", Namespace: platform.GatesNamespace, Name: platform.GatesName}),
		getCommand(snapshot.Ref{Kind: "ConfigMap", Namespace: platform.AcksNamespace, Name: platform.AcksName}))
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

// gates finds what holds Upgradeable=False now. The refusal itself lags minutes behind.
func (w *walk) gates(cv *configv1.ClusterVersion, refusal platform.Condition) []Cause {
	upgradeable := platform.VersionCondition(cv, "Upgradeable")
	var causes []Cause
	// The newest releases no longer name an open gate in any condition.
	current, _ := release.Parse(cv.Status.Desired.Version)
	if keys, _ := w.unacknowledged(current.Minor()); platform.AckRequired(cv) || len(keys) > 0 {
		acks := snapshot.Ref{Kind: "ConfigMap", Namespace: platform.AcksNamespace, Name: platform.AcksName}
		causes = append(causes, found(ruleAdminAck, Proven, acks, "an admin gate is not acknowledged: %s", strings.Join(append(keys, upgradeable.Message), " ")).
			fix(`do what the gate asks, then set its key to "true" in this ConfigMap, or run with --ack-admin-gates`).
			seeing(getCommand(snapshot.Ref{Kind: "ConfigMap", Namespace: platform.GatesNamespace, Name: platform.GatesName})))
	}
	if !upgradeable.False() {
		return causes
	}
	if i := slices.IndexFunc(cv.Spec.Overrides, func(o configv1.ComponentOverride) bool { return o.Unmanaged }); i >= 0 {
		causes = append(causes, found(ruleGate, Proven, snapshot.RefTo(cv), "spec.overrides leaves %s %s unmanaged, which blocks updates",
			cv.Spec.Overrides[i].Kind, cv.Spec.Overrides[i].Name).fix("remove spec.overrides"))
	}
	for _, operator := range snapshot.All[*configv1.ClusterOperator](w.cluster) {
		if gate := platform.OperatorCondition(operator, "Upgradeable"); gate.False() {
			causes = append(causes, w.through(snapshot.RefTo(operator), gate.String(), w.operatorGate(operator, gate, refusal))...)
		}
	}
	if len(causes) == 0 && !w.cluster.Coverage("ClusterOperator").Seen() {
		return versionCaps(upgradeable.Message)
	}
	return causes
}

func (w *walk) operatorGate(operator *configv1.ClusterOperator, gate, refusal platform.Condition) []Cause {
	switch {
	case len(versionCaps(gate.Message)) > 0:
		return versionCaps(gate.Message)
	case strings.Contains(gate.Message, "cloudcredential.openshift.io/upgradeable-to"):
		return found(ruleGate, Proven, snapshot.Ref{Kind: "CloudCredential", Name: platform.ConfigName}, "%s", gate.Message).
			fix("update the manual credentials, then set the annotation cloudcredential.openshift.io/upgradeable-to").list()
	case operator.Name == platform.MachineConfigName && brokenPoolGate.MatchString(gate.Reason):
		if causes := w.pools(broken); len(causes) > 0 {
			return causes
		}
	case laggingPoolGate.MatchString(gate.Reason):
		if causes := w.pools(func(*mcfgv1.MachineConfigPool) bool { return true }); len(causes) > 0 {
			return causes
		}
	}
	return found(ruleGate, w.byClock(refusal.Since, platform.ProgressDeadline), snapshot.RefTo(operator), "%s", gate).
		fix("do what the operator's message asks").list()
}

func versionCaps(message string) []Cause {
	var causes []Cause
	for _, match := range slices.Concat(blockingCSV.FindAllStringSubmatch(message, -1), cappedCSV.FindAllStringSubmatch(message, -1)) {
		csv := snapshot.Ref{Kind: "ClusterServiceVersion", Namespace: match[1], Name: match[2]}
		causes = append(causes, found(ruleVersionCap, Proven, csv, "its olm.maxOpenShiftVersion is below the next minor").
			fix("upgrade or remove the operator first"))
	}
	return causes
}
