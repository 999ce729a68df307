package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// stepAllowance is the time that each step of a count in a message may have taken, such as one pod of a DaemonSet.
const stepAllowance = 5 * time.Minute

// graceForCount lengthens a grace by the steps that a message counts as done. One snapshot cannot show when a count last moved.
func graceForCount(grace time.Duration, message string) time.Duration {
	steps := 0
	for _, count := range platform.CountsIn(message) {
		if count.Total > 0 {
			steps = max(steps, count.Done)
		}
	}
	return grace + time.Duration(steps)*stepAllowance
}

// allowance is extra time for an object before it counts as overdue, such as what its startup probe or a slow pull needs.
type allowance struct {
	since  time.Time
	span   time.Duration
	reason string
}

// applyAllowances gives a cause the deadline of the allowance that ends last, if that is later than its usual one.
func (w *walk) applyAllowances(cause Cause, usual grade, allowances ...allowance) Cause {
	for _, a := range allowances {
		if g := w.byClock(a.since, a.span); g.Certainty == Suspect && !a.since.IsZero() && g.until.After(usual.until) {
			usual = g
			cause = cause.graded(g)
			cause.allowed = a.reason
		}
	}
	if cause.allowed != "" {
		cause.Summary += "; " + cause.allowed
	}
	return cause
}

// allowancesOf gives those of a pod that is not ready yet.
func (w *walk) allowancesOf(pod *corev1.Pod) []allowance {
	allowances := slices.Concat(probeAllowances(pod), w.pullAllowances(pod))
	born := pod.CreationTimestamp.Time
	switch workload := w.cluster.Find(w.cluster.WorkloadOf(pod)).(type) {
	case *appsv1.Deployment:
		// The largest number stands for no deadline at all, and a rollout's deadline is not for the pods that it has finished with.
		deadline := ptr.Deref(workload.Spec.ProgressDeadlineSeconds, 0)
		if deadline < math.MaxInt32 && platform.DeploymentCondition(workload, "Progressing").True() {
			allowances = append(allowances, allowance{born, seconds(deadline), "it is within its Deployment's progressDeadlineSeconds"})
		}
	case *batchv1.Job:
		if pod.Status.Phase == corev1.PodRunning {
			allowances = append(allowances, deadlineOf(workload))
		}
	}
	return allowances
}

func deadlineOf(job *batchv1.Job) allowance {
	return allowance{
		job.CreationTimestamp.Time, seconds(ptr.Deref(job.Spec.ActiveDeadlineSeconds, 0)), "it is within the Job's activeDeadlineSeconds",
	}
}

func seconds[N int32 | int64](count N) time.Duration {
	const century = 100 * 365 * 24 * 60 * 60 // more would overflow
	return time.Duration(min(int64(count), century)) * time.Second
}

// probeAllowances gives none for a container that has been restarted, since that has used its time once.
func probeAllowances(pod *corev1.Pod) (allowances []allowance) {
	const defaultPeriod, defaultThreshold = 10, 3
	for _, status := range platform.Containers(pod) {
		if status.State.Running == nil || status.Ready || status.RestartCount > 0 {
			continue
		}
		container := containerNamed(&pod.Spec, status.Name)
		started := status.State.Running.StartedAt.Time
		if probe := container.StartupProbe; probe != nil && !ptr.Deref(status.Started, false) {
			tries := int64(cmp.Or(probe.PeriodSeconds, defaultPeriod)) * int64(cmp.Or(probe.FailureThreshold, defaultThreshold))
			span := seconds(int64(probe.InitialDelaySeconds) + tries)
			allowances = append(allowances,
				allowance{started, span, fmt.Sprintf("the startup probe of container %s allows it %s", status.Name, span)})
		}
		if probe := container.ReadinessProbe; probe != nil {
			span := seconds(probe.InitialDelaySeconds) + repeatSpan
			allowances = append(allowances, allowance{started, span, "the readiness probe of container " + status.Name + " has only begun"})
		}
	}
	return allowances
}

// pullAllowances give a pod's next image twice as long as its slowest has taken.
func (w *walk) pullAllowances(pod *corev1.Pod) []allowance {
	var last time.Time
	var slowest time.Duration
	for _, pull := range w.cluster.Pulls(snapshot.RefTo(pod)) {
		last, slowest = latest(last, pull.At), max(slowest, pull.Took)
	}
	restarted := slices.ContainsFunc(platform.Containers(pod), func(c corev1.ContainerStatus) bool { return c.RestartCount > 0 })
	// A kubelet pulls again for each retry of a container that it cannot start.
	_, troubled := platform.Troubled(pod)
	if troubled || restarted || pod.Status.Phase != corev1.PodPending || !last.After(pod.CreationTimestamp.Time) {
		return nil
	}
	reason := "its images are being pulled, the last at " + last.UTC().Format(time.RFC3339)
	return []allowance{{last, max(platform.UnavailableOperator, 2*slowest), reason}}
}
