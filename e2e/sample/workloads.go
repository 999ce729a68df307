package sample

import (
	"fmt"
	"time"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// OwnedBy gives the owner references of an object that one controller owns.
func OwnedBy(kind, name string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{Kind: kind, Name: name, Controller: new(true)}}
}

// AddPod adds a ready pod.
func (c Cluster) AddPod(namespace, name, node string) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: Meta(namespace, name),
		Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "main", Image: "quay.io/app/main@sha256:abc"}}},
		Status: corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{
			{Type: corev1.PodReady, Status: "True", LastTransitionTime: Ago(longAgo)},
		}},
	}
	c.Add(pod)
	return pod
}

// AddDeployment adds a rolled-out Deployment with a pod on each of the nodes, named <name>-0 and so on.
func (c Cluster) AddDeployment(namespace, name string, nodes ...string) *appsv1.Deployment {
	count := int32(len(nodes))
	deployment := &appsv1.Deployment{
		ObjectMeta: Meta(namespace, name),
		Spec: appsv1.DeploymentSpec{
			Replicas: &count,
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": name}}},
		},
		Status: appsv1.DeploymentStatus{Replicas: count, UpdatedReplicas: count, AvailableReplicas: count},
	}
	c.Add(deployment)
	for i, node := range nodes {
		pod := c.AddPod(namespace, fmt.Sprintf("%s-%d", name, i), node)
		pod.Labels["app"], pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = name, "abc"
		pod.OwnerReferences = OwnedBy("ReplicaSet", name+"-abc")
	}
	return deployment
}

// Starting makes a pod new and not yet ready, and its Deployment short of it.
func (c Cluster) Starting(name string) *corev1.Pod {
	pod := Get[*corev1.Pod](c, name)
	pod.CreationTimestamp, pod.Status.Phase = Ago(time.Minute), corev1.PodPending
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: "False", LastTransitionTime: Ago(time.Minute)}}
	if deployment, ok := c[snapshot.Ref{Kind: "Deployment", Namespace: pod.Namespace, Name: pod.Labels["app"]}].(*appsv1.Deployment); ok {
		deployment.Status.AvailableReplicas--
	}
	return pod
}

// Waiting makes a pod's container wait.
func (c Cluster) Waiting(name, reason, message string) *corev1.Pod {
	pod := c.Starting(name)
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
		Name:  "main",
		Image: pod.Spec.Containers[0].Image,
		State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}},
	}}
	return pod
}

// Unschedulable has the scheduler turn a pod down.
func (c Cluster) Unschedulable(name, message string) *corev1.Pod {
	pod := c.Starting(name)
	pod.Spec.NodeName = ""
	pod.Status.Conditions = []corev1.PodCondition{{
		Type:               corev1.PodScheduled,
		Status:             "False",
		Reason:             corev1.PodReasonUnschedulable,
		Message:            message,
		LastTransitionTime: Ago(time.Minute),
	}}
	return pod
}

// CannotCreate adds a Deployment whose one pod the API server refuses.
func (c Cluster) CannotCreate(namespace, name, message string) {
	deployment := c.AddDeployment(namespace, name)
	deployment.Spec.Replicas = new(int32(1))
	deployment.Status.Conditions = []appsv1.DeploymentCondition{
		{Type: appsv1.DeploymentReplicaFailure, Status: "True", Message: message, LastTransitionTime: Ago(time.Minute)},
	}
}

// AddPDB adds a PodDisruptionBudget over an app's pods, as the disruption controller would count it.
func (c Cluster) AddPDB(namespace, name, app string, desired, healthy, expected int32) *policyv1.PodDisruptionBudget {
	pdb := &policyv1.PodDisruptionBudget{
		ObjectMeta: Meta(namespace, name),
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}},
		Status: policyv1.PodDisruptionBudgetStatus{
			DesiredHealthy: desired, CurrentHealthy: healthy, ExpectedPods: expected, DisruptionsAllowed: max(healthy-desired, 0),
		},
	}
	c.Add(pdb)
	return pdb
}

// AddJob adds a Job with a True condition such as Complete or Failed, or with "" a running one.
func (c Cluster) AddJob(namespace, name string, condition batchv1.JobConditionType) *batchv1.Job {
	job := &batchv1.Job{ObjectMeta: Meta(namespace, name)}
	job.CreationTimestamp = Ago(5 * time.Minute)
	if condition != "" {
		job.Status.Conditions = []batchv1.JobCondition{{Type: condition, Status: "True", LastTransitionTime: Ago(time.Minute)}}
	}
	c.Add(job)
	return job
}

// Warn adds a recent Warning event about an object.
func (c Cluster) Warn(about snapshot.Object, reason, message string) {
	ref := snapshot.RefTo(about)
	c.Add(&corev1.Event{
		ObjectMeta:     Meta(ref.Namespace, ref.Name+"."+reason),
		Type:           corev1.EventTypeWarning,
		Reason:         reason,
		Message:        message,
		LastTimestamp:  Ago(time.Second),
		InvolvedObject: corev1.ObjectReference{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name},
	})
}

// AddCSV adds a ClusterServiceVersion in the namespace "operators".
func (c Cluster) AddCSV(name string, phase olmv1alpha1.ClusterServiceVersionPhase, message string) *olmv1alpha1.ClusterServiceVersion {
	csv := &olmv1alpha1.ClusterServiceVersion{
		ObjectMeta: Meta("operators", name),
		Status:     olmv1alpha1.ClusterServiceVersionStatus{Phase: phase, Message: message},
	}
	csv.CreationTimestamp = Ago(time.Minute)
	c.Add(csv)
	return csv
}

// Subscribe adds the Subscription "demo" with demo.v1 installed, and with a True condition unless that is "".
func (c Cluster) Subscribe(condition olmv1alpha1.SubscriptionConditionType, message string) *olmv1alpha1.Subscription {
	subscription := &olmv1alpha1.Subscription{
		ObjectMeta: Meta("operators", "demo"),
		Spec: &olmv1alpha1.SubscriptionSpec{
			Package:                "demo",
			CatalogSource:          "catalog",
			CatalogSourceNamespace: "openshift-marketplace",
		},
		Status: olmv1alpha1.SubscriptionStatus{InstalledCSV: "demo.v1", CurrentCSV: "demo.v1", LastUpdated: Ago(time.Minute)},
	}
	if condition != "" {
		subscription.Status.Conditions = []olmv1alpha1.SubscriptionCondition{{Type: condition, Status: "True", Message: message}}
	}
	c.Add(subscription)
	c.AddCSV("demo.v1", olmv1alpha1.CSVPhaseSucceeded, "")
	return subscription
}

// FailPlan adds a Subscription that looks fine, and its InstallPlan "install-1" that has failed.
func (c Cluster) FailPlan(message string) {
	c.Subscribe("", "").Status.InstallPlanRef = &corev1.ObjectReference{Name: "install-1"}
	c.Add(&olmv1alpha1.InstallPlan{ObjectMeta: Meta("operators", "install-1"), Status: olmv1alpha1.InstallPlanStatus{
		Phase:      olmv1alpha1.InstallPlanPhaseFailed,
		Conditions: []olmv1alpha1.InstallPlanCondition{{Type: "Installed", Status: "False", Message: message}},
	}})
}
