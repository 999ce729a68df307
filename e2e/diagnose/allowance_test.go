package diagnose

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/sample"
)

// startedAgo has the one router run without being ready, and then makes a change.
func startedAgo(age time.Duration, change func(cluster, *corev1.Pod)) func(cluster) {
	return waiting("", "", func(c cluster, pod *corev1.Pod) {
		pod.Status.Phase = corev1.PodRunning
		pod.CreationTimestamp = sample.Ago(age)
		pod.Status.Conditions[0].LastTransitionTime = sample.Ago(age)
		pod.Status.ContainerStatuses[0].State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: sample.Ago(age)}}
		change(c, pod)
	})
}

func allowanceMechanisms() map[string]mechanism {
	const monitoring = "ClusterOperator/monitoring"
	probeOfAnHour := func(_ cluster, pod *corev1.Pod) {
		pod.Spec.Containers[0].StartupProbe = &corev1.Probe{PeriodSeconds: 60, FailureThreshold: 60}
	}
	return map[string]mechanism{
		"within its startup probe": {startedAgo(50*time.Minute, probeOfAnHour), rulePodUnfinished, Suspect, routerPod},
		"past its startup probe":   {startedAgo(70*time.Minute, probeOfAnHour), rulePodUnfinished, Overdue, routerPod},
		"within its progress deadline": {startedAgo(50*time.Minute, func(c cluster, _ *corev1.Pod) {
			deployment := sample.Get[*appsv1.Deployment](c, "router")
			deployment.Spec.ProgressDeadlineSeconds = new(int32(3600))
			deployment.Status.Conditions = []appsv1.DeploymentCondition{{Type: appsv1.DeploymentProgressing, Status: "True"}}
		}), rulePodUnfinished, Suspect, routerPod},
		"Job within its deadline": {func(c cluster) {
			job := c.AddJob("openshift-dns", "migrate", "")
			job.CreationTimestamp = sample.Ago(2 * time.Hour)
			job.Spec.ActiveDeadlineSeconds = new(int64(3 * 3600))
		}, ruleRolloutUnfinished, Suspect, "Job/openshift-dns/migrate"},
		"count that has come far": {
			complaining("Progressing=True", "20 out of 26 updated", time.Hour), ruleOperatorUnfinished, Suspect, monitoring,
		},
		"count that has not": {
			complaining("Progressing=True", "1 out of 26 updated", time.Hour), ruleOperatorUnfinished, Overdue, monitoring,
		},
	}
}
