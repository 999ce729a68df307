package platform

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/hopcheck/hopcheck/e2e/release"
)

// Names that are the same on every cluster.
const (
	VersionName       = "version"
	ConfigName        = "cluster"
	VersionNamespace  = "openshift-cluster-version"
	GatesNamespace    = "openshift-config-managed"
	GatesName         = "admin-gates"
	AcksNamespace     = "openshift-config"
	AcksName          = "admin-acks"
	OperatorVersion   = "operator"
	MachineConfigName = "machine-config"

	// SimulatedAnnotation marks the ClusterVersion of a cluster whose OpenShift is simulated.
	SimulatedAnnotation = "hopcheck.io/simulated"
)

var (
	imageInMessage = regexp.MustCompile(`image="([^"]*)"`)
	// The ways in which the cluster-version operator lists the operators that it waits for.
	awaitedOperators = regexp.MustCompile(
		`(?:waiting on|minutes on|these operators:|[Cc]luster operators?|still updating:) ([a-z0-9-]+(?:, [a-z0-9-]+)*)`)
	gateKey = regexp.MustCompile(`^ack-(\d+\.\d+)-[^-]`)
)

// GateApplies reports whether the admin gate with this key holds a cluster at the given minor.
func GateApplies(key string, current release.Minor) bool {
	match := gateKey.FindStringSubmatch(key)
	return match != nil && match[1] == current.String()
}

// Offered finds the listed update that matches, among the recommended and the conditional ones.
func Offered(cv *configv1.ClusterVersion, matches func(configv1.Release) bool) (configv1.Release, bool) {
	if i := slices.IndexFunc(cv.Status.AvailableUpdates, matches); i >= 0 {
		return cv.Status.AvailableUpdates[i], true
	}
	for _, update := range cv.Status.ConditionalUpdates {
		if matches(update.Release) {
			return update.Release, true
		}
	}
	return configv1.Release{}, false
}

// Requested gives the release that spec.desiredUpdate asks for, with what the listed updates add to it.
func Requested(cv *configv1.ClusterVersion) (configv1.Release, bool) {
	update := cv.Spec.DesiredUpdate
	if update == nil || (update.Image == "" && update.Version == "") {
		return configv1.Release{}, false
	}
	if update.Image == "" {
		if listed, ok := Offered(cv, func(r configv1.Release) bool { return r.Version == update.Version }); ok {
			return listed, true
		}
	}
	return configv1.Release{Version: update.Version, Image: update.Image}, true
}

// SameRelease compares by image where both have one, and otherwise by version.
func SameRelease(a, b configv1.Release) bool {
	if a.Image != "" && b.Image != "" {
		return release.SameImage(a.Image, b.Image)
	}
	return a.Version != "" && a.Version == b.Version
}

// ReleaseName gives the version if it is known, and otherwise the image.
func ReleaseName(r configv1.Release) string {
	if r.Version != "" {
		return r.Version
	}
	return r.Image
}

// Newest gives the newest history entry as a release, and whether it has completed. Only that
// entry counts: an older one can carry the same version, and a completion time proves nothing.
func Newest(cv *configv1.ClusterVersion) (newest configv1.Release, completed bool) {
	if cv == nil || len(cv.Status.History) == 0 {
		return configv1.Release{}, false
	}
	entry := cv.Status.History[0]
	return configv1.Release{Version: entry.Version, Image: entry.Image}, entry.State == configv1.CompletedUpdate
}

// Installing reports a cluster, which may be nil, that has never yet completed a release.
func Installing(cv *configv1.ClusterVersion) bool {
	if cv == nil || len(cv.Status.History) > 1 || VersionCondition(cv, "Available").True() {
		return false
	}
	_, completed := Newest(cv)
	return !completed
}

// Refusal gives the condition with which the cluster-version operator refuses target, if it does.
func Refusal(cv *configv1.ClusterVersion, target configv1.Release) (Condition, bool) {
	if accepted := VersionCondition(cv, "ReleaseAccepted"); accepted.Present() {
		if !accepted.False() {
			return accepted, false
		}
		// The condition can be about an earlier request, so the message must name this one.
		match := imageInMessage.FindStringSubmatch(accepted.Message)
		named := match != nil && release.SameImage(match[1], target.Image)
		if target.Image == "" {
			named = strings.Contains(accepted.Message, `version="`+target.Version+`"`)
		}
		return accepted, named
	}
	// Up to 4.9 the target becomes status.desired before it is verified.
	failing := VersionCondition(cv, "Failing")
	refusing := slices.Contains([]string{
		"ImageVerificationFailed", "UpdatePayloadRetrievalFailed", "UpgradePreconditionCheckFailed",
	}, failing.Reason)
	return failing, failing.True() && refusing && SameRelease(cv.Status.Desired, target)
}

