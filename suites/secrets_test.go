package suites

import (
	"bytes"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/testing/packed"
	"github.com/hopcheck/hopcheck/suites/internal/scripted"
)

// filesWith gives the files in the run's folder that hold a text.
func (f *fixture) filesWith(text string) (names []string) {
	f.t.Helper()
	f.Expect(filepath.WalkDir(f.folder(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := packed.ReadFile(path)
		if bytes.Contains(data, []byte(text)) {
			names = append(names, entry.Name())
		}
		return err
	})).To(Succeed())
	return names
}

func TestNoSecretInTheClustersMessagesReachesAFile(t *testing.T) {
	const leak = `login refused with password=hunter2, token: hunter2 and AWS_SECRET_ACCESS_KEY=hunter2 via http://CORP\bob:hunter2@proxy`
	inMemory(t, func(f *fixture) {
		var progress strings.Builder
		f.options.Progress = &progress
		go func() {
			f.cluster.Accept()
			f.cluster.Step(func(state sample.Cluster) {
				state.SetOperatorCondition("dns", "Degraded=True", "", leak, scripted.JustNow())
				template := &state.AddDeployment("openshift-dns", "resolver", "worker-0").Spec.Template
				template.Spec.Containers = []corev1.Container{{Name: "resolver", Args: []string{"--requirepass", "hunter2"}}}
				status := &state.Waiting("resolver-0", "CrashLoopBackOff", "").Status.ContainerStatuses[0]
				status.RestartCount = 9
				status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1, Message: leak}
			})
		}()

		f.run(report.Failed, oneHop)

		f.Expect(f.filesWith("login refused")).To(ContainElements(
			runfolder.Result, runfolder.Summary, runfolder.Timeline, runfolder.Recording, "junit_hopcheck.xml", "clusteroperators.yaml"))
		f.Expect(f.filesWith("hunter2")).To(BeEmpty())
		f.Expect(progress.String()).NotTo(ContainSubstring("hunter2"))
	})
}

func TestAnOperandIsSavedWithOnlyWhatItsExpressionReads(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Edit(func(state sample.Cluster) {
			state.Add(&corev1.ConfigMap{
				ObjectMeta: sample.Meta("operators", "judged"),
				Data:       map[string]string{"release": "behind", "other": "hunter2"},
			})
			state.Add(&corev1.ConfigMap{ObjectMeta: sample.Meta("operators", "bystander"), Data: map[string]string{"release": "hunter2"}})
		})
		go f.playOLM("1.0.0")

		f.run(report.Failed, `
operators:
- package: demo
  namespace: operators
  converged: [{apiVersion: v1, kind: ConfigMap, name: judged, expression: self.data.release == version}]
path: [{operator: demo, to: 1.1.0}]`)

		f.Expect(f.filesWith("behind")).To(ContainElements(runfolder.Recording, HaveSuffix(".yaml")))
		f.Expect(f.filesWith("hunter2")).To(BeEmpty())
		f.Expect(f.filesWith("bystander")).To(BeEmpty())
	})
}
