package openshift

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const (
	// gateLag is also how long Upgradeable lags an acknowledgement.
	gateLag    = 500 * time.Millisecond
	etcdBackup = time.Second
	// upgradeableLag is how long a real cluster still says UpdateInProgress after an install or an update.
	upgradeableLag = 3 * time.Minute

	overridesSet     = "ClusterVersionOverridesSet"
	updateInProgress = "UpdateInProgress"
)

func (s *Simulator) readGates(ctx context.Context) error {
	if time.Since(s.cvo.gatesRead) < gateLag || !s.cvo.atLeast(8) {
		return nil
	}
	var gates, acks corev1.ConfigMap
	for key, into := range map[client.ObjectKey]*corev1.ConfigMap{
		{Namespace: platform.GatesNamespace, Name: platform.GatesName}: &gates,
		{Namespace: platform.AcksNamespace, Name: platform.AcksName}:   &acks,
	} {
		if err := client.IgnoreNotFound(s.Client.Get(ctx, key, into)); err != nil {
			return err
		}
	}
	current, _ := lastCompleted(s.Cluster.Version())
	s.cvo.unacknowledged, s.cvo.gatesRead = nil, time.Now()
	for _, key := range slices.Sorted(maps.Keys(gates.Data)) {
		if platform.GateApplies(key, current.Minor()) && acks.Data[key] != "true" {
			s.cvo.unacknowledged = append(s.cvo.unacknowledged, gates.Data[key])
		}
	}
	return nil
}

// assessUpgradeable sets Upgradeable=False, or removes the condition when all is well.
func (s *Simulator) assessUpgradeable(cv *configv1.ClusterVersion) {
	var holds []complaint
	if len(s.cvo.unacknowledged) > 0 {
		reason := "AdminAckRequired"
		if s.cvo.atLeast(23) {
			// A gate is one of the update's risks now, and its key cannot be a reason.
			reason = "RiskNameNotCompatibleWithReasonProperty"
		}
		holds = append(holds, complaint{reason, strings.Join(s.cvo.unacknowledged, "\n")})
	}
	if overridden(cv) {
		holds = append(holds, complaint{
			overridesSet, "Disabling ownership via cluster version overrides prevents upgrades. Please remove overrides before continuing.",
		})
	}
	for _, operator := range snapshot.All[*configv1.ClusterOperator](s.Cluster) {
		if upgradeable := platform.OperatorCondition(operator, "Upgradeable"); upgradeable.False() {
			holds = append(holds, complaint{upgradeable.Reason,
				fmt.Sprintf("Cluster operator %s should not be upgraded between minor versions: %s", operator.Name, upgradeable.Message)})
		}
	}
	progressing := platform.VersionCondition(cv, "Progressing")
	justEnded := progressing.False() && time.Since(progressing.Since) < platform.Simulate(upgradeableLag)
	if s.cvo.atLeast(19) && (progressing.True() || justEnded) {
		holds = append(holds, complaint{
			updateInProgress, "An update is already in progress and the details are in the Progressing condition",
		})
	}
	status := conditions{&cv.Status.Conditions}
	switch len(holds) {
	case 0:
		status.remove("Upgradeable")
	case 1:
		status.set("Upgradeable", false, holds[0].reason, holds[0].message)
	default:
		var reasons, messages []string
		for _, hold := range holds {
			reasons, messages = append(reasons, hold.reason), append(messages, hold.message)
		}
		status.set("Upgradeable", false, "MultipleReasons", fmt.Sprintf(
			"Cluster should not be upgraded between minor versions for multiple reasons: %s\n* %s",
			strings.Join(reasons, ","), strings.Join(messages, "\n* ")))
	}
}

func overridden(cv *configv1.ClusterVersion) bool {
	return slices.ContainsFunc(cv.Spec.Overrides, func(override configv1.ComponentOverride) bool { return override.Unmanaged })
}

// preconditions gives the failure that blocks a release, and the one that only warns.
func (s *Simulator) preconditions(cv *configv1.ClusterVersion, target release.Version) (blocking, warning string) {
	failed := func(name, reason, message string) string {
		return fmt.Sprintf("Precondition %q failed because of %q: %s", "ClusterVersion"+name, reason, message)
	}
	current, _ := release.Parse(s.cvo.loaded.Version)
	completed, _ := lastCompleted(cv)
	minorHop := target.Minor().Compare(current.Minor()) > 0
	upgradeable := platform.VersionCondition(cv, "Upgradeable")
	rollback := len(cv.Status.History) > 1 && cv.Status.History[1].Version == target.String() && target.Minor() == current.Minor()
	switch {
	case s.cvo.atLeast(14) && target.Compare(current) < 0 && !rollback:
		return failed("Rollback", "LowDesiredVersion", fmt.Sprintf("%s is less than the current target %s", target, current)), ""
	case s.cvo.atLeast(19) && current.Minor().Skips(target.Minor()) && target.Minor().X > current.Minor().X:
		return failed("GiantHop",
			"MajorVersionUpdate", fmt.Sprintf("%s has a larger major version than the current target %s", target, current)), ""
	case s.cvo.atLeast(19) && current.Minor().Skips(target.Minor()):
		return failed("GiantHop", "MultipleMinorVersionsUpdate",
			fmt.Sprintf("%s is more than one minor version beyond the current target %s", target, current)), ""
	case s.cvo.atLeast(3) && upgradeable.False() && (minorHop || (overridden(cv) && !s.cvo.atLeast(22))):
		return failed("Upgradeable", upgradeable.Reason, upgradeable.Message), ""
	case s.cvo.atLeast(8) && !s.cvo.atLeast(15) && minorHop && s.Timers.Held("backup "+target.String(), true) < etcdBackup:
		return `Precondition "EtcdRecentBackup" failed because of "ControllerStarted": the backup has not finished`, ""
	case s.cvo.atLeast(19) && !minorHop && completed.Minor() != current.Minor():
		return "", failed("Upgradeable", "MinorVersionClusterUpdateInProgress",
			fmt.Sprintf("Retarget to %s while a minor level update from %s to %s is in progress", target, completed, current))
	}
	return "", ""
}
