package minimize

import (
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// idleImage only waits. It is public, is built for every architecture, and names a user that is not root.
const idleImage = "registry.k8s.io/pause:3.10"

const (
	deploymentKind  = "Deployment"
	statefulSetKind = "StatefulSet"
	daemonSetKind   = "DaemonSet"
)

// workload is what the capture knows of one.
type workload struct {
	ref      snapshot.Ref
	template corev1.PodTemplateSpec
	// replicas is how many pods it wants, and running how many of them serve.
	replicas, running int32
	strategy          appsv1.DeploymentStrategy
}

// workload gives nil if the capture has neither the workload nor a pod of it.
func (d *draft) workload(ref snapshot.Ref) *workload {
	object := d.Capture.Find(ref)
	if rollout, known := platform.RolloutOf(object); known {
		w := &workload{ref: ref, template: *rollout.Template, replicas: rollout.Wanted, running: min(rollout.Available, rollout.Wanted)}
		if deployment, is := object.(*appsv1.Deployment); is {
			w.strategy = deployment.Spec.Strategy
		}
		return w
	}
	pods := slices.DeleteFunc(slices.Clone(d.Capture.PodsOf(ref)), platform.PodFinished)
	if len(pods) == 0 {
		return nil
	}
	w := &workload{ref: ref, template: corev1.PodTemplateSpec{ObjectMeta: pods[0].ObjectMeta, Spec: pods[0].Spec}}
	for _, pod := range pods {
		w.replicas++
		if platform.PodServing(pod) {
			w.running++
		}
	}
	return w
}

// chainWorkload gives the workload that is nearest to the root in the cause's chain, or nil.
func (d *draft) chainWorkload() *workload {
	for _, link := range slices.Backward(d.cause.Chain) {
		ref := link.Object
		if pod, is := d.Capture.Find(ref).(*corev1.Pod); is {
			ref = d.Capture.WorkloadOf(pod)
		}
		if w := d.workload(ref); w != nil {
			return w
		}
	}
	return nil
}

// placeholder is a workload that has the name, kind and size of a captured one, and runs nothing of it.
type placeholder struct {
	*workload
	// name is its own. A Deployment takes the place of any kind that is not Kubernetes' own.
	name snapshot.Ref
	pod  corev1.PodSpec
	// selectors are those that must see its pods as they saw the original's.
	selectors []*metav1.LabelSelector
	// starts is false if its pods never run. Rolls is true if they are replaced during the hop.
	starts, rolls bool
}

func (d *draft) placeholderFor(w *workload) *placeholder {
	ref := w.ref
	if ref.Kind != statefulSetKind && ref.Kind != daemonSetKind {
		ref.Kind = deploymentKind
	}
	ref.Name = d.names.of(ref.Kind, ref.Name)
	ref.Namespace = d.names.namespace(ref.Namespace)
	return &placeholder{workload: w, name: ref, pod: d.idlePod(), starts: true}
}

// idlePod meets the restricted Pod Security Standard, and OpenShift's default SCC.
func (d *draft) idlePod() corev1.PodSpec {
	pod := corev1.PodSpec{
		SecurityContext: &corev1.PodSecurityContext{RunAsNonRoot: new(true)},
		Containers: []corev1.Container{{Name: "main", Image: idleImage, SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		}}},
	}
	// The default SCC of older releases refuses a pod that names a profile.
	if d.from().AtLeast(4, 11) {
		pod.SecurityContext.SeccompProfile = &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
	}
	return pod
}

// create adds the steps that create the placeholder, wait for its pods, and roll them.
func (d *draft) create(s *placeholder) scenario.Objects {
	labels := d.names.labels(readBy(s.template.Labels, s.selectors...))
	if len(labels) == 0 {
		labels["hopcheck.io/stand-in"] = "true"
	}
	meta := metav1.ObjectMeta{Namespace: d.ownNamespace(s.ref.Namespace), Name: s.name.Name}
	kind := typeOf(appsv1.SchemeGroupVersion, s.name.Kind)
	selector := &metav1.LabelSelector{MatchLabels: maps.Clone(labels)}
	template := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: s.pod}
	ready := fmt.Sprintf("has(self.status.readyReplicas) && self.status.readyReplicas == %d", s.replicas)
	var object snapshot.Object
	switch s.name.Kind {
	case daemonSetKind:
		object = &appsv1.DaemonSet{TypeMeta: kind, ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: selector, Template: template}}
		ready = "self.status.numberReady > 0 && self.status.numberReady == self.status.desiredNumberScheduled"
	case statefulSetKind:
		object = &appsv1.StatefulSet{TypeMeta: kind, ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
			Replicas: &s.replicas, Selector: selector, Template: template, ServiceName: meta.Name,
		}}
	default:
		object = &appsv1.Deployment{TypeMeta: kind, ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
			Replicas: &s.replicas, Selector: selector, Template: template, Strategy: d.strategy(s),
		}}
	}
	objects := objectsOf(object)
	d.apply(starting, "This replaces the real workload. It keeps only what the cause depends on, and runs nothing.", object)
	if s.starts {
		d.wait(starting, objects, ready)
	}
	if s.rolls {
		d.patch(during, "The update rolls it out again.", scenario.Patch{Objects: objects},
			`{"spec":{"template":{"metadata":{"annotations":{"hopcheck.io/rolled":"true"}}}}}`)
	}
	return objects
}

// strategy matters only to a rollout, and the default need not be written.
func (d *draft) strategy(s *placeholder) appsv1.DeploymentStrategy {
	rolling := s.strategy.RollingUpdate
	usual := s.strategy.Type != appsv1.RecreateDeploymentStrategyType &&
		(rolling == nil || (rolling.MaxSurge.String() == "25%" && rolling.MaxUnavailable.String() == "25%"))
	if !s.rolls || usual || !d.needs("the strategy of "+s.name.String()) {
		return appsv1.DeploymentStrategy{}
	}
	return s.strategy
}

// offerRollout is for a placeholder whose pods are to be replaced, which a drain may also bring about.
func (d *draft) offerRollout(s *placeholder) {
	d.includeNamespace(s.name.Namespace)
	s.rolls = s.starts && d.needs("the rollout of "+s.name.String())
}
