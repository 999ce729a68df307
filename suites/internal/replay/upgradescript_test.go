package replay

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/yaml"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const (
	scriptedVersion = "4.8.2"
	// The operators take two hours, and then three masters and three workers take the third.
	operatorsTime = 2 * time.Hour
	nodeTime      = 20 * time.Minute
	// podTime is how long a pod takes from its deletion until its successor is ready.
	podTime = 24 * time.Second
)

// upgradeScript writes the watch events of a healthy three-hour update of a captured cluster, with that cluster's whole objects.
//
// Each rollout, eviction and reboot changes its objects at least as often as in the recordings of the real
// machine-config operator. Between them the kubelets report each minute, the catalogs' pods are replaced every
// ten minutes, and the operators rewrite their conditions. Leases are left out, since no run watches them.
type upgradeScript struct {
	g       *WithT
	out     *json.Encoder
	now     time.Time
	cluster map[snapshot.Ref]snapshot.Object
	// agenda is in the order of its times.
	agenda []scriptStep
	// events counts those that have been written, and drawn the random names that have been made.
	events, drawn int
}

type scriptStep struct {
	at time.Time
	do func()
}

// writeUpgrade gives the number of events that it has written.
func writeUpgrade(tb testing.TB, capture, path string) int {
	file, err := os.Create(path)
	s := &upgradeScript{g: NewWithT(tb), out: json.NewEncoder(file), cluster: map[snapshot.Ref]snapshot.Object{}}
	s.g.Expect(err).NotTo(HaveOccurred())
	defer file.Close()
	s.now = time.Date(2021, time.August, 3, 12, 0, 0, 0, time.UTC)
	s.load(capture)
	s.after(2*time.Minute, s.update)
	s.keepBusy(operatorsTime + 3*nodeTime)
	for len(s.agenda) > 0 {
		next := s.agenda[0]
		s.agenda, s.now = s.agenda[1:], next.at
		next.do()
	}
	return s.events
}

// load reads the capture's files itself, since snapshot.ReadCapture keeps less of an object than a watch does.
func (s *upgradeScript) load(capture string) {
	builder, kinds := snapshot.NewBuilder(), map[string]bool{}
	add := func(object runtime.Object) error {
		kind := object.GetObjectKind().GroupVersionKind().Kind
		kinds[kind] = true
		data, err := json.Marshal(object)
		s.g.Expect(err).NotTo(HaveOccurred())
		s.g.Expect(builder.Apply(snapshot.Change{Type: "COVERAGE", Kind: kind, Coverage: snapshot.Complete})).To(Succeed())
		return builder.Apply(snapshot.Change{Type: string(watch.Added), Object: data})
	}
	s.g.Expect(filepath.WalkDir(capture, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".yaml" {
			return err
		}
		data, err := os.ReadFile(path)
		s.g.Expect(err).NotTo(HaveOccurred())
		var object unstructured.Unstructured
		s.g.Expect(yaml.Unmarshal(data, &object.Object)).To(Succeed())
		if object.IsList() {
			return object.EachListItem(add)
		}
		return add(&object)
	})).To(Succeed())
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		for _, object := range builder.Snapshot(s.now).OfKind(kind) {
			s.put(object)
		}
	}
}

// after adds up to a second, since real controllers do not act in step.
func (s *upgradeScript) after(span time.Duration, do func()) {
	jitter, _ := strconv.ParseInt(s.random()[:4], 16, 64)
	at := s.now.Add(span + time.Duration(jitter%1000)*time.Millisecond)
	place := sort.Search(len(s.agenda), func(i int) bool { return s.agenda[i].at.After(at) })
	s.agenda = slices.Insert(s.agenda, place, scriptStep{at, do})
}

// inTurn makes one change to an object after another, a pause apart.
func (s *upgradeScript) inTurn(object snapshot.Object, pause time.Duration, changes ...func()) {
	for i, change := range changes {
		s.after(time.Duration(i)*pause, func() {
			if s.cluster[snapshot.RefTo(object)] == object {
				change()
				s.put(object)
			}
		})
	}
}

