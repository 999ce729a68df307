package openshift

import (
	"context"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/manager"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const (
	gatheringPeriod = 2 * time.Hour
	gatheringKept   = 24 * time.Hour
	// failedGatherings is far above a real cluster's share, so that short runs meet one.
	failedGatherings = 0.3
)

// gather starts Insights' Job when its operator has started, and then by the clock. The Job has no owner and
// is not retried, and the operator stays healthy when it fails.
func (s *Simulator) gather(ctx context.Context, component clusterspec.Component, version release.Version) error {
	round := s.Timers.Held("gathering "+version.String(), true) / platform.Simulate(gatheringPeriod)
	subject := fmt.Sprintf("gathering %d of %s", round, version)
	name := "periodic-gathering-" + manager.Digest(subject)
	if component.Captured || snapshot.Get[*batchv1.Job](s.Cluster, component.Namespace, name) != nil {
		return nil
	}
	gatherer := corev1.Container{Name: platform.GatheringLabel, Image: clusterspec.Image(component.Deployment, version.String())}
	if s.spec.Seed != 0 && s.chance(subject) < failedGatherings {
		gatherer.Command = []string{"/bin/sh", "-c", "echo 'unable to upload the archive: context deadline exceeded'; exit 1"}
	}
	return s.Client.Create(ctx, &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Namespace: component.Namespace, Name: name, Labels: map[string]string{platform.GatheringLabel: ""}},
		Spec: batchv1.JobSpec{
			BackoffLimit:            new(int32(0)),
			TTLSecondsAfterFinished: new(int32(platform.Simulate(gatheringKept).Seconds())),
			Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{
				RestartPolicy:                corev1.RestartPolicyNever,
				AutomountServiceAccountToken: new(false),
				Containers:                   []corev1.Container{gatherer},
			}},
		},
	})
}
