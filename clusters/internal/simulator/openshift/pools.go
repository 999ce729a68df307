package openshift

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/manager"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const updateTaint = "UpdateInProgress"

// runPools plays the machine-config controller, while its pod runs.
func (s *Simulator) runPools(ctx context.Context) []error {
	version, runs := s.controllerRuns()
	if !runs {
		return nil
	}
	pools := snapshot.All[*mcfgv1.MachineConfigPool](s.Cluster)
	members := map[*mcfgv1.MachineConfigPool][]*corev1.Node{}
	for _, node := range snapshot.All[*corev1.Node](s.Cluster) {
		pool := platform.PoolOf(node, pools)
		members[pool] = append(members[pool], node)
	}
	// Nothing is rendered until the snapshot shows all that the controller generates.
	generated, err := s.putTemplates(ctx, version)
	failures := []error{err}
	generators := s.generators(version.Minor())
	for _, g := range generators {
		shown, err := s.runGenerator(ctx, g, version)
		generated = generated && shown
		failures = append(failures, err)
	}
	for _, pool := range pools {
		after := pool.DeepCopy()
		held := slices.ContainsFunc(generators, func(g generator) bool { return g.Holds(pool, version.Minor()) })
		if generated && !held {
			changing, err := s.render(ctx, pool, &after.Status, version)
			failures = append(failures, err)
			if changing {
				continue
			}
		}
		if pool.Spec.Configuration.Name != "" {
			summarize(after, members[pool])
		}
		failures = append(failures, s.Publish(ctx, pool, after))
		if !pool.Spec.Paused && snapshot.Get[*mcfgv1.MachineConfig](s.Cluster, "", pool.Spec.Configuration.Name) != nil {
			failures = append(failures, s.assign(ctx, pool, members[pool], version)...)
		}
	}
	return failures
}

// assign hands the pool's config to as many nodes as may be down, by zone and then oldest first.
func (s *Simulator) assign(ctx context.Context, pool *mcfgv1.MachineConfigPool, nodes []*corev1.Node, version release.Version) []error {
	target, slots := pool.Spec.Configuration.Name, platform.MaxUnavailable(pool, len(nodes))
	if pool.Name == s.mechanisms.UnlimitedPool {
		slots = len(nodes)
	}
	if s.waitsForQuorum(pool.Name, version) {
		slots = 0
	}
	// A node that has refused another config, and is otherwise well, may be given this one.
	busy := func(node *corev1.Node) bool {
		config := platform.ConfigOf(node)
		refused := config.Failed() && config.Desired != target && platform.NodeReady(node) && !node.Spec.Unschedulable
		return platform.Unavailable(node) && !refused
	}
	for _, node := range nodes {
		if busy(node) {
			slots--
		}
	}
	slices.SortStableFunc(nodes, func(a, b *corev1.Node) int {
		return cmp.Or(cmp.Compare(a.Labels[corev1.LabelTopologyZone], b.Labels[corev1.LabelTopologyZone]),
			a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
	})
	var failures []error
	for _, node := range nodes {
		isUpdateTaint := func(taint corev1.Taint) bool { return taint.Key == updateTaint }
		assigned := platform.ConfigOf(node).Desired == target
		tainted := slices.ContainsFunc(node.Spec.Taints, isUpdateTaint)
		if assigned && !tainted {
			continue
		}
		after := node.DeepCopy()
		switch {
		case assigned: // the pool has gone back before the node's turn came
			after.Spec.Taints = slices.DeleteFunc(after.Spec.Taints, isUpdateTaint)
		case slots > 0 && !busy(node):
			slots--
			metav1.SetMetaDataAnnotation(&after.ObjectMeta, platform.DesiredConfigAnnotation, target)
			after.Spec.Taints = slices.DeleteFunc(after.Spec.Taints, isUpdateTaint)
		case version.Minor().AtLeast(4, 10) && !tainted:
			after.Spec.Taints = append(after.Spec.Taints, corev1.Taint{Key: updateTaint, Effect: corev1.TaintEffectPreferNoSchedule})
		}
		failures = append(failures, s.Patch(ctx, node, after))
	}
	return failures
}

func summarize(pool *mcfgv1.MachineConfigPool, nodes []*corev1.Node) {
	status, target := &pool.Status, pool.Spec.Configuration.Name
	status.ObservedGeneration = pool.Generation
	status.MachineCount = 0
	status.UpdatedMachineCount = 0
	status.ReadyMachineCount = 0
	status.UnavailableMachineCount = 0
	status.DegradedMachineCount = 0
	var complaints []string
	for _, node := range nodes {
		config := platform.ConfigOf(node)
		status.MachineCount++
		updated := config.Current == target && !config.Updating() && !config.Failed()
		if updated {
			status.UpdatedMachineCount++
		}
		if platform.Unavailable(node) {
			status.UnavailableMachineCount++
		} else if updated {
			status.ReadyMachineCount++
		}
		if config.Failed() {
			status.DegradedMachineCount++
			complaints = append(complaints, fmt.Sprintf("Node %s is reporting: %q", node.Name, config.Reason))
		}
	}
	finished := status.ReadyMachineCount == status.MachineCount
	degraded := len(complaints) > 0
	updatedMessage := ""
	updatingMessage := "All nodes are updating to " + target
	degradedReason := ""
	switch {
	case finished:
		status.Configuration = pool.Spec.Configuration
		updatedMessage, updatingMessage = "All nodes are updated with "+target, ""
	case pool.Spec.Paused:
		updatingMessage = "Pool is paused; will not update to " + target
	}
	if degraded {
		degradedReason = fmt.Sprintf("%d nodes are reporting degraded status on sync", len(complaints))
	}
	setPoolCondition(status, mcfgv1.MachineConfigPoolUpdated, finished, "", updatedMessage)
	setPoolCondition(status, mcfgv1.MachineConfigPoolUpdating, !finished && !pool.Spec.Paused, "", updatingMessage)
	setPoolCondition(status, mcfgv1.MachineConfigPoolNodeDegraded, degraded, degradedReason, strings.Join(complaints, ", "))
	setPoolCondition(status, mcfgv1.MachineConfigPoolDegraded, degraded || platform.PoolCondition(pool, "RenderDegraded").True(), "", "")
}

func setPoolCondition(
	status *mcfgv1.MachineConfigPoolStatus, name mcfgv1.MachineConfigPoolConditionType, holds bool, reason, message string,
) {
	i := slices.IndexFunc(status.Conditions, func(c mcfgv1.MachineConfigPoolCondition) bool { return c.Type == name })
	if i < 0 {
		i = len(status.Conditions)
		status.Conditions = append(status.Conditions, mcfgv1.MachineConfigPoolCondition{Type: name})
	}
	condition, value := &status.Conditions[i], manager.Status[corev1.ConditionStatus](holds)
	if condition.Status != value {
		condition.Status, condition.LastTransitionTime = value, metav1.Now()
	}
	condition.Reason, condition.Message = reason, message
}
