package manager

import (
	"context"
	"io"
	"log/slog"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/kubectl/pkg/drain"
)

const evictionRetry = 400 * time.Millisecond

// Evict asks the eviction API to remove a cordoned node's pods, and reports whether none is left.
// It never blocks, since every controller shares one goroutine.
func (s *Manager) Evict(ctx context.Context, node string) (bool, error) {
	if time.Since(s.Timers["evicted "+node]) < evictionRetry && slices.ContainsFunc(s.Cluster.PodsOn(node), func(pod *corev1.Pod) bool { return s.found[node].Has(pod.UID) }) {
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
	// A drain waits for the pods that it found at first. One that tolerates the cordon may come straight back.
	pods := list.Pods()
	if s.found[node] == nil {
		s.found[node] = sets.New[types.UID]()
		for _, pod := range pods {
			s.found[node].Insert(pod.UID)
		}
	}
	if pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !s.found[node].Has(pod.UID) }); len(pods) == 0 {
		delete(s.found, node)
	}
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
