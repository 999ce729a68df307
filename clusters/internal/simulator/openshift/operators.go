package openshift

import (
	"context"
	"errors"
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/manager"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const (
	// inertia is how long real operators bear a problem before they report Degraded.
	inertia          = 2 * time.Minute
	usualBlip        = 200 * time.Millisecond
	blipShare        = 0.2
	slowStartSeconds = 35
)

// complaint is a condition's reason and message. The zero value is none.
type complaint struct{ reason, message string }

// health is what an operator has to report.
type health struct {
	rolledOut bool
	// reconciling is true while it rolls its operands for another reason than a new version.
	reconciling           bool
	unavailable, degraded complaint
}

// operatorOf gives an operator's own Deployment, and where it runs. A hosted cluster's run beside its control plane.
func (s *Simulator) operatorOf(component clusterspec.Component) (*manager.Manager, clusterspec.Operand) {
	operand := clusterspec.Operand{
		Kind:      "Deployment",
		Namespace: component.Namespace,
		Name:      component.Deployment,
		Role:      platform.Master,
		Replicas:  1,
	}
	if s.management == nil {
		return s.Manager, operand
	}
	operand.Namespace = platform.ControlPlaneNamespace(platform.HostedNamespace, s.spec.Name)
	operand.Role = platform.Worker
	return s.management, operand
}

func (s *Simulator) operatorRuns(component clusterspec.Component) (release.Version, bool) {
	if component.Captured {
		return s.handed[component.Name], true
	}
	host, operand := s.operatorOf(component)
	return host.Running(operand.Namespace, operand.Name)
}

// controllerRuns gives the release of the machine-config controller.
func (s *Simulator) controllerRuns() (release.Version, bool) {
	if s.twin != nil {
		return s.handed[platform.MachineConfigName], true
	}
	return s.Running(platform.MachineConfigNamespace, platform.MachineConfigControllerApp)
}

// runOperators plays each cluster operator whose pod runs.
func (s *Simulator) runOperators(ctx context.Context) []error {
	var failures []error
	for _, component := range s.payload {
		version, runs := s.operatorRuns(component)
		if operator := snapshot.Get[*configv1.ClusterOperator](s.Cluster, "", component.Name); runs && operator != nil {
			failures = append(failures, s.runOperator(ctx, component, operator, version))
		}
	}
	return failures
}

func (s *Simulator) runOperator(
	ctx context.Context, component clusterspec.Component, operator *configv1.ClusterOperator, version release.Version,
) error {
	reported := platform.ReportedVersion(operator)
	updating := reported != versionOf(version)
	state, err := s.runOperands(ctx, component, version)
	err = errors.Join(err, s.retryHotly(ctx, component))
	if failure := s.rewrite(ctx, component.Name, version, s.mechanismsOf(version)); failure != nil {
		state.rolledOut = false
		if s.Timers.Held("rewrite "+component.Name+" "+version.String(), true) > platform.Simulate(inertia) {
			state.degraded = complaint{"SyncError", failure.Error()}
		}
	}
	if updating && reported != "" {
		s.addNoise(&state, component.Name+" "+version.String())
		// Every real operator is seen Progressing before it reports its new version.
		state.rolledOut = state.rolledOut && platform.OperatorCondition(operator, "Progressing").True()
	}
	if component.StaticPods {
		s.checkMasters(&state, component)
	}
	if component.StaticPods && updating && reported != "" && !component.Captured {
		installed, installErr := s.installStaticPods(ctx, component, version)
		state.rolledOut, err = state.rolledOut && installed, errors.Join(err, installErr)
	}
	if !updating {
		var restartErr error
		state.reconciling, restartErr = s.restartLate(ctx, component, version)
		err = errors.Join(err, restartErr)
	}
	switch component.Name {
	case "config-operator":
		err = errors.Join(err, s.migrateInfrastructure(ctx, version))
	case "kube-apiserver":
		if state.rolledOut && s.apiServerAt != version.String() {
			return s.restartAPIServer(ctx, version)
		}
	case "storage":
		if !component.Captured {
			err = errors.Join(err, s.runAttacher(ctx, component.Operands[0]))
		}
	case "ingress":
		rolledOut, ingressErr := s.runIngressControllers(ctx, version)
		state.rolledOut = state.rolledOut && rolledOut
		err = errors.Join(err, ingressErr)
	case "insights":
		err = errors.Join(err, s.gather(ctx, component, version))
	case "operator-lifecycle-manager":
		err = errors.Join(err, s.olm.Reconcile(ctx, version))
	case platform.MachineConfigName:
		s.checkPools(&state, version, updating)
	}

	return errors.Join(err, s.reportHealth(ctx, component, operator, state, version))
}

