package openshift

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/kubectl/pkg/drain"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const evictionRetry = 400 * time.Millisecond

// drain asks the eviction API to remove a cordoned node's pods, and reports whether none is left.
// It never blocks, since every controller shares one goroutine.
func (s *StandIn) drain(ctx context.Context, node *corev1.Node, version release.Version) (bool, error) {
	subject := "drain " + node.Name + " " + version.String()
	// Before 4.6 a drain has no time limit, and the node stays Working for ever.
	if s.timers.held(subject, true) > platform.Simulate(platform.DrainDeadline) && version.Minor().AtLeast(4, 6) {
		degrade(node, fmt.Sprintf("failed to drain node: %s after 1 hour. Please see machine-config-controller logs for more information", node.Name))
	}
	if _, runs := s.running(platform.MachineConfigNamespace, platform.MachineConfigControllerApp); !runs && controllerDrains(version) {
		return false, nil
	}
	due := s.timers.held(subject+" retry", true)
	if due > time.Millisecond && due < evictionRetry && slices.ContainsFunc(s.cluster.PodsOn(node.Name), platform.Evictable) {
		return false, nil
	}
	s.timers[subject+" retry"] = time.Now()

	helper := &drain.Helper{
		Ctx: ctx, Client: s.clientset, Force: true, IgnoreAllDaemonSets: true, DeleteEmptyDirData: true, GracePeriodSeconds: -1,
		Out: io.Discard, ErrOut: io.Discard,
	}
	list, failures := helper.GetPodsForDeletion(node.Name)
	if len(failures) > 0 {
		return false, failures[0]
	}
	api, err := drain.CheckEvictionSupport(s.clientset)
	if err != nil {
		return false, err
	}
	pods := list.Pods()
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil {
			continue
		}
		if err := helper.EvictPod(pod, api); err != nil && !apierrors.IsNotFound(err) && !apierrors.IsTooManyRequests(err) {
			slog.Warn("eviction failed", "pod", pod.Name, "error", err)
		}
	}
	return len(pods) == 0, nil
}
