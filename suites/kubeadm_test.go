package suites

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/internal/tool"
	"github.com/hopcheck/hopcheck/suites/internal/scripted"
)

// machines plays kubeadm and the kubelets.
type machines struct {
	cluster *scripted.Cluster
	// broken is a node on which kubeadm fails.
	broken string
	// done lists the work in order.
	done []string
}

// runKubernetes makes the cluster a plain one of 1.30.4.
func (f *fixture) runKubernetes() *machines {
	state := sample.Cluster{}
	for _, name := range []string{"master-0", "worker-0", "worker-1"} {
		state.AddNode(name, sample.Version)
		node := state.Node(name)
		node.Annotations, node.Labels[corev1.LabelOSStable], node.Status.NodeInfo.KubeletVersion = nil, "linux", "v1.30.4"
	}
	setControlPlane(state, "v1.30.4")
	f.cluster = scripted.New(f.t.Context(), state)
	played := &machines{cluster: f.cluster}
	f.cluster.Given.Machines = played
	return played
}

func setControlPlane(state sample.Cluster, version string) {
	for _, component := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
		pod := state.AddPod("kube-system", component+"-master-0", "master-0")
		pod.Annotations[corev1.MirrorPodAnnotationKey] = "static"
		pod.Spec.Containers[0].Image = "images.invalid/" + component + ":" + version
	}
}

func (*machines) Deliver(_ context.Context, _, version string) (string, error) {
	return "v" + version, nil
}

func (m *machines) Run(_ context.Context, node string, command ...string) (err error) {
	time.Sleep(time.Minute)
	m.cluster.Edit(func(state sample.Cluster) {
		switch upgrade := slices.Index(command, "upgrade"); {
		case upgrade < 0 && state.Node(node).Spec.Unschedulable:
			m.done = append(m.done, node+" kubelet")
			state.Node(node).Status.NodeInfo.KubeletVersion = command[len(command)-1]
		case upgrade < 0 || node == m.broken:
			err = tool.Failure{Program: "ssh", Code: 1, Output: "[upgrade/apply] FATAL: " + strings.Join(command, " ")}
		case command[upgrade+1] == "apply":
			setControlPlane(state, command[upgrade+2])
			fallthrough
		default:
			m.done = append(m.done, node+" "+command[upgrade+1])
		}
	})
	return err
}

func TestKubeadmUpgradesOneDrainedNodeAfterAnother(t *testing.T) {
	inMemory(t, func(f *fixture) {
		played := f.runKubernetes()

		result := f.run(report.Passed, "path: [1.31.4]")

		f.Expect(result.Evidence).To(Equal(report.Kubernetes))
		f.Expect(played.done).To(HaveExactElements(
			"master-0 apply", "master-0 kubelet", "worker-0 node", "worker-0 kubelet", "worker-1 node", "worker-1 kubelet"))
	})
}

func TestAFailedKubeadmNamesItsNodeAndStopsThere(t *testing.T) {
	inMemory(t, func(f *fixture) {
		played := f.runKubernetes()
		played.broken = "worker-0"

		result := f.run(report.Failed, "path: [1.31.4]")

		f.Expect(result).To(blame("Node/worker-0"))
		f.Expect(result.Hops[0]).To(endAfter(report.Proven, 5*time.Minute))
		f.Expect(played.done).To(HaveExactElements("master-0 apply", "master-0 kubelet"))
	})
}