// Accepted reports whether the cluster has begun to apply target.
func Accepted(cv *configv1.ClusterVersion, target configv1.Release) bool {
	newest, completed := Newest(cv)
	if !SameRelease(newest, target) {
		return false
	}
	if completed || VersionCondition(cv, "ReleaseAccepted").Present() {
		return true
	}
	// Up to 4.9 the history entry comes before the checks, so only work on the payload proves acceptance.
	if _, refused := Refusal(cv, target); refused {
		return false
	}
	message := VersionCondition(cv, "Progressing").Message
	return strings.Contains(message, "% complete") || strings.HasPrefix(message, "Unable to apply "+ReleaseName(newest))
}

// ReportedVersion gives the release that a ClusterOperator says it has reached.
func ReportedVersion(operator *configv1.ClusterOperator) string {
	for _, version := range operator.Status.Versions {
		if version.Name == OperatorVersion {
			return version.Version
		}
	}
	return ""
}

// AckRequired reports whether an admin gate holds the next minor.
func AckRequired(cv *configv1.ClusterVersion) bool {
	upgradeable := VersionCondition(cv, "Upgradeable")
	return upgradeable.False() && (VersionCondition(cv, "UpgradeableAdminAckRequired").False() ||
		strings.Contains(upgradeable.Reason+upgradeable.Message, "AdminAckRequired"))
}

// MayHideAdminGate reports a cluster, which may be nil, whose next minor is held for a reason that may be an admin gate.
// From 4.23 no condition says that it is one, and only the gates' ConfigMaps tell.
func MayHideAdminGate(cv *configv1.ClusterVersion) bool {
	if cv == nil || !VersionCondition(cv, "Upgradeable").False() {
		return false
	}
	running, err := release.Parse(cv.Status.Desired.Version)
	return err == nil && running.Minor().AtLeast(4, 23)
}

// Lacks reports whether a cluster was installed without a capability. One that the cluster does not know is always there.
func Lacks(cv *configv1.ClusterVersion, capability configv1.ClusterVersionCapability) bool {
	status := cv.Status.Capabilities
	return slices.Contains(status.KnownCapabilities, capability) && !slices.Contains(status.EnabledCapabilities, capability)
}

// AwaitedOperators gives the operators that the conditions of a ClusterVersion, which may be nil, name.
func AwaitedOperators(cv *configv1.ClusterVersion) []string {
	if cv == nil {
		return nil
	}
	var names []string
	for _, name := range []string{"Failing", "Progressing"} {
		if condition := VersionCondition(cv, name); condition.True() {
			for _, match := range awaitedOperators.FindAllStringSubmatch(condition.Message, -1) {
				names = append(names, strings.Split(match[1], ", ")...)
			}
		}
	}
	// "some cluster operators are not available" names none.
	return slices.DeleteFunc(names, func(name string) bool { return name == "are" || name == "have" })
}

// RisksOf names the risks, other than the accepted ones, that keep an update from being recommended.
// The condition quotes each risk that applies or could not be evaluated. If it quotes none, all count.
func RisksOf(update configv1.ConditionalUpdate, accepted []string) []string {
	recommended := StandardCondition(update.Conditions, "Recommended")
	if recommended.True() {
		return nil
	}
	var all, quoted []string
	for _, risk := range update.Risks {
		all = append(all, risk.Name)
		if recommended.Reason == risk.Name || strings.Contains(recommended.Message, risk.Name) ||
			strings.Contains(recommended.Message, risk.Message) {
			quoted = append(quoted, risk.Name)
		}
	}
	if len(all) == 0 {
		all = []string{cmp.Or(recommended.Reason, "Unknown")}
	}
	if len(quoted) > 0 {
		all = quoted
	}
	return slices.DeleteFunc(all, func(name string) bool { return slices.Contains(accepted, name) })
}
