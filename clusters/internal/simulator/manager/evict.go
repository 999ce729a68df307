package manager

import (
	"context"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/kubectl/pkg/drain"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

const evictionRetry = 400 * time.Millisecond

// nodeDrain is what is remembered of a drain that is under way.
type nodeDrain struct {
	// pods are those that it found at first, and waits for. One that tolerates the cordon may come straight back.
	pods sets.Set[types.UID]
	// api is the version of the eviction API that it uses.
	api schema.GroupVersion
	// tried is when it last asked, and allowed how many disruptions its pods' PDBs allowed in the last pass.
	tried   time.Time
	allowed map[types.UID]int32
}

// Evict asks the eviction API to remove a cordoned node's pods, and reports whether none is left.
// It never waits for a pod, since every controller shares one goroutine.
func (s *Manager) Evict(ctx context.Context, node string) (bool, error) {
	underWay := s.drains[node]
	if underWay != nil && !underWay.due(s.Cluster, node) {
		return false, nil
	}
	helper := &drain.Helper{
		Ctx: ctx, Client: s.Clientset, Force: true, IgnoreAllDaemonSets: true, DeleteEmptyDirData: true, GracePeriodSeconds: -1,
		Out: io.Discard, ErrOut: io.Discard,
	}
	list, failures := helper.GetPodsForDeletion(node)
	if len(failures) > 0 {
		return false, failures[0]
	}
	pods := list.Pods()
	if underWay == nil {
		api, err := drain.CheckEvictionSupport(s.Clientset)
		if err != nil {
			return false, err
		}
		underWay = newDrain(pods, api)
		s.drains[node] = underWay
	}
	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !underWay.pods.Has(pod.UID) })
	if len(pods) == 0 {
		delete(s.drains, node)
		return true, nil
	}
	underWay.evict(helper, pods)
	return false, nil
}

func newDrain(pods []corev1.Pod, api schema.GroupVersion) *nodeDrain {
	d := &nodeDrain{pods: sets.New[types.UID](), api: api, allowed: map[types.UID]int32{}}
	for _, pod := range pods {
		d.pods.Insert(pod.UID)
	}
	return d
}

// due reports whether to ask again: when the pods seem to be gone, when a PDB has made room, or after a pause.
func (d *nodeDrain) due(cluster *snapshot.Snapshot, node string) bool {
	remain, roomMade := false, false
	for _, pod := range cluster.PodsOn(node) {
		if !d.pods.Has(pod.UID) {
			continue
		}
		remain = true
		if pod.DeletionTimestamp != nil {
			continue
		}
		for _, pdb := range snapshot.In[*policyv1.PodDisruptionBudget](cluster, pod.Namespace) {
			before, known := d.allowed[pdb.UID]
			roomMade = roomMade || (known && pdb.Status.DisruptionsAllowed > before)
			d.allowed[pdb.UID] = pdb.Status.DisruptionsAllowed
		}
	}
	return !remain || roomMade || time.Since(d.tried) >= evictionRetry
}

// evict asks for all pods side by side, as a real drain does.
func (d *nodeDrain) evict(helper *drain.Helper, pods []corev1.Pod) {
	d.tried = time.Now()
	var evicting sync.WaitGroup
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil {
			continue
		}
		evicting.Go(func() {
			err := helper.EvictPod(pod, d.api)
			if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsTooManyRequests(err) {
				slog.Warn("eviction failed", "pod", pod.Name, "error", err)
			}
		})
	}
	evicting.Wait()
}