// random gives text that no compressor can foresee, as real UIDs and digests are.
func (s *upgradeScript) random() string {
	s.drawn++
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strconv.Itoa(s.drawn))))
}

func (s *upgradeScript) stamp() metav1.Time { return metav1.NewTime(s.now) }

func (s *upgradeScript) put(object snapshot.Object) {
	event := watch.Modified
	if s.cluster[snapshot.RefTo(object)] == nil {
		event = watch.Added
	}
	s.cluster[snapshot.RefTo(object)] = object
	s.write(event, object)
}

func (s *upgradeScript) remove(object snapshot.Object) {
	delete(s.cluster, snapshot.RefTo(object))
	s.write(watch.Deleted, object)
}

func (s *upgradeScript) write(event watch.EventType, object snapshot.Object) {
	s.events++
	object.SetResourceVersion(strconv.Itoa(s.events))
	data, err := json.Marshal(object)
	s.g.Expect(err).NotTo(HaveOccurred())
	s.g.Expect(s.out.Encode(line{Time: s.now, Change: snapshot.Change{Type: string(event), Object: data}})).To(Succeed())
}

// state gives the script's own objects, which it may change.
func (s *upgradeScript) state() *snapshot.Snapshot {
	return snapshot.New(s.now, slices.Collect(maps.Values(s.cluster))...)
}

// keepBusy plays what goes on in any cluster, until some time after the update.
func (s *upgradeScript) keepBusy(span time.Duration) {
	state := s.state()
	for at := time.Minute; at < span+10*time.Minute; at += time.Minute {
		for i, node := range snapshot.All[*corev1.Node](state) {
			s.after(at+time.Duration(i)*9*time.Second, func() {
				for j := range node.Status.Conditions {
					node.Status.Conditions[j].LastHeartbeatTime = s.stamp()
				}
				s.put(node)
			})
		}
	}
	for at := 5 * time.Minute; at < span; at += 10 * time.Minute {
		s.after(at, func() {
			state := s.state()
			for _, pod := range snapshot.In[*corev1.Pod](state, "openshift-marketplace") {
				if state.WorkloadOf(pod).Kind != "Deployment" {
					s.replace(state, pod, func(*corev1.Pod) {})
				}
			}
		})
	}
}

func (s *upgradeScript) update() {
	state := s.state()
	cv, operators := state.Version(), snapshot.All[*configv1.ClusterOperator](state)
	target := configv1.Release{Version: scriptedVersion, Image: "quay.io/ocp/release@sha256:" + s.random()}
	s.inTurn(cv, 10*time.Second,
		func() { cv.Spec.DesiredUpdate = &configv1.Update{Version: target.Version, Image: target.Image} },
		func() {
			begun := configv1.UpdateHistory{State: configv1.PartialUpdate, Version: target.Version, Image: target.Image, StartedTime: s.stamp()}
			cv.Status.Desired, cv.Status.History = target, slices.Insert(cv.Status.History, 0, begun)
			s.setProgressing(cv.Status.Conditions, configv1.ConditionTrue, "Working towards "+target.Version)
		})
	rolled := map[snapshot.Object]bool{}
	turn := operatorsTime / time.Duration(len(operators))
	for i, operator := range operators {
		var operands []snapshot.Object
		for _, workload := range state.Workloads() {
			namespace := configv1.ObjectReference{Resource: "namespaces", Name: workload.GetNamespace()}
			if slices.Contains(operator.Status.RelatedObjects, namespace) && !rolled[workload] {
				operands, rolled[workload] = append(operands, workload), true
			}
		}
		s.after(time.Duration(i)*turn+30*time.Second, func() { s.updateOperator(cv, operator, operands, i) })
	}
	for _, pool := range snapshot.All[*mcfgv1.MachineConfigPool](state) {
		s.after(operatorsTime+time.Minute, func() { s.updatePool(pool) })
	}
	s.after(operatorsTime+3*nodeTime+2*time.Minute, func() {
		cv.Status.History[0].State, cv.Status.History[0].CompletionTime = configv1.CompletedUpdate, new(s.stamp())
		s.setProgressing(cv.Status.Conditions, configv1.ConditionFalse, "Cluster version is "+target.Version)
		s.put(cv)
	})
}

