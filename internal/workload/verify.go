package workload

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/expression"
	"github.com/hopcheck/hopcheck/internal/monitor"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// original is one built-in object as it first ran.
type original struct {
	APIVersion string       `json:"apiVersion"`
	Object     snapshot.Ref `json:"object"`
	Digest     string       `json:"digest"`
}

// Kinds lists the built-in objects that must survive.
func Kinds() []string {
	return []string{"Deployment", "StatefulSet", "DaemonSet", "Job", "Service", "ConfigMap", "Secret"}
}

// digest covers what makes an object the same one.
func digest(object *unstructured.Unstructured) string {
	address, _, _ := unstructured.NestedString(object.Object, "spec", "clusterIP")
	replicas, _, _ := unstructured.NestedInt64(object.Object, "spec", "replicas")
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, object.GetUID(), object.Object["data"], address, replicas)))
}

// Remember notes the workloads as they are, once a step's Job has finished.
func (s *Set) Remember(ctx context.Context, cluster *snapshot.Snapshot, step int) error {
	var originals []original
	for _, object := range [][3]string{
		{"apps/v1", "Deployment", Web}, {"apps/v1", "StatefulSet", "state"}, {"apps/v1", "DaemonSet", "agent"}, {"batch/v1", "Job", s.job(step).Name},
		{"v1", "Service", Web}, {"v1", "ConfigMap", "page"}, {"v1", "Secret", "page"},
	} {
		ref := snapshot.Ref{Kind: object[1], Namespace: s.Namespace, Name: object[2]}
		found, err := s.get(ctx, object[0], ref)
		if found == nil {
			return cmp.Or(err, fmt.Errorf("%s was removed as soon as it was made", ref))
		}
		originals = append(originals, original{object[0], ref, digest(found)})
	}
	s.Originals, s.Marker = originals, s.markerSeen(cluster, step)
	return nil
}

func (s *Set) markerSeen(cluster *snapshot.Snapshot, step int) string {
	for _, pod := range cluster.PodsOf(s.job(step)) {
		for _, container := range pod.Status.ContainerStatuses {
			if pod.Status.Phase == corev1.PodSucceeded && container.State.Terminated != nil {
				return container.State.Terminated.Message
			}
		}
	}
	return ""
}

// Absent says why the built-in workloads cannot be verified, or gives "".
func (s *Set) Absent() string {
	switch {
	case s.settings.Skip:
		return "the built-in workloads are skipped"
	case s.Present && s.Replicas == 0:
		return "no Linux node takes ordinary pods"
	case s.Originals == nil:
		return "the workloads were not running when the hop began"
	}
	return ""
}

// Survived judges the built-in object of a kind.
func (s *Set) Survived(ctx context.Context, cluster *snapshot.Snapshot, kind string) (verdict monitor.Verdict, err error) {
	for _, before := range s.Originals {
		if before.Object.Kind != kind {
			continue
		}
		now, err := s.get(ctx, before.APIVersion, before.Object)
		rollout, rolls := platform.RolloutOf(cluster.Find(before.Object))
		switch {
		case err != nil:
			return verdict, err
		case now == nil || now.GetDeletionTimestamp() != nil:
			verdict.Fail(before.Object, "is gone")
		case digest(now) != before.Digest:
			verdict.Fail(before.Object, "was changed or replaced")
		case rolls && (!rollout.Done() || rollout.Available == 0):
			verdict.Fail(before.Object, "%s", rollout)
		}
	}
	return verdict, nil
}

// JobFinished judges a step's Job.
func (s *Set) JobFinished(cluster *snapshot.Snapshot, step int) (verdict monitor.Verdict) {
	if job, _ := cluster.Find(s.job(step)).(*batchv1.Job); job == nil || !platform.JobCondition(job, "Complete").True() {
		verdict.Fail(s.job(step), "has not finished")
	}
	return verdict
}

// DataKept judges whether a step's Job found on the volume what the first one did.
func (s *Set) DataKept(cluster *snapshot.Snapshot, step int) (verdict monitor.Verdict) {
	switch marker := s.markerSeen(cluster, step); {
	case cluster.Simulated():
		return monitor.Skip("no container runs on a simulated node")
	case s.StorageClass == "":
		return monitor.Skip("the cluster has no default storage class; set workloads.storageClass")
	case marker == "" || s.Marker == "":
		return monitor.Skip("the Job's pod was removed before its report could be read")
	case marker != s.Marker:
		verdict.Fail(snapshot.Ref{Kind: "PersistentVolumeClaim", Namespace: s.Namespace, Name: "data-state-0"}, "has lost the file that was written to it")
	}
	return verdict
}

// Asserted judges one of the scenario's assertions, which has grace to come true.
func (s *Set) Asserted(ctx context.Context, assertion scenario.Operand, version string, grace time.Duration) (verdict monitor.Verdict, err error) {
	ref, deadline := snapshot.Ref{Kind: assertion.Kind, Namespace: assertion.Namespace, Name: assertion.Name}, time.Now().Add(grace)
	err = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		verdict = monitor.Verdict{}
		object, err := s.get(ctx, assertion.APIVersion, ref)
		if object == nil {
			verdict.Fail(ref, "does not exist")
		} else if expression.Holds(assertion.Expression, object.Object, version) != nil {
			// The evaluator's own message could quote a Secret.
			verdict.Fail(snapshot.RefTo(object), "this does not hold: %s", assertion.Expression)
		}
		return len(verdict.Findings) == 0 || time.Now().After(deadline), err
	})
	return verdict, err
}
