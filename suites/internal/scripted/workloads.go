package scripted

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

func addSystemNamespaces(state sample.Cluster) {
	for _, name := range []string{metav1.NamespaceDefault, metav1.NamespaceSystem} {
		if state[snapshot.Ref{Kind: "Namespace", Name: name}] == nil {
			state.Add(&corev1.Namespace{ObjectMeta: sample.Meta("", name)})
		}
	}
}

// start does at once what Kubernetes' own controllers would do for a new object.
func start(state sample.Cluster, created snapshot.Object) {
	switch object := created.(type) {
	case *corev1.Namespace:
		state.Add(&corev1.ServiceAccount{ObjectMeta: sample.Meta(object.Name, "default")})
	case *appsv1.Deployment:
		count := *object.Spec.Replicas
		object.Status = appsv1.DeploymentStatus{ObservedGeneration: 1, Replicas: count, UpdatedReplicas: count, AvailableReplicas: count}
	case *appsv1.StatefulSet:
		object.Status = appsv1.StatefulSetStatus{
			ObservedGeneration: 1,
			Replicas:           1,
			UpdatedReplicas:    1,
			ReadyReplicas:      1,
			AvailableReplicas:  1,
		}
	case *appsv1.DaemonSet:
		object.Status = appsv1.DaemonSetStatus{
			ObservedGeneration: 1, DesiredNumberScheduled: 1, CurrentNumberScheduled: 1, UpdatedNumberScheduled: 1, NumberAvailable: 1,
		}
	case *policyv1.PodDisruptionBudget:
		object.Status = policyv1.PodDisruptionBudgetStatus{ObservedGeneration: 1, DisruptionsAllowed: 1}
	case *batchv1.Job:
		object.Status.Conditions = []batchv1.JobCondition{{Type: batchv1.JobComplete, Status: corev1.ConditionTrue}}
		FinishPod(state, object, "the same each time")
	}
}

// FinishPod gives a Job a pod that has succeeded, with a termination message.
func FinishPod(state sample.Cluster, job *batchv1.Job, message string) {
	pod := state.AddPod(job.Namespace, job.Name+"-pod", "")
	pod.OwnerReferences = sample.OwnedBy("Job", job.Name)
	pod.Status = corev1.PodStatus{Phase: corev1.PodSucceeded, ContainerStatuses: []corev1.ContainerStatus{{
		State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Message: message}},
	}}}
}
