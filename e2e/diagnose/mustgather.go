package diagnose

import (
	"context"
	"encoding/json"
	"errors"
	"os"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const (
	logLines      = 2000
	logBytes      = 2 << 20
	causesWithLog = 10
)

// SaveEvidence writes a snapshot to dir as a must-gather would, with the logs of the pods in the
// causes' chains. Diagnosing that folder with SavedQuestion gives the same causes.
func SaveEvidence(
	ctx context.Context, dir string, client kubernetes.Interface, cluster *snapshot.Snapshot, question Question, causes []Cause,
) error {
	asked, err := json.Marshal(question)
	err = errors.Join(err, os.RemoveAll(dir))
	if err != nil {
		return err
	}
	failures := []error{cluster.Save(dir, asked)}
	saved := map[snapshot.Ref]bool{}
	for _, cause := range causes[:min(len(causes), causesWithLog)] {
		for _, link := range cause.Chain {
			if pod, ok := cluster.Find(link.Object).(*corev1.Pod); ok && !saved[link.Object] && pod.Spec.NodeName != "" {
				saved[link.Object] = true
				failures = append(failures, saveLogs(ctx, dir, client, pod))
			}
		}
	}
	return errors.Join(failures...)
}

func saveLogs(ctx context.Context, dir string, client kubernetes.Interface, pod *corev1.Pod) error {
	var failures []error
	for _, container := range platform.Containers(pod) {
		for _, previous := range []bool{false, true} {
			if previous && container.RestartCount == 0 {
				continue
			}
			log, err := client.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{
				Container:  container.Name,
				Previous:   previous,
				Timestamps: true,
				TailLines:  new(int64(logLines)),
				LimitBytes: new(int64(logBytes)),
			}).DoRaw(ctx)
			if err != nil {
				// A container that never started has no log, and a node that is down gives none.
				log = []byte("hopcheck could not read this log: " + err.Error() + "\n")
			}
			failures = append(failures, snapshot.SaveLog(dir, snapshot.RefTo(pod), container.Name, previous, log))
		}
	}
	return errors.Join(failures...)
}

// SavedQuestion gives what a failed run was waiting for, if the snapshot is its must-gather. For a
// HyperShift dump it asks after the hosted cluster, and otherwise it is the zero Question.
func SavedQuestion(cluster *snapshot.Snapshot) Question {
	var question Question
	if json.Unmarshal(cluster.SavedQuestion(), &question) == nil {
		return question
	}
	management := cluster.Management()
	if hosted := snapshot.All[*hyperv1.HostedCluster](management); management != cluster && len(hosted) == 1 {
		return Question{Target: converge.Target{Hosted: &converge.HostedTarget{Namespace: hosted[0].Namespace, Name: hosted[0].Name}}}
	}
	return Question{}
}
