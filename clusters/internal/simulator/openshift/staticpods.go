package openshift

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/kubelet"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/manager"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// racyInstallerFailures is one more than the checks bear.
const racyInstallerFailures = 5

// staticPodNodes gives the nodes on which an operator runs its static pod. An arbiter has only etcd's.
func (s *Simulator) staticPodNodes(component clusterspec.Component) (nodes []*corev1.Node) {
	if s.management != nil {
		return nil
	}
	for _, node := range snapshot.All[*corev1.Node](s.Cluster) {
		// kind's own node only carries the simulator.
		if metav1.HasLabel(node.ObjectMeta, kubelet.RealLabel) {
			continue
		}
		if platform.IsMaster(node) || (component.Name == "etcd" && platform.IsArbiter(node)) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// checkMasters degrades a static-pod operator while one of its nodes has been unready for long.
func (s *Simulator) checkMasters(state *health, component clusterspec.Component) {
	for _, node := range s.staticPodNodes(component) {
		ready := platform.NodeCondition(node, "Ready")
		if s.Timers.Held("down "+node.Name, !ready.True()) > platform.Simulate(inertia) {
			state.degraded = complaint{"NodeController_MasterNodesReady", fmt.Sprintf(
				"NodeControllerDegraded: The master nodes not ready: node %q not ready since %s because %s (%s)",
				node.Name, ready.Since.UTC(), ready.Reason, ready.Message)}
		}
	}
}

// installStaticPods runs an update's installer on one node at a time, retries those that fail, and reports whether all are done.
func (s *Simulator) installStaticPods(ctx context.Context, component clusterspec.Component, version release.Version) (bool, error) {
	namespace := platform.StaticPodNamespace(component.Name)
	revision := len(s.Cluster.Version().Status.History)
	nodes := s.staticPodNodes(component)
	for i, node := range nodes {
		failures := 0
		pod := snapshot.Get[*corev1.Pod](s.Cluster, namespace, platform.InstallerName(revision, failures, node.Name))
		for pod != nil && pod.Status.Phase == corev1.PodFailed {
			failures++
			pod = snapshot.Get[*corev1.Pod](s.Cluster, namespace, platform.InstallerName(revision, failures, node.Name))
		}
		if pod == nil {
			pod = newInstaller(namespace, platform.InstallerName(revision, failures, node.Name), node.Name)
			pod.Spec.Containers[0].Image = clusterspec.Image(component.Deployment, version.String())
			if component.Name == s.mechanisms.RacyInstaller && i == len(nodes)-1 && failures < racyInstallerFailures {
				pod.Spec.Containers[0].Command = []string{
					"/bin/sh", "-c", "echo 'failed to copy: timed out waiting for the condition'; exit 1",
				}
			}
			return false, client.IgnoreAlreadyExists(s.Client.Create(ctx, pod))
		}
		if pod.Status.Phase != corev1.PodSucceeded {
			return false, nil
		}
	}
	return true, nil
}

func newInstaller(namespace, name, node string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{manager.AppLabel: platform.InstallerApp}},
		Spec: corev1.PodSpec{
			NodeName:                     node,
			RestartPolicy:                corev1.RestartPolicyNever,
			Tolerations:                  []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			AutomountServiceAccountToken: new(false),
			Containers:                   []corev1.Container{{Name: platform.InstallerApp, Command: []string{"true"}}},
		},
	}
}
