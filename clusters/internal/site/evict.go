package site

import (
	"context"
	"io"
	"log/slog"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/kubectl/pkg/drain"

	"github.com/hopcheck/hopcheck/internal/platform"
)

const evictionRetry = 400 * time.Millisecond

// Evict asks the eviction API to remove a cordoned node's pods, and reports whether none is left.
// It never blocks, since every controller shares one goroutine.
func (s *Site) Evict(ctx context.Context, node string) (bool, error) {
	if time.Since(s.Timers["evicted "+node]) < evictionRetry && slices.ContainsFunc(s.Cluster.PodsOn(node), platform.Evictable) {
		return false, nil
	}
	s.Timers["evicted "+node] = time.Now()
	helper := &drain.Helper{
		Ctx: ctx, Client: s.Clientset, Force: true, IgnoreAllDaemonSets: true, DeleteEmptyDirData: true, GracePeriodSeconds: -1,
		Out: io.Discard, ErrOut: io.Discard,
	}
	list, failures := helper.GetPodsForDeletion(node)
	if len(failures) > 0 {
		return false, failures[0]
	}
	api, err := drain.CheckEvictionSupport(s.Clientset)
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