func (s *upgradeScript) setProgressing(
	conditions []configv1.ClusterOperatorStatusCondition, status configv1.ConditionStatus, message string,
) {
	for i, condition := range conditions {
		if condition.Type != configv1.OperatorProgressing {
			continue
		}
		if condition.Status != status {
			conditions[i].LastTransitionTime = s.stamp()
		}
		conditions[i].Status, conditions[i].Message = status, message
	}
}

// updateOperator takes three minutes, in which the operator and the ClusterVersion report every few seconds.
func (s *upgradeScript) updateOperator(
	cv *configv1.ClusterVersion, operator *configv1.ClusterOperator, operands []snapshot.Object, number int,
) {
	const reports, manifests = 36, 20
	for i := range reports {
		s.after(time.Duration(i)*5*time.Second, func() {
			s.setProgressing(operator.Status.Conditions, configv1.ConditionTrue, fmt.Sprintf("DeploymentProgressing: waiting for generation %d", i))
			s.put(operator)
		})
	}
	for i := range manifests {
		s.after(time.Duration(i)*9*time.Second, func() {
			done := number*manifests + i
			message := fmt.Sprintf("Working towards %s: %d of 675 done (%d%% complete), waiting on %s",
				scriptedVersion, done, 100*done/675, operator.Name)
			s.setProgressing(cv.Status.Conditions, configv1.ConditionTrue, message)
			s.put(cv)
		})
	}
	for i, workload := range operands {
		s.after(time.Duration(i)*3*time.Second, func() { s.roll(workload) })
	}
	s.after(200*time.Second, func() {
		s.setProgressing(operator.Status.Conditions, configv1.ConditionFalse, "")
		for i := range operator.Status.Versions {
			operator.Status.Versions[i].Version = scriptedVersion
		}
		s.put(operator)
	})
}

// roll gives a workload new images, and replaces its pods one by one.
func (s *upgradeScript) roll(workload snapshot.Object) {
	state := s.state()
	rollout, _ := platform.RolloutOf(workload)
	images := map[string]string{}
	for i, container := range rollout.Template.Spec.Containers {
		repository, _, _ := strings.Cut(container.Image, "@")
		images[container.Name] = repository + "@sha256:" + s.random()
		rollout.Template.Spec.Containers[i].Image = images[container.Name]
	}
	s.put(workload)
	var set *appsv1.ReplicaSet
	for i, pod := range state.PodsOf(snapshot.RefTo(workload)) {
		if old, replicated := state.Find(ownerOf(pod)).(*appsv1.ReplicaSet); replicated && set == nil {
			set = old.DeepCopy()
			set.Name, set.UID = workload.GetName()+"-"+s.random()[:10], types.UID(s.random()[:36])
			set.Spec.Template.Spec = *rollout.Template.Spec.DeepCopy()
			s.put(set)
		}
		s.after(time.Duration(i)*podTime, func() {
			s.replace(s.state(), pod, func(successor *corev1.Pod) {
				for j, container := range successor.Spec.Containers {
					successor.Spec.Containers[j].Image = images[container.Name]
				}
				if set != nil {
					successor.OwnerReferences[0].Name, successor.OwnerReferences[0].UID = set.Name, set.UID
				}
			})
		})
	}
}

func ownerOf(pod *corev1.Pod) snapshot.Ref {
	owner := metav1.GetControllerOf(pod)
	if owner == nil {
		return snapshot.Ref{}
	}
	return snapshot.Ref{Kind: owner.Kind, Namespace: pod.Namespace, Name: owner.Name}
}

