package openshift

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/kubelet"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/manager"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// runNodePools plays HyperShift's operator, and Cluster API below it, for the guest's nodes.
func (s *Simulator) runNodePools(ctx context.Context) []error {
	var failures []error
	for _, before := range snapshot.All[*hyperv1.NodePool](s.management.Cluster) {
		pool := before.DeepCopy()
		nodes := slices.DeleteFunc(slices.Clone(snapshot.All[*corev1.Node](s.Cluster)), func(node *corev1.Node) bool {
			return node.Labels[hyperv1.NodePoolLabel] != pool.Name
		})
		version, invalid := s.poolRelease(pool)
		setNodePoolCondition(pool, hyperv1.NodePoolValidReleaseImageConditionType, invalid == "", invalid)
		if invalid == "" && ptr.Deref(pool.Spec.PausedUntil, "") == "" {
			failures = append(failures, s.roll(ctx, pool, nodes, version))
			summarizeNodePool(pool, nodes, version)
		}
		failures = append(failures, s.management.Publish(ctx, before, pool))
	}
	return failures
}

func (s *Simulator) poolRelease(pool *hyperv1.NodePool) (version release.Version, invalid string) {
	held, _ := s.spec.VersionOf(pool.Spec.Release.Image)
	version, err := release.Parse(held)
	finished, known := lastCompleted(s.Cluster.Version())
	own, ownErr := release.Parse(pool.Status.Version)
	switch {
	case err != nil:
		invalid = "Failed to get release image: manifest unknown"
	case known && version.Minor().Compare(finished.Minor()) > 0:
		invalid = fmt.Sprintf("Failed to get release image: the latest version supported is: %q. Attempting to use: %q", finished, version)
	case ownErr == nil && version.Minor().Compare(own.Minor()) < 0:
		invalid = fmt.Sprintf("Failed to get release image: y-stream downgrade from %q to %q is not supported", own, version)
	}
	return version, invalid
}

func runs(node *corev1.Node, version release.Version) bool {
	return strings.HasSuffix(node.Status.NodeInfo.OSImage, " "+version.String())
}

// roll takes one step towards a pool of the wanted size, all at a release. One node changes at a time.
func (s *Simulator) roll(ctx context.Context, pool *hyperv1.NodePool, nodes []*corev1.Node, version release.Version) error {
	inPlace := pool.Spec.Management.UpgradeType == hyperv1.UpgradeTypeInPlace
	wanted := int(ptr.Deref(pool.Spec.Replicas, 0))
	old := slices.IndexFunc(nodes, func(node *corev1.Node) bool { return !runs(node, version) })
	rebooted := slices.IndexFunc(nodes, func(node *corev1.Node) bool { return node.Annotations[stagedConfigAnnotation] != "" })
	switch {
	case rebooted >= 0:
		return s.reboot(ctx, nodes[rebooted], version)
	case len(nodes) < wanted, old >= 0 && !inPlace && len(nodes) == wanted: // Replace surges by one
		return s.addNode(ctx, pool, version)
	case slices.ContainsFunc(nodes, func(node *corev1.Node) bool { return !platform.NodeReady(node) }):
		return nil
	case old < 0 && len(nodes) == wanted:
		return nil
	}
	node := nodes[max(old, 0)]
	after := node.DeepCopy()
	after.Spec.Unschedulable = true
	if !node.Spec.Unschedulable {
		return s.Patch(ctx, node, after)
	}
	limit := ptr.Deref(pool.Spec.NodeDrainTimeout, metav1.Duration{}).Duration
	drained, err := s.Evict(ctx, node.Name)
	if !drained && (limit == 0 || s.Timers.Held("drain "+node.Name+version.String(), true) < limit) {
		return err
	}
	if len(nodes) > wanted {
		return s.removeNode(ctx, node)
	}
	after.Annotations[stagedConfigAnnotation] = version.String()
	after.Labels[kubelet.PowerLabel] = kubelet.PoweredOff
	return s.Patch(ctx, node, after)
}

