package twin

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// substituteLabel selects the pods of a Deployment that stands in for another controller.
const substituteLabel = "hopcheck.io/stands-in-for"

func (b *builder) template(namespace string, captured corev1.PodTemplateSpec) corev1.PodTemplateSpec {
	template := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: maps.Clone(captured.Labels)},
		Spec:       b.podSpec(namespace, captured.Spec),
	}
	noted := template
	noted.Namespace = namespace
	b.templates = append(b.templates, &noted)
	return template
}

func (b *builder) workloads() {
	for _, captured := range b.capture.Workloads() {
		meta := b.named(captured)
		switch w := captured.(type) {
		case *appsv1.Deployment:
			b.add(&appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
				Replicas: w.Spec.Replicas,
				Selector: w.Spec.Selector,
				Strategy: w.Spec.Strategy,
				Template: b.template(w.Namespace, w.Spec.Template),
			}})
		case *appsv1.DaemonSet:
			b.add(&appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{
				Selector: w.Spec.Selector, UpdateStrategy: w.Spec.UpdateStrategy, Template: b.template(w.Namespace, w.Spec.Template),
			}})
			b.carried["workloads"]++
			continue // it places its pods itself
		case *appsv1.StatefulSet:
			b.statefulSet(meta, w.Spec)
		}
		b.carried["workloads"]++
		b.seat(snapshot.RefTo(captured), b.capture.PodsOf(snapshot.RefTo(captured)))
	}
}

func (b *builder) statefulSet(meta metav1.ObjectMeta, captured appsv1.StatefulSetSpec) {
	spec := appsv1.StatefulSetSpec{
		Replicas:            captured.Replicas,
		Selector:            captured.Selector,
		ServiceName:         captured.ServiceName,
		PodManagementPolicy: captured.PodManagementPolicy,
		UpdateStrategy:      captured.UpdateStrategy, Template: b.template(meta.Namespace, captured.Template),
	}
	for _, claim := range captured.VolumeClaimTemplates {
		spec.VolumeClaimTemplates = append(spec.VolumeClaimTemplates,
			corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: claim.Name}, Spec: claim.Spec})
		for ordinal := range ptr.Deref(captured.Replicas, 1) {
			b.claim(meta.Namespace, fmt.Sprintf("%s-%s-%d", claim.Name, meta.Name, ordinal))
		}
	}
	b.add(&appsv1.StatefulSet{ObjectMeta: meta, Spec: spec})
}

func (b *builder) placed(pod *corev1.Pod) bool {
	return !platform.PodFinished(pod) && snapshot.Get[*corev1.Node](b.capture, "", pod.Spec.NodeName) != nil
}

func (b *builder) seat(workload snapshot.Ref, pods []*corev1.Pod) {
	for _, pod := range pods {
		if b.placed(pod) && pod.DeletionTimestamp == nil {
			b.Seats = append(b.Seats, Seat{Workload: workload, Pod: pod.Name, Node: pod.Spec.NodeName})
			b.carried["pod placements"]++
		}
	}
}

// loosePods deals with the pods whose controller was not captured, or that have none.
func (b *builder) loosePods() {
	seen := map[snapshot.Ref]bool{}
	for _, captured := range snapshot.All[*corev1.Pod](b.capture) {
		owner := b.capture.WorkloadOf(captured)
		stuck := captured.DeletionTimestamp != nil && len(captured.Finalizers) > 0 &&
			captured.DeletionTimestamp.Time.Before(b.capture.Time())
		switch {
		case platform.PodFinished(captured) || (seen[owner] && !stuck):
		case stuck && b.placed(captured):
			pod := b.pod(captured)
			pod.Finalizers, pod.Labels = captured.Finalizers, nil // without labels no controller adopts it
			b.add(pod)
			b.carried["pods that a finalizer held"]++
		case b.made[owner] && owner.Kind != "Pod":
		case !platform.RunsUntilDeleted(captured) || (owner.Kind == "Pod" && !b.placed(captured)) || owner.Kind == "DaemonSet":
			b.leftOut["pods that would have ended by themselves, had no node, or lacked their DaemonSet"]++
		case owner.Kind != "Pod":
			seen[owner] = true
			b.substitute(owner, slices.DeleteFunc(slices.Clone(b.capture.PodsOf(owner)), platform.PodFinished))
		case platform.IsMirror(captured) || (platform.OwnsNamespace(captured.Namespace) && len(captured.Finalizers) == 0):
			b.Residents = append(b.Residents, b.pod(captured))
			b.carried["static and guard pods"]++
		default:
			b.add(b.pod(captured))
			b.carried["pods without a controller"]++
		}
	}
}