// replace takes a pod through its end, and a successor through its start.
func (s *upgradeScript) replace(state *snapshot.Snapshot, pod *corev1.Pod, change func(successor *corev1.Pod)) {
	if pod.DeletionTimestamp != nil || !platform.PodReady(pod) {
		return
	}
	successor := pod.DeepCopy()
	successor.Name = pod.Name[:len(pod.Name)-5] + s.random()[:5]
	successor.UID, successor.CreationTimestamp = types.UID(s.random()[:36]), s.stamp()
	successor.Spec.NodeName, successor.Status = "", corev1.PodStatus{Phase: corev1.PodPending}
	change(successor)
	s.put(successor)
	running := pod.Status.DeepCopy()
	s.inTurn(successor, podTime/6,
		func() { successor.Spec.NodeName = pod.Spec.NodeName },
		func() { s.setStatus(successor, running, "ContainerCreating", false) },
		func() {
			metav1.SetMetaDataAnnotation(&successor.ObjectMeta, "k8s.v1.cni.cncf.io/network-status", s.random())
		},
		func() { s.setStatus(successor, running, "", false) },
		func() { s.setStatus(successor, running, "", true) })
	s.inTurn(pod, 3*time.Second,
		func() { pod.DeletionTimestamp = new(metav1.NewTime(s.now.Add(30 * time.Second))) },
		func() { s.setStatus(pod, running, "", false) },
		func() { pod.DeletionGracePeriodSeconds = new(int64(0)) })
	s.after(9*time.Second, func() { s.remove(pod) })
	s.warn(successor)
	s.dip(state, pod)
}

// setStatus gives a pod a status like that of one which runs. Waiting is "" for containers that have started.
func (s *upgradeScript) setStatus(pod *corev1.Pod, running *corev1.PodStatus, waiting string, ready bool) {
	pod.Status = *running.DeepCopy()
	for i, condition := range pod.Status.Conditions {
		pod.Status.Conditions[i].LastTransitionTime = s.stamp()
		if !ready && (condition.Type == corev1.PodReady || condition.Type == corev1.ContainersReady) {
			pod.Status.Conditions[i].Status = corev1.ConditionFalse
		}
	}
	for i := range pod.Status.ContainerStatuses {
		container := &pod.Status.ContainerStatuses[i]
		container.Ready, container.RestartCount, container.ContainerID = ready, 0, "cri-o://"+s.random()
		container.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: s.stamp()}}
		if waiting != "" {
			pod.Status.Phase, container.State = corev1.PodPending, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: waiting}}
		}
	}
}

// warn has a pod's readiness probe fail three times.
func (s *upgradeScript) warn(pod *corev1.Pod) {
	event := &corev1.Event{
		TypeMeta:       metav1.TypeMeta{APIVersion: "v1", Kind: "Event"},
		ObjectMeta:     metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name + "." + s.random()[:16], UID: types.UID(s.random()[:36])},
		InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
		Source:         corev1.EventSource{Component: "kubelet", Host: pod.Spec.NodeName},
		Type:           corev1.EventTypeWarning,
		Reason:         "Unhealthy",
		Message:        `Readiness probe failed: Get "https://10.129.0.41:8443/healthz": dial tcp 10.129.0.41:8443: connect: connection refused`,
		FirstTimestamp: s.stamp(),
	}
	for i := range 3 {
		s.after(time.Duration(6+4*i)*time.Second, func() {
			event.Count++
			event.LastTimestamp = s.stamp()
			s.put(event)
		})
	}
}

// dip has a pod's workload and ReplicaSet report that it is away, and later that it is back.
func (s *upgradeScript) dip(state *snapshot.Snapshot, pod *corev1.Pod) {
	for _, ref := range slices.Compact([]snapshot.Ref{ownerOf(pod), state.WorkloadOf(pod)}) {
		var ready, available *int32
		switch owner := state.Find(ref).(type) {
		case *appsv1.Deployment:
			ready, available = &owner.Status.ReadyReplicas, &owner.Status.AvailableReplicas
		case *appsv1.ReplicaSet:
			ready, available = &owner.Status.ReadyReplicas, &owner.Status.AvailableReplicas
		case *appsv1.DaemonSet:
			ready, available = &owner.Status.NumberReady, &owner.Status.NumberAvailable
		case *appsv1.StatefulSet:
			ready, available = &owner.Status.ReadyReplicas, &owner.Status.CurrentReplicas
		default:
			continue
		}
		s.inTurn(state.Find(ref), podTime/4, func() { *available-- }, func() { *ready-- }, func() { *ready++ }, func() { *available++ })
	}
}