// reportHealth writes an operator's status.
func (s *Simulator) reportHealth(
	ctx context.Context, component clusterspec.Component, operator *configv1.ClusterOperator, state health, version release.Version,
) error {
	reported, after := platform.ReportedVersion(operator), operator.DeepCopy()
	status := conditions{&after.Status.Conditions}
	available := state.unavailable.reason == "" && (reported != "" || state.rolledOut)
	status.set("Available", available, orAsExpected(state.unavailable), state.unavailable.message)
	status.set("Degraded", state.degraded.reason != "", orAsExpected(state.degraded), state.degraded.message)
	switch {
	case reported != versionOf(version) && !state.rolledOut:
		status.set("Progressing", true, "Updating", "Working towards "+version.String())
	case state.reconciling:
		status.set("Progressing", true, "NewGeneration", "Rolling out a change of configuration")
	default:
		status.set("Progressing", false, "AsExpected", "")
		after.Status.Versions = []configv1.OperandVersion{{Name: platform.OperatorVersion, Version: versionOf(version)}}
	}
	switch {
	case component.Name == platform.MachineConfigName && s.degradedPool() != nil:
		status.set("Upgradeable", false, "DegradedPool", "One or more machine config pools are degraded")
	case component.GateReason+component.GateMessage == "":
		status.set("Upgradeable", true, "AsExpected", "")
	case !platform.OperatorCondition(operator, "Upgradeable").Present(): // a person may lift it
		status.set("Upgradeable", false, component.GateReason, component.GateMessage)
	}
	after.Status.RelatedObjects = relatedObjects(component)
	return s.Publish(ctx, operator, after)
}

func orAsExpected(c complaint) string {
	if c.reason == "" {
		return "AsExpected"
	}
	return c.reason
}

func relatedObjects(component clusterspec.Component) []configv1.ObjectReference {
	var related []configv1.ObjectReference
	for _, namespace := range namespacesOf(component) {
		related = append(related, configv1.ObjectReference{Resource: "namespaces", Name: namespace})
	}
	if component.Name == platform.MachineConfigName {
		related = append(related, configv1.ObjectReference{Group: mcfgv1.GroupName, Resource: "machineconfigpools"})
	}
	return related
}

func (s *Simulator) runOperands(ctx context.Context, component clusterspec.Component, version release.Version) (health, error) {
	state := health{rolledOut: true}
	var failures []error
	for _, operand := range component.Operands {
		done, err := s.Deploy(ctx, s.configured(operand, version), version.String())
		state.rolledOut, failures = state.rolledOut && done, append(failures, err)

		ref := snapshot.Ref{Kind: operand.Kind, Namespace: operand.Namespace, Name: operand.Name}
		rollout, exists := platform.RolloutOf(s.Cluster.Find(ref))
		if s.Timers.Held("short "+ref.String(), exists && rollout.Available < rollout.Wanted) > platform.Simulate(inertia) {
			state.degraded = complaint{operand.Kind + "Unavailable", fmt.Sprintf("%d of %d requested instances are unavailable for %s.%s",
				rollout.Wanted-rollout.Available, rollout.Wanted, operand.Name, operand.Namespace)}
			if rollout.Available == 0 {
				state.unavailable = state.degraded
			}
		}
	}
	return state, errors.Join(failures...)
}

// configured adds to an operand what depends on the cluster.
func (s *Simulator) configured(operand clusterspec.Operand, version release.Version) clusterspec.Operand {
	if operand.Name == s.mechanismsOf(version).SlowStart && version.String() != s.spec.Version {
		operand.StartSeconds = slowStartSeconds
	}
	switch operand.Name {
	case platform.MachineConfigDaemonName:
		if daemonPulls(version) && (!s.mechanismsOf(version).DaemonLacksProxy || version.String() == s.spec.Version) {
			operand.Env = s.proxyVariables()
		}
	case registryName:
		if s.hasStorage(version) {
			operand.Claim = registryClaim
		}
	}
	return operand
}

// addNoise makes some operators blip as they update, as real ones do in healthy upgrades.
func (s *Simulator) addNoise(state *health, subject string) {
	roll := s.chance("blip " + subject)
	if s.spec.Seed == 0 || roll >= blipShare || s.Timers.Held("blip "+subject, true) > s.jitter(subject, usualBlip) {
		return
	}
	state.rolledOut = false
	blip := complaint{"SyncError", "the server is currently unable to handle the request"}
	if roll < blipShare/2 {
		state.unavailable = blip
	} else {
		state.degraded = blip
	}
}

func (s *Simulator) restartAPIServer(ctx context.Context, version release.Version) error {
	if err := s.plane.MoveTo(ctx, version); err != nil {
		return err
	}
	s.apiServerAt = version.String()
	return s.RestartKubelets(ctx)
}
