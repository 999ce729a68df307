package diagnose

import (
	"maps"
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
	blockingCSV = regexp.MustCompile(`([a-z0-9-]+)/([a-z0-9][a-z0-9.+-]*) is incompatible with OpenShift`)
	cappedCSV   = regexp.MustCompile(`maximum supported OCP version for ([a-z0-9-]+)/([a-z0-9][a-z0-9.+-]*) is`)
	// The reasons for which machine-config holds the next minor until a pool is repaired, and those for which an operator waits for nodes.
	brokenPoolGate  = regexp.MustCompile(`(?i)degraded|InterruptedBuild`)
	laggingPoolGate = regexp.MustCompile(`PoolUpdating|KubeletSkew|KubeletMinorVersion`)
)

// upgradeableBlockers finds what holds Upgradeable=False now. The refusal itself lags minutes behind.
func (w *walk) upgradeableBlockers(cv *configv1.ClusterVersion, refusal platform.Condition) []Cause {
	upgradeable := platform.VersionCondition(cv, "Upgradeable")
	var causes []Cause
	// The newest releases no longer name an open gate in any condition.
	current, _ := release.Parse(cv.Status.Desired.Version)
	if keys, _ := w.unacknowledgedAdminGates(current.Minor()); platform.AckRequired(cv) || len(keys) > 0 {
		acks := snapshot.Ref{Kind: "ConfigMap", Namespace: platform.AcksNamespace, Name: platform.AcksName}
		causes = append(causes, found(ruleAdminAck, Proven, acks,
			"an admin gate is not acknowledged: %s", strings.Join(append(keys, upgradeable.Message), " ")).
			fix(`do what the gate asks, then set its key to "true" in this ConfigMap, or run with --ack-admin-gates`).
			withCommands(getCommand(snapshot.Ref{Kind: "ConfigMap", Namespace: platform.GatesNamespace, Name: platform.GatesName})))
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
		if causes := w.pools(poolBroken); len(causes) > 0 {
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

// collectAdminGates asks for the admin gates' ConfigMaps, where only they could tell what holds the next minor.
func (w *walk) collectAdminGates(cv *configv1.ClusterVersion, cause Cause) Cause {
	if !platform.MayHideAdminGate(cv) || w.cluster.Coverage("ConfigMap").Seen() {
		return cause
	}
	return cause.withCollect(
		getCommand(snapshot.Ref{Kind: "ConfigMap", Namespace: platform.GatesNamespace, Name: platform.GatesName}),
		getCommand(snapshot.Ref{Kind: "ConfigMap", Namespace: platform.AcksNamespace, Name: platform.AcksName}))
}

// unacknowledgedAdminGates gives the keys of the admin gates that hold a minor, and whether that is known.
func (w *walk) unacknowledgedAdminGates(minor release.Minor) (keys []string, known bool) {
	if !w.cluster.Coverage("ConfigMap").Seen() {
		return nil, false
	}
	gates := snapshot.Get[*corev1.ConfigMap](w.cluster, platform.GatesNamespace, platform.GatesName)
	acks := snapshot.Get[*corev1.ConfigMap](w.cluster, platform.AcksNamespace, platform.AcksName)
	if gates == nil || acks == nil {
		return nil, false
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(gates.Data)), func(key string) bool {
		return !platform.GateApplies(key, minor) || acks.Data[key] == "true"
	}), true
}