func (s *upgradeScript) updatePool(pool *mcfgv1.MachineConfigPool) {
	state := s.state()
	config := snapshot.Get[*mcfgv1.MachineConfig](state, "", pool.Spec.Configuration.Name).DeepCopy()
	config.Name = "rendered-" + pool.Name + "-" + s.random()[:32]
	config.Annotations = map[string]string{platform.ReleaseVersionAnnotation: scriptedVersion}
	s.put(config)
	pool.Spec.Configuration.Name = config.Name
	pool.Status.UpdatedMachineCount, pool.Status.ReadyMachineCount = 0, 0
	s.put(pool)
	var start time.Duration
	for _, node := range snapshot.All[*corev1.Node](state) {
		if platform.PoolOf(node, snapshot.All[*mcfgv1.MachineConfigPool](state)) == pool {
			s.after(start, func() { s.updateNode(node, pool) })
			start += nodeTime
		}
	}
}

func (s *upgradeScript) updateNode(node *corev1.Node, pool *mcfgv1.MachineConfigPool) {
	setReady := func(status corev1.ConditionStatus) {
		ready := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady })
		node.Status.Conditions[ready].Status, node.Status.Conditions[ready].LastTransitionTime = status, s.stamp()
	}
	s.inTurn(node, nodeTime/8,
		func() { node.Annotations[platform.DesiredConfigAnnotation] = pool.Spec.Configuration.Name },
		func() { node.Annotations[platform.StateAnnotation] = platform.StateWorking },
		func() {
			node.Spec.Unschedulable = true
			s.drain(node)
		},
		func() { setReady(corev1.ConditionUnknown) },
		func() {
			node.Status.NodeInfo.BootID = s.random()[:36]
			setReady(corev1.ConditionTrue)
			s.restartPods(node)
		},
		func() { node.Spec.Unschedulable = false },
		func() {
			node.Annotations[platform.CurrentConfigAnnotation] = pool.Spec.Configuration.Name
			node.Annotations[platform.StateAnnotation] = platform.StateDone
			pool.Status.UpdatedMachineCount++
			pool.Status.ReadyMachineCount++
			if pool.Status.UpdatedMachineCount == pool.Status.MachineCount {
				pool.Status.Configuration = pool.Spec.Configuration
			}
			s.put(pool)
		})
}

// drain moves pods to the next node of the same role, so that many of them move more than once.
func (s *upgradeScript) drain(node *corev1.Node) {
	state := s.state()
	peers := slices.DeleteFunc(slices.Clone(snapshot.All[*corev1.Node](state)), func(other *corev1.Node) bool {
		return platform.IsMaster(other) != platform.IsMaster(node)
	})
	next := peers[(slices.Index(peers, node)+1)%len(peers)]
	for i, pod := range state.PodsOn(node.Name) {
		if platform.Evictable(pod) {
			s.after(time.Duration(i)*time.Second, func() {
				pod.Spec.NodeName = next.Name
				s.replace(state, pod, func(*corev1.Pod) {})
			})
		}
	}
}

// restartPods starts the containers of the pods that stayed on a node through its reboot.
func (s *upgradeScript) restartPods(node *corev1.Node) {
	state := s.state()
	for _, pod := range state.PodsOn(node.Name) {
		if !platform.PodServing(pod) {
			continue
		}
		running := pod.Status.DeepCopy()
		s.inTurn(pod, podTime/3,
			func() { s.setStatus(pod, running, "ContainerCreating", false) },
			func() { s.setStatus(pod, running, "", false) },
			func() { s.setStatus(pod, running, "", true) })
		s.warn(pod)
		s.dip(state, pod)
	}
}
