package snapshot

import (
	"slices"
	"strings"
	"sync"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/internal/platform"
)

// links indexes pods by their workloads, one namespace at a time and on first use.
type links struct {
	mutex  sync.Mutex
	podsOf map[string]map[Ref][]*corev1.Pod
}

// PodsOn gives the pods that are bound to a node.
func (s *Snapshot) PodsOn(node string) []*corev1.Pod {
	t := tableOf[*corev1.Pod](s)
	if t == nil {
		return nil
	}
	t.indexOnce.Do(func() {
		t.podsOnNode = map[string][]*corev1.Pod{}
		for _, pod := range All[*corev1.Pod](s) {
			t.podsOnNode[pod.Spec.NodeName] = append(t.podsOnNode[pod.Spec.NodeName], pod)
		}
	})
	return t.podsOnNode[node]
}

// PodsOf gives the pods whose WorkloadOf is the given one.
func (s *Snapshot) PodsOf(workload Ref) []*corev1.Pod {
	s.links.mutex.Lock()
	defer s.links.mutex.Unlock()
	if s.links.podsOf == nil {
		s.links.podsOf = map[string]map[Ref][]*corev1.Pod{}
	}
	inNamespace, indexed := s.links.podsOf[workload.Namespace]
	if !indexed {
		inNamespace = map[Ref][]*corev1.Pod{}
		for _, pod := range In[*corev1.Pod](s, workload.Namespace) {
			owner := s.WorkloadOf(pod)
			inNamespace[owner] = append(inNamespace[owner], pod)
		}
		s.links.podsOf[workload.Namespace] = inNamespace
	}
	return inNamespace[workload]
}

// eventsAbout gives them newest first.
func (s *Snapshot) eventsAbout(object Ref) []*corev1.Event {
	t := tableOf[*corev1.Event](s)
	if t == nil {
		return nil
	}
	t.indexOnce.Do(func() {
		t.warnings = make(map[Ref][]*corev1.Event, len(t.objects))
		for _, event := range All[*corev1.Event](s) {
			about := Ref{Kind: event.InvolvedObject.Kind, Namespace: event.InvolvedObject.Namespace, Name: event.InvolvedObject.Name}
			t.warnings[about] = append(t.warnings[about], event)
		}
		for _, events := range t.warnings {
			slices.SortStableFunc(events, func(a, b *corev1.Event) int { return platform.LastSeen(b).Compare(platform.LastSeen(a)) })
		}
	})
	return t.warnings[object]
}

// Warnings gives the Warning events about an object since a time, newest first. Events about an
// earlier object of the same name are left out.
func (s *Snapshot) Warnings(object Object, since time.Time) []*corev1.Event {
	var events []*corev1.Event
	for _, event := range s.eventsAbout(RefTo(object)) {
		// A kubelet refers to its node by name, and to a static pod by its config hash.
		uid := string(event.InvolvedObject.UID)
		same := uid == "" || uid == string(object.GetUID()) || uid == object.GetName() ||
			uid == object.GetAnnotations()[corev1.MirrorPodAnnotationKey]
		if same && !platform.LastSeen(event).Before(since) {
			events = append(events, event)
		}
	}
	return events
}

// WorkloadOf names what controls a pod, looking through a ReplicaSet to its Deployment.
// A static pod, or one without a controller, is its own workload.
func (s *Snapshot) WorkloadOf(pod *corev1.Pod) Ref {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || owner.Kind == "Node" {
		return RefTo(pod)
	}
	ref := Ref{Kind: owner.Kind, Namespace: pod.Namespace, Name: owner.Name}
	if owner.Kind != "ReplicaSet" {
		return ref
	}
	if set := s.Find(ref); set != nil {
		if above := metav1.GetControllerOfNoCopy(set); above != nil {
			ref.Kind, ref.Name = above.Kind, above.Name
		}
	} else if name, ok := strings.CutSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]); ok {
		// Captures often lack ReplicaSets, whose names end in the template's hash.
		ref.Kind, ref.Name = "Deployment", name
	}
	return ref
}

// Version gives the ClusterVersion, or nil.
func (s *Snapshot) Version() *configv1.ClusterVersion {
	return Get[*configv1.ClusterVersion](s, "", platform.VersionName)
}

// Hosted reports whether the control plane runs outside the cluster. Node labels cannot tell:
// some operators label workers as control plane.
func (s *Snapshot) Hosted() bool {
	infrastructure := Get[*configv1.Infrastructure](s, "", platform.ConfigName)
	return s.management != nil || (infrastructure != nil && infrastructure.Status.ControlPlaneTopology == configv1.ExternalTopologyMode)
}

// Simulated reports whether the cluster's OpenShift is hopcheck's simulator.
func (s *Snapshot) Simulated() bool {
	version := s.Version()
	return version != nil && version.Annotations[platform.SimulatedAnnotation] != ""
}

// Workloads gives the Deployments, DaemonSets and StatefulSets.
func (s *Snapshot) Workloads() []Object {
	var workloads []Object
	for _, kind := range []string{"Deployment", "DaemonSet", "StatefulSet"} {
		if t := s.tables[kind]; t != nil {
			workloads = append(workloads, t.objects...)
		}
	}
	return workloads
}