func (b *builder) pod(captured *corev1.Pod) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: b.named(captured)}
	pod.Spec = b.template(captured.Namespace, corev1.PodTemplateSpec{ObjectMeta: captured.ObjectMeta, Spec: captured.Spec}).Spec
	pod.Spec.NodeName = captured.Spec.NodeName
	if platform.IsMirror(captured) {
		pod.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "twin"}
	}
	return pod
}

func (b *builder) deployment(namespace, name string, replicas int, template corev1.PodTemplateSpec) snapshot.Ref {
	own := map[string]string{substituteLabel: fmt.Sprint(len(b.templates))}
	template.Labels = labels.Merge(template.Labels, own)
	delete(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	deployment := &appsv1.Deployment{ObjectMeta: b.named(&metav1.ObjectMeta{Namespace: namespace, Name: name}), Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(replicas)), Selector: &metav1.LabelSelector{MatchLabels: own}, Template: b.template(namespace, template),
	}}
	for !b.add(deployment) && b.err == nil {
		deployment.Name += "-twin"
	}
	return snapshot.RefTo(deployment)
}

func (b *builder) substitute(owner snapshot.Ref, pods []*corev1.Pod) {
	template := corev1.PodTemplateSpec{ObjectMeta: pods[0].ObjectMeta, Spec: pods[0].Spec}
	template.Spec.NodeName = ""
	if len(pods) > 1 {
		template.Spec.Volumes = nil // each had its own
	}
	b.seat(b.deployment(owner.Namespace, owner.Name, len(pods), template), pods)
	b.madeUp["Deployments for the pods of other controllers"]++
}

func (b *builder) budgets() {
	for _, captured := range snapshot.All[*policyv1.PodDisruptionBudget](b.capture) {
		status, selector := captured.Status, captured.Spec.Selector
		// Its operator opens it when the time comes, and is not here to.
		if len(captured.OwnerReferences) > 0 && status.ExpectedPods > 0 && status.DesiredHealthy >= status.ExpectedPods {
			b.leftOut["operator-managed PDBs that allow no disruption"]++
			continue
		}
		b.add(&policyv1.PodDisruptionBudget{ObjectMeta: b.named(captured), Spec: captured.Spec})
		b.carried["PDBs"]++
		if status.ExpectedPods == 0 || selector == nil || slices.ContainsFunc(b.templates, func(template *corev1.PodTemplateSpec) bool {
			return template.Namespace == captured.Namespace && platform.Selects(selector, template.Labels)
		}) {
			continue
		}
		// A must-gather has every PDB, and only the platform's pods.
		selected := labels.Merge(selector.MatchLabels, nil)
		for _, requirement := range selector.MatchExpressions {
			if requirement.Operator == metav1.LabelSelectorOpIn || requirement.Operator == metav1.LabelSelectorOpExists {
				selected[requirement.Key] = strings.Join(requirement.Values[:min(len(requirement.Values), 1)], "")
			}
		}
		b.deployment(captured.Namespace, captured.Name, int(status.ExpectedPods), corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: selected}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "unknown"}}},
		})
		b.madeUp["Deployments for PDBs whose pods were not captured"]++
	}
}
