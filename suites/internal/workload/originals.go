package workload

import (
	"context"
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// The reasons why a run has no built-in workloads.
const (
	skipped = "the built-in workloads are skipped"
	noNode  = "no Linux node accepts ordinary pods"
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

// remembered lists the objects that must survive, without their digests.
func (s *Set) remembered(step int) []original {
	named := func(apiVersion, kind, name string) original {
		return original{APIVersion: apiVersion, Object: snapshot.Ref{Kind: kind, Namespace: s.Namespace, Name: name}}
	}
	return []original{
		named("apps/v1", "Deployment", Web),
		named("apps/v1", "StatefulSet", "state"),
		named("apps/v1", "DaemonSet", Agent),
		named("batch/v1", "Job", s.Job(step).Name),
		named("v1", "Service", Web),
		named("v1", "ConfigMap", "page"),
		named("v1", "Secret", "page"),
	}
}

// Remember notes the workloads as they are, once the Job of the step that installed them has finished.
func (s *Set) Remember(ctx context.Context, cluster *snapshot.Snapshot, step int) error {
	originals := s.remembered(step)
	for i, kept := range originals {
		found, err := s.Get(ctx, kept.APIVersion, kept.Object)
		if err != nil {
			return err
		}
		if found == nil {
			return fmt.Errorf("%s was removed as soon as it was made", kept.Object)
		}
		originals[i].Digest = digest(found)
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
		return skipped, false
	case s.Present && s.Replicas == 0:
		return noNode, false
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
