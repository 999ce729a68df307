package openshift

import (
	"context"
	"errors"
	"fmt"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/kubelet"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/machineconfig"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/manager"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// These stand for a machine's disk: the config that its next boot will use, and that its last one did.
const (
	stagedConfigAnnotation = "hopcheck.io/staged-config"
	bootedConfigAnnotation = "hopcheck.io/booted-config"
)

// refusedConfigAnnotation stands for the daemon's memory of the config that it gave up on.
const refusedConfigAnnotation = "hopcheck.io/refused-config"

// runDaemons plays each machine, and the machine-config daemon on it.
func (s *Simulator) runDaemons(ctx context.Context) []error {
	var failures []error
	for _, node := range snapshot.All[*corev1.Node](s.Cluster) {
		failures = append(failures, s.runDaemon(ctx, node))
	}
	return failures
}

func (s *Simulator) runDaemon(ctx context.Context, node *corev1.Node) error {
	config := platform.ConfigOf(node)
	rendered := snapshot.Get[*mcfgv1.MachineConfig](s.Cluster, "", config.Desired)
	switch {
	case poweredOff(node) && platform.NodeReady(node):
		return s.reportSilence(ctx, node)
	case s.kubeletHangs(node):
		return s.hangKubelet(ctx, node)
	case poweredOff(node) && rendered != nil && node.Annotations[stagedConfigAnnotation] == config.Desired:
		return s.boot(ctx, node, machineconfig.ReleaseOf(rendered), config.Desired)
	case poweredOff(node) && node.Annotations[stagedConfigAnnotation] == "":
		if current := snapshot.Get[*mcfgv1.MachineConfig](s.Cluster, "", config.Current); current != nil {
			return s.boot(ctx, node, machineconfig.ReleaseOf(current), config.Current)
		}
		return nil
	case !poweredOff(node) && slices.ContainsFunc(s.Cluster.PodsOn(node.Name), func(pod *corev1.Pod) bool {
		return kubelet.AsksForReboot(pod, node.Status.NodeInfo.BootID)
	}):
		after := node.DeepCopy()
		after.Labels[kubelet.PowerLabel] = kubelet.PoweredOff
		return s.Patch(ctx, node, after)
	case poweredOff(node) || !platform.NodeReady(node) || (s.twin == nil && s.daemonOn(node) == nil):
		return nil
	}
	refused := node.Annotations[refusedConfigAnnotation]
	retargeted := refused != "" && refused != config.Desired
	if !config.Updating() && !retargeted {
		return nil
	}
	after := node.DeepCopy()
	var err error
	switch {
	case retargeted:
		after.Annotations[platform.StateAnnotation] = platform.StateDone
		after.Annotations[platform.ReasonAnnotation] = ""
		delete(after.Annotations, refusedConfigAnnotation)
	case rendered == nil:
		degrade(after, fmt.Sprintf("machineconfig.machineconfiguration.openshift.io %q not found", config.Desired))
	case s.mechanisms.EditedFiles[node.Name] != "":
		degrade(after, fmt.Sprintf("unexpected on-disk state validating against %s: content mismatch for file %q",
			config.Current, s.mechanisms.EditedFiles[node.Name]))
	case node.Annotations[bootedConfigAnnotation] == config.Desired:
		s.finishUpdate(after, machineconfig.ReleaseOf(rendered))
	case config.State == platform.StateDone || config.State == platform.StateUnreconcilable:
		err = s.takeConfig(ctx, after, rendered)
	default:
		err = s.beginUpdate(ctx, after, rendered)
	}
	if err != nil {
		return err
	}
	return s.Patch(ctx, node, after)
}

// takeConfig refuses a node's desired config, applies it in place, or begins the update that reboots into it.
func (s *Simulator) takeConfig(ctx context.Context, node *corev1.Node, rendered *mcfgv1.MachineConfig) error {
	from, fromErr := s.wholeConfig(ctx, platform.ConfigOf(node).Current)
	to, toErr := s.wholeConfig(ctx, rendered.Name)
	if err := errors.Join(fromErr, toErr); err != nil {
		return err
	}
	if from == nil {
		return s.beginUpdate(ctx, node, rendered)
	}
	switch refusal := machineconfig.Reconcilable(from.Spec, to.Spec); {
	case refusal != nil:
		degrade(node, fmt.Sprintf("can't reconcile config %s with %s: %v: unreconcilable", from.Name, to.Name, refusal))
		node.Annotations[platform.StateAnnotation] = platform.StateUnreconcilable
	case machineconfig.NeedsReboot(from, to):
		return s.beginUpdate(ctx, node, rendered)
	default:
		node.Annotations[platform.CurrentConfigAnnotation] = to.Name
		delete(node.Annotations, bootedConfigAnnotation)
	}
	return nil
}

func (s *Simulator) daemonOn(node *corev1.Node) *corev1.Pod {
	for _, pod := range s.Cluster.PodsOn(node.Name) {
		if pod.Labels[manager.AppLabel] == platform.MachineConfigDaemonName && platform.PodServing(pod) {
			return pod
		}
	}
	return nil
}

// The controller drains on the daemon's behalf from 4.11. Before that no annotation shows a drain.
func controllerDrains(version release.Version) bool { return version.Minor().AtLeast(4, 11) }

// beginUpdate takes a node one step from Done, through its drain, to powered off.
func (s *Simulator) beginUpdate(ctx context.Context, node *corev1.Node, rendered *mcfgv1.MachineConfig) error {
	version := machineconfig.ReleaseOf(rendered)
	config := platform.ConfigOf(node)
	drains := s.spec.Topology() != scenario.SingleNode
	switch {
	case config.State == platform.StateDone || config.State == platform.StateUnreconcilable:
		node.Annotations[platform.StateAnnotation] = platform.StateWorking
		node.Annotations[platform.ReasonAnnotation] = ""
		if drains && controllerDrains(version) {
			node.Annotations[platform.DesiredDrainAnnotation] = "drain-" + config.Desired
		}
	case drains && !node.Spec.Unschedulable:
		node.Spec.Unschedulable = true
	case drains && !config.Drained():
		drained, err := s.drain(ctx, node, version)
		if !drained {
			return err
		}
		if controllerDrains(version) {
			node.Annotations[platform.AppliedDrainAnnotation] = "drain-" + config.Desired
			return nil
		}
		fallthrough
	default:
		if err := machineconfig.CheckExtensions(rendered.Spec); err != nil {
			degrade(node, err.Error())
			return nil
		}
		if err := s.pullOS(ctx, node, version); err != nil {
			degrade(node, fmt.Sprintf("failed to update OS to %s: %v", clusterspec.Image("os", version.String()), err))
			return nil
		}
		node.Annotations[platform.StateAnnotation] = platform.StateWorking
		node.Annotations[platform.ReasonAnnotation] = ""
		node.Annotations[stagedConfigAnnotation] = config.Desired
		node.Labels[kubelet.PowerLabel] = kubelet.PoweredOff
	}
	return nil
}

// finishUpdate takes a node that has booted its new config one step towards Done. It is uncordoned before it says so.
func (s *Simulator) finishUpdate(node *corev1.Node, version release.Version) {
	config := platform.ConfigOf(node)
	request := "uncordon-" + config.Desired
	_, controllerRuns := s.controllerRuns()
	switch {
	case controllerDrains(version) && config.DesiredDrain != request:
		node.Annotations[platform.DesiredDrainAnnotation] = request
	case controllerDrains(version) && config.AppliedDrain != request && !controllerRuns:
		// The request waits for the controller.
	case node.Spec.Unschedulable:
		node.Spec.Unschedulable = false
	case controllerDrains(version) && config.AppliedDrain != request:
		node.Annotations[platform.AppliedDrainAnnotation] = request
	default:
		node.Annotations[platform.CurrentConfigAnnotation] = config.Desired
		node.Annotations[platform.StateAnnotation] = platform.StateDone
		delete(node.Annotations, stagedConfigAnnotation)
		delete(node.Annotations, refusedConfigAnnotation)
		delete(node.Annotations, bootedConfigAnnotation)
		if node.Name == s.mechanisms.PanicsOnce {
			node.Labels[kubelet.PowerLabel] = kubelet.PoweredOff
		}
	}
}

func degrade(node *corev1.Node, reason string) {
	node.Annotations[platform.StateAnnotation] = platform.StateDegraded
	node.Annotations[platform.ReasonAnnotation] = reason
	node.Annotations[refusedConfigAnnotation] = platform.ConfigOf(node).Desired
}

func (s *Simulator) drain(ctx context.Context, node *corev1.Node, version release.Version) (bool, error) {
	// Before 4.6 a drain has no time limit, and the node stays Working for ever.
	lasted := s.Timers.Held("drain "+node.Status.NodeInfo.BootID, true)
	if lasted > platform.Simulate(platform.DrainDeadline) && version.Minor().AtLeast(4, 6) {
		degrade(node, fmt.Sprintf("failed to drain node: %s after 1 hour. "+
			"Please see machine-config-controller logs for more information", node.Name))
	}
	if _, runs := s.controllerRuns(); !runs && controllerDrains(version) {
		return false, nil
	}
	return s.Evict(ctx, node.Name)
}