func (s *Simulator) reboot(ctx context.Context, node *corev1.Node, version release.Version) error {
	switch {
	case poweredOff(node) && platform.NodeReady(node):
		return s.reportSilence(ctx, node)
	case poweredOff(node):
		return s.boot(ctx, node, version, version.String())
	case !platform.NodeReady(node):
		return nil
	}
	after := node.DeepCopy()
	after.Spec.Unschedulable = false
	delete(after.Annotations, stagedConfigAnnotation)
	delete(after.Annotations, bootedConfigAnnotation)
	return s.Patch(ctx, node, after)
}

// addNode takes the first free name, so that a lagging snapshot makes it create the same node again and not another.
func (s *Simulator) addNode(ctx context.Context, pool *hyperv1.NodePool, version release.Version) error {
	for index := 0; ; index++ {
		node := newNode(platform.Worker, index, version)
		node.Name = fmt.Sprintf("%s-%s-%d", pool.Name, manager.Digest(version.String()), index)
		if s.Cluster.Find(snapshot.RefTo(node)) == nil {
			node.Labels[corev1.LabelHostname] = node.Name
			node.Labels[hyperv1.NodePoolLabel] = pool.Name
			node.Annotations = map[string]string{attachAnnotation: "true"}
			return s.Client.Create(ctx, node)
		}
	}
}

// removeNode also does at once what the pod garbage collector would after a minute.
func (s *Simulator) removeNode(ctx context.Context, node *corev1.Node) error {
	failures := []error{client.IgnoreNotFound(s.Client.Delete(ctx, node))}
	for _, pod := range s.Cluster.PodsOn(node.Name) {
		// The snapshot may be behind, and a StatefulSet gives a replacement the same name.
		err := s.Client.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID})
		if !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

func summarizeNodePool(pool *hyperv1.NodePool, nodes []*corev1.Node, version release.Version) {
	var unhealthy []string
	updated := len(nodes) == int(ptr.Deref(pool.Spec.Replicas, 0))
	for _, node := range nodes {
		updated = updated && runs(node, version) && node.Annotations[stagedConfigAnnotation] == ""
		if !platform.NodeReady(node) {
			unhealthy = append(unhealthy, "Machine "+node.Name+": NodeConditionsFailed")
		}
	}
	pool.Status.Replicas = int32(len(nodes) - len(unhealthy))
	if updated {
		pool.Status.Version = version.String()
	}
	updating := pool.Status.Version != version.String()
	setNodePoolCondition(pool, hyperv1.NodePoolUpdatingVersionConditionType, updating,
		map[bool]string{true: "Updating version in progress. Target version: " + version.String()}[updating])
	setNodePoolCondition(pool, hyperv1.NodePoolUpdatingConfigConditionType, false, "")
	for _, name := range []string{
		hyperv1.NodePoolAllMachinesReadyConditionType, hyperv1.NodePoolAllNodesHealthyConditionType, hyperv1.NodePoolReadyConditionType,
	} {
		setNodePoolCondition(pool, name, len(unhealthy) == 0 && len(nodes) > 0, strings.Join(unhealthy, "\n"))
	}
}

func setNodePoolCondition(pool *hyperv1.NodePool, name string, holds bool, message string) {
	next := hyperv1.NodePoolCondition{
		Type:               name,
		Status:             manager.Status[corev1.ConditionStatus](holds),
		Message:            message,
		LastTransitionTime: metav1.Now(),
		ObservedGeneration: pool.Generation,
	}
	i := slices.IndexFunc(pool.Status.Conditions, func(c hyperv1.NodePoolCondition) bool { return c.Type == name })
	if i < 0 {
		pool.Status.Conditions = append(pool.Status.Conditions, next)
		return
	}
	if before := pool.Status.Conditions[i]; before.Status == next.Status {
		next.LastTransitionTime = before.LastTransitionTime
	}
	pool.Status.Conditions[i] = next
}
