package workload

import (
	"testing"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/internal/testing/sample"
)

func TestTheJobsReport(t *testing.T) {
	g, c := NewWithT(t), sample.Healthy()
	set := &Set{State: &State{Namespace: "test", StorageClass: "fast", Marker: "written"}}
	g.Expect(set.JobFinished(c.Snapshot(), 1).Findings).To(HaveLen(1))
	g.Expect(set.DataKept(c.Snapshot(), 1).Skipped).NotTo(BeEmpty())

	c.AddJob("test", "check-1", batchv1.JobComplete)
	pod, ended := c.AddPod("test", "check-1-a", "worker-0"), &corev1.ContainerStateTerminated{Message: "written"}
	pod.OwnerReferences, pod.Status.Phase = sample.OwnedBy("Job", "check-1"), corev1.PodSucceeded
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{Terminated: ended}}}
	g.Expect(set.JobFinished(c.Snapshot(), 1)).To(BeZero())
	g.Expect(set.DataKept(c.Snapshot(), 1)).To(BeZero())
	ended.Message = "written anew"
	g.Expect(set.DataKept(c.Snapshot(), 1).Findings).To(ConsistOf(HaveField("Object.Kind", "PersistentVolumeClaim")))
}
