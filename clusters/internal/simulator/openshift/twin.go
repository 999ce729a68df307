package openshift

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/kubelet"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/manager"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/twin"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const (
	// brokenAnnotation keeps a machine that is off from booting.
	brokenAnnotation = "hopcheck.io/broken"
	// seatingPatience is how long the twin may do nothing before it counts as built.
	seatingPatience = 5 * time.Second
)

// twinMachines gives the captured nodes and pools at a release.
func (s *Simulator) twinMachines(version release.Version) (objects []client.Object) {
	pools := slices.Clone(s.twin.Pools)
	for _, role := range []string{platform.Master, platform.Worker} {
		if !slices.ContainsFunc(pools, func(pool *mcfgv1.MachineConfigPool) bool { return pool.Name == role }) {
			pools = append(pools, newPool(role))
		}
	}
	for _, pool := range pools {
		if pool.Name == platform.Master {
			pool.Labels = labels.Merge(pool.Labels, newPool(platform.Master).Labels)
		}
		objects = append(objects, pool)
	}
	if len(s.twin.Nodes) == 0 {
		return append(objects, s.machines(version)...)
	}
	for _, captured := range s.twin.Nodes {
		pool := cmp.Or(platform.PoolOf(captured, pools), newPool(platform.Worker))
		node := newNode(pool.Name, 0, version)
		node.Name = captured.Name
		node.Spec.Taints = captured.Spec.Taints
		node.Spec.Unschedulable = captured.Spec.Unschedulable
		node.Labels = labels.Merge(map[string]string{corev1.LabelHostname: captured.Name, corev1.LabelOSStable: "linux"}, captured.Labels)
		delete(node.Labels, kubelet.PowerLabel)
		delete(node.Labels, kubelet.RealLabel)
		if platform.PoolOf(captured, pools) == nil {
			node.Annotations, node.Status.NodeInfo.OSImage = nil, "an OS that no pool manages"
		}
		if len(captured.Status.Allocatable) == 0 {
			captured.Status.Capacity = node.Status.Capacity
			captured.Status.Allocatable = node.Status.Allocatable
		}
		node.Status.Capacity = captured.Status.Capacity
		node.Status.Allocatable = captured.Status.Allocatable
		objects = append(objects, node)
	}
	return objects
}

// installTwin adds the captured history and objects to a new cluster.
func (s *Simulator) installTwin(ctx context.Context, cv *configv1.ClusterVersion) error {
	cv.Spec.Overrides = s.twin.Overrides
	if err := s.Client.Update(ctx, cv); err != nil {
		return err
	}
	cv.Status.History, cv.Status.Desired = s.twin.History, s.cvo.loaded
	conditions{&cv.Status.Conditions}.set("Available", true, "", "Done applying "+s.spec.Version)
	err := s.Client.Status().Update(ctx, cv)
	for _, name := range slices.Sorted(maps.Keys(s.twin.Namespaces)) {
		if len(s.twin.Namespaces[name]) > 0 && err == nil {
			err = s.Put(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: s.twin.Namespaces[name]}})
		}
	}
	for _, object := range s.twin.Objects {
		if err == nil {
			err = s.Put(ctx, manager.AtRelease(object, s.spec.Version))
		}
	}
	return err
}

// seatTwin binds the controllers' new pods to the nodes that their originals ran on. Then it
// stops the nodes that were down, starts the scheduler, and lays the overlay on.
func (s *Simulator) seatTwin(ctx context.Context) error {
	free, bound := slices.Clone(s.twin.Seats), map[string]bool{}
	s.untilQuiet(ctx, func() int {
		free = slices.DeleteFunc(free, func(seat twin.Seat) bool { return s.seat(ctx, seat, bound) })
		return len(free)
	})
	for _, captured := range s.twin.Nodes {
		if err := s.stopIfDown(ctx, captured); err != nil {
			return err
		}
	}
	if err := s.plane.ReleaseScheduler(); err != nil {
		return err
	}
	s.awaitWorkloads(ctx)
	for _, object := range s.twin.Overlay {
		if err := s.Overlay(ctx, object); err != nil {
			return err
		}
	}
	if len(s.twin.Overlay) > 0 {
		s.awaitWorkloads(ctx)
	}
	return nil
}

func (s *Simulator) stopIfDown(ctx context.Context, captured *corev1.Node) error {
	if captured.Status.Phase != corev1.NodeTerminated {
		return nil
	}
	bare := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: captured.Name}}
	broken := bare.DeepCopy()
	broken.Labels = map[string]string{kubelet.PowerLabel: kubelet.PoweredOff}
	broken.Annotations = map[string]string{brokenAnnotation: "true"}
	return s.Client.Patch(ctx, broken, client.MergeFrom(bare))
}

// awaitWorkloads covers the namespaces that no goal does. A PDB without its pods would block nothing.
func (s *Simulator) awaitWorkloads(ctx context.Context) {
	s.untilQuiet(ctx, func() int {
		return len(s.keepResidents(ctx)) + len(slices.DeleteFunc(s.Cluster.Workloads(), func(workload snapshot.Object) bool {
			rollout, _ := platform.RolloutOf(workload)
			return rollout.Done()
		}))
	})
}

// untilQuiet calls left until it gives 0, or has given the same for a while.
func (s *Simulator) untilQuiet(ctx context.Context, left func() int) {
	for last, changed := -1, time.Now(); last != 0 && time.Since(changed) < seatingPatience && ctx.Err() == nil; {
		time.Sleep(maxPause) // the snapshot lags our own writes
		if !s.Refresh() {
			changed = time.Now()
		} else if now := left(); now != last {
			last, changed = now, time.Now()
		}
	}
}

// seat reports whether the seat is dealt with.
func (s *Simulator) seat(ctx context.Context, seat twin.Seat, bound map[string]bool) bool {
	pods := s.Cluster.PodsOf(seat.Workload)
	for _, pod := range pods {
		if key := string(pod.UID); pod.Spec.NodeName == "" && !bound[key] && (seat.Workload.Kind != "StatefulSet" || pod.Name == seat.Pod) {
			bound[key] = s.Clientset.CoreV1().Pods(pod.Namespace).Bind(ctx, &corev1.Binding{
				ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Kind: "Node", Name: seat.Node},
			}, metav1.CreateOptions{}) == nil
			return bound[key]
		}
	}
	// A capture in mid-rollout has more pods than the workload wants.
	rollout, exists := platform.RolloutOf(s.Cluster.Find(seat.Workload))
	return exists && len(pods) >= int(rollout.Wanted) &&
		!slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" })
}

// keepResidents plays the kubelets and operators that put static and guard pods back. It gives a result for each that it tried.
func (s *Simulator) keepResidents(ctx context.Context) (results []error) {
	for _, pod := range cmp.Or(s.twin, &twin.Blueprint{}).Residents {
		node := snapshot.Get[*corev1.Node](s.Cluster, "", pod.Spec.NodeName)
		if node != nil && platform.NodeReady(node) && !node.Spec.Unschedulable && s.Cluster.Find(snapshot.RefTo(pod)) == nil {
			results = append(results, s.Client.Create(ctx, pod.DeepCopy()))
		}
	}
	return results
}
