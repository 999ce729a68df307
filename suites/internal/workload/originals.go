package workload

import (
	"context"
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// original is one built-in object as it first ran.
type original struct {
	APIVersion string       `json:"apiVersion"`
	Object     snapshot.Ref `json:"object"`
	Digest     string       `json:"digest"`
}

// Kinds lists those of the built-in objects that must survive.
func Kinds() []string {
	return []string{"Deployment", "StatefulSet", "DaemonSet", "Job", "Service", "ConfigMap", "Secret"}
}

// digest covers what makes an object the same one.
func digest(object *unstructured.Unstructured) string {
	address, _, _ := unstructured.NestedString(object.Object, "spec", "clusterIP")
	replicas, _, _ := unstructured.NestedInt64(object.Object, "spec", "replicas")
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, object.GetUID(), object.Object["data"], address, replicas)))
}

// Remember notes the workloads as they are, once the Job of the step that installed them has finished.
func (s *Set) Remember(ctx context.Context, cluster *snapshot.Snapshot, step int) error {
	var originals []original
	for _, object := range []struct{ apiVersion, kind, name string }{
		{"apps/v1", "Deployment", Web},
		{"apps/v1", "StatefulSet", "state"},
		{"apps/v1", "DaemonSet", "agent"},
		{"batch/v1", "Job", s.Job(step).Name},
		{"v1", "Service", Web},
		{"v1", "ConfigMap", "page"},
		{"v1", "Secret", "page"},
	} {
		ref := snapshot.Ref{Kind: object.kind, Namespace: s.Namespace, Name: object.name}
		found, err := s.Get(ctx, object.apiVersion, ref)
		if err != nil {
			return err
		}
		if found == nil {
			return fmt.Errorf("%s was removed as soon as it was made", ref)
		}
		originals = append(originals, original{object.apiVersion, ref, digest(found)})
	}
	s.Originals, s.Marker = originals, s.MarkerRead(cluster, step)
	return nil
}

// MarkerRead gives what a step's Job read from the volume, or "".
func (s *Set) MarkerRead(cluster *snapshot.Snapshot, step int) string {
	for _, pod := range cluster.PodsOf(s.Job(step)) {
		for _, container := range pod.Status.ContainerStatuses {
			if pod.Status.Phase == corev1.PodSucceeded && container.State.Terminated != nil {
				return container.State.Terminated.Message
			}
		}
	}
	return ""
}

// Absent says why the built-in workloads cannot be verified, or gives "". Missed is true if that
// is only because the run did not have them when the hop began.
func (s *Set) Absent() (reason string, missed bool) {
	switch {
	case s.settings.Skip:
		return "the built-in workloads are skipped", false
	case s.Present && s.Replicas == 0:
		return "no Linux node takes ordinary pods", false
	case s.Originals == nil:
		return "the workloads were not running when the hop began", true
	}
	return "", false
}

// Survivor is how one of the built-in objects stands.
type Survivor struct {
	Object snapshot.Ref
	// Same is true if it is still the object that was first seen, with the same content.
	Gone, Same bool
}

// Survivor reads the built-in object of a kind again.
func (s *Set) Survivor(ctx context.Context, kind string) (Survivor, error) {
	for _, before := range s.Originals {
		if before.Object.Kind != kind {
			continue
		}
		now, err := s.Get(ctx, before.APIVersion, before.Object)
		if now == nil || now.GetDeletionTimestamp() != nil {
			return Survivor{Object: before.Object, Gone: true}, err
		}
		return Survivor{Object: before.Object, Same: digest(now) == before.Digest}, nil
	}
	return Survivor{}, fmt.Errorf("the workloads have no %s", kind)
}
