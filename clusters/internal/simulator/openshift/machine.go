package openshift

import (
	"cmp"
	"context"
	"fmt"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/kubelet"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/machineconfig"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const (
	usualReboot = 300 * time.Millisecond
	// attachAnnotation has kube-controller-manager attach the node's volumes.
	attachAnnotation = "volumes.kubernetes.io/controller-managed-attach-detach"
)

func (s *Simulator) machines(version release.Version) []client.Object {
	var nodes []client.Object
	for i := range s.spec.Masters() {
		node := newNode(platform.Master, i, version)
		if version.Minor().AtLeast(4, 12) {
			node.Labels[platform.ControlPlaneLabel] = ""
		}
		if s.spec.Topology() == scenario.Standard {
			node.Spec.Taints = []corev1.Taint{{Key: platform.MasterLabel, Effect: corev1.TaintEffectNoSchedule}}
		} else {
			node.Labels[platform.WorkerLabel] = ""
		}
		nodes = append(nodes, node)
	}
	for i := range s.spec.Workers() {
		nodes = append(nodes, newNode(platform.Worker, i, version))
	}
	return nodes
}

func newNode(role string, index int, version release.Version) *corev1.Node {
	name := clusterspec.NodeName(role, index)
	config := machineconfig.RenderedName(role, version)
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("8"),
		corev1.ResourceMemory: resource.MustParse("32Gi"),
		corev1.ResourcePods:   resource.MustParse("250"),
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: name,
			Labels: map[string]string{
				platform.RolePrefix + role: "", corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
			},
			Annotations: map[string]string{
				platform.CurrentConfigAnnotation: config,
				platform.DesiredConfigAnnotation: config,
				platform.StateAnnotation:         platform.StateDone,
				attachAnnotation:                 "true",
			},
		},
		Status: corev1.NodeStatus{Capacity: capacity, Allocatable: capacity, NodeInfo: booted(version)},
	}
}

// booted describes a machine that has just started on a release's OS.
func booted(version release.Version) corev1.NodeSystemInfo {
	kubernetes, _ := version.Minor().Kubernetes()
	return corev1.NodeSystemInfo{
		BootID: string(uuid.NewUUID()), OperatingSystem: "linux", Architecture: "amd64",
		OSImage:        "Simulated CoreOS " + version.String(),
		KubeletVersion: fmt.Sprintf("v%s.%d", kubernetes, version.Patch()), ContainerRuntimeVersion: "kwok://" + kubernetes.String(),
	}
}

func poweredOff(node *corev1.Node) bool { return node.Labels[kubelet.PowerLabel] == kubelet.PoweredOff }

// reportSilence does at once what kube-controller-manager does 40 s after a kubelet falls silent.
func (s *Simulator) reportSilence(ctx context.Context, node *corev1.Node) error {
	after := node.DeepCopy()
	for i, condition := range after.Status.Conditions {
		if condition.Status != corev1.ConditionUnknown {
			condition.Status, condition.LastTransitionTime = corev1.ConditionUnknown, metav1.Now()
			condition.Reason = "NodeStatusUnknown"
			condition.Message = "Kubelet stopped posting node status."
			after.Status.Conditions[i] = condition
		}
	}
	return s.Publish(ctx, node, after)
}

// boot brings a machine back on the OS of a release, once its reboot has taken its time. A hosted cluster's config is no MachineConfig.
func (s *Simulator) boot(ctx context.Context, node *corev1.Node, version release.Version, config string) error {
	subject := "reboot " + node.Name + " " + version.String()
	takes := cmp.Or(s.mechanisms.Reboot, s.jitter(subject, usualReboot))
	if !platform.IsMaster(node) {
		takes += 3 * usualReboot // workers commonly finish after the version is Completed
	}
	if s.Timers.Held(subject+node.Status.NodeInfo.BootID, true) < takes ||
		node.Name == s.mechanisms.Unbootable || node.Annotations[brokenAnnotation] != "" {
		return nil
	}
	rebooted := node.DeepCopy()
	rebooted.Status.NodeInfo = booted(version)
	if rendered := snapshot.Get[*mcfgv1.MachineConfig](s.Cluster, "", config); rendered != nil {
		if machineconfig.PinsOS(rendered) {
			// The kubelet comes with the OS image.
			rebooted.Status.NodeInfo = node.Status.NodeInfo
			rebooted.Status.NodeInfo.BootID = string(uuid.NewUUID())
		}
		if started, err := s.startKubelet(ctx, rebooted, config); !started {
			return err
		}
	}
	if err := s.Publish(ctx, node, rebooted); err != nil {
		return err
	}
	if err := s.Client.Create(ctx, rebootEvent(rebooted)); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	powered := rebooted.DeepCopy()
	delete(powered.Labels, kubelet.PowerLabel)
	powered.Annotations[bootedConfigAnnotation] = config
	return s.Client.Patch(ctx, powered, client.MergeFrom(rebooted))
}

// startKubelet reports whether a node's kubelet starts under a config, and gives the node the room that the config asks for.
func (s *Simulator) startKubelet(ctx context.Context, node *corev1.Node, config string) (bool, error) {
	next, err := s.wholeConfig(ctx, config)
	if err != nil {
		return false, err
	}
	maxPods, refusal := machineconfig.StartKubelet(next.Spec)
	if refusal != nil {
		return false, nil //nolint:nilerr // as on a real node, only its silence shows this
	}
	previous, err := s.wholeConfig(ctx, platform.ConfigOf(node).Current)
	if previous == nil {
		return err == nil, err
	}
	// A twin's node keeps its captured room until a config changes it.
	if before, _ := machineconfig.StartKubelet(previous.Spec); before != maxPods {
		room := *resource.NewQuantity(int64(maxPods), resource.DecimalSI)
		node.Status.Capacity[corev1.ResourcePods] = room
		node.Status.Allocatable[corev1.ResourcePods] = room
	}
	return true, nil
}

// rebootEvent is the kubelet's, which refers to its node by name in place of a UID.
func rebootEvent(node *corev1.Node) *corev1.Event {
	bootID := node.Status.NodeInfo.BootID
	return &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: node.Name + "." + bootID},
		InvolvedObject: corev1.ObjectReference{Kind: "Node", Name: node.Name, UID: types.UID(node.Name)},
		Source:         corev1.EventSource{Component: "kubelet", Host: node.Name},
		Type:           corev1.EventTypeWarning,
		Reason:         platform.RebootedReason,
		Message:        fmt.Sprintf("Node %s has been rebooted, %s%s", node.Name, platform.BootIDPrefix, bootID),
		Count:          1,
		FirstTimestamp: metav1.Now(),
		LastTimestamp:  metav1.Now(),
	}
}
