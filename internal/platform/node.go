package platform

import (
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Annotations, labels and names of the machine-config operator.
const (
	mco = "machineconfiguration.openshift.io/"

	CurrentConfigAnnotation    = mco + "currentConfig"
	DesiredConfigAnnotation    = mco + "desiredConfig"
	StateAnnotation            = mco + "state"
	ReasonAnnotation           = mco + "reason"
	DesiredDrainAnnotation     = mco + "desiredDrain"
	AppliedDrainAnnotation     = mco + "lastAppliedDrain"
	FinalizeFailureAnnotation  = mco + "ostree-finalize-staged-failure"
	ReleaseVersionAnnotation   = mco + "release-image-version"
	ControllerBuildAnnotation  = mco + "generated-by-controller-version"
	ConfigRoleLabel            = mco + "role"
	PoolLabelPrefix            = "pools.operator." + mco
	RequiredForUpgradeLabel    = "operator." + mco + "required-for-upgrade"
	MachineConfigNamespace     = "openshift-machine-config-operator"
	MachineConfigDaemonName    = "machine-config-daemon"
	MachineConfigControllerApp = "machine-config-controller"

	RolePrefix        = "node-role.kubernetes.io/"
	MasterLabel       = RolePrefix + "master"
	ControlPlaneLabel = RolePrefix + "control-plane"
	WorkerLabel       = RolePrefix + "worker"
	ArbiterLabel      = RolePrefix + "arbiter"

	Master  = "master"
	Worker  = "worker"
	Arbiter = "arbiter"

	StateDone           = "Done"
	StateWorking        = "Working"
	StateDegraded       = "Degraded"
	StateUnreconcilable = "Unreconcilable"
)

// NodeConfig is what the machine-config annotations say about a node.
type NodeConfig struct {
	Current, Desired, State, Reason string
	DesiredDrain, AppliedDrain      string
}

// ConfigOf reads a node's machine-config annotations.
func ConfigOf(node *corev1.Node) NodeConfig {
	a := node.Annotations
	return NodeConfig{
		Current: a[CurrentConfigAnnotation], Desired: a[DesiredConfigAnnotation],
		State: a[StateAnnotation], Reason: a[ReasonAnnotation],
		DesiredDrain: a[DesiredDrainAnnotation], AppliedDrain: a[AppliedDrainAnnotation],
	}
}

// Failed reports whether the node's daemon has given up for now.
func (c NodeConfig) Failed() bool { return c.State == StateDegraded || c.State == StateUnreconcilable }

// Updating reports whether the node has been told to change its config and has not finished.
func (c NodeConfig) Updating() bool {
	return c.Current != c.Desired || c.State == StateWorking || c.DesiredDrain != c.AppliedDrain
}

// Drained reports whether the drain for the present update is over. Before 4.11 nothing shows that.
func (c NodeConfig) Drained() bool {
	return strings.HasPrefix(c.AppliedDrain, "drain-") && c.DesiredDrain == c.AppliedDrain
}

// NodeReady reports Ready=True.
func NodeReady(node *corev1.Node) bool { return NodeCondition(node, "Ready").True() }

// Draining reports whether the machine-config operator is waiting for pods to leave the node.
func Draining(node *corev1.Node) bool {
	config := ConfigOf(node)
	if config.DesiredDrain != "" {
		return strings.HasPrefix(config.DesiredDrain, "drain-") && !config.Drained()
	}
	return node.Spec.Unschedulable && config.Current != config.Desired
}

// Unavailable reports whether the node uses up one of its pool's maxUnavailable.
func Unavailable(node *corev1.Node) bool {
	config := ConfigOf(node)
	impaired := NodeCondition(node, "DiskPressure").True() || NodeCondition(node, "NetworkUnavailable").True()
	return !NodeReady(node) || node.Spec.Unschedulable || impaired || config.Updating() || config.Failed()
}

// IsMaster reports whether the node carries a control-plane role.
func IsMaster(node *corev1.Node) bool {
	return labels.Set(node.Labels).Has(MasterLabel) || labels.Set(node.Labels).Has(ControlPlaneLabel)
}

// IsArbiter reports the third node of a two-node cluster, which runs etcd and no API server.
func IsArbiter(node *corev1.Node) bool { return labels.Set(node.Labels).Has(ArbiterLabel) }

// IsEtcdMember reports whether the node counts toward etcd's quorum, on a cluster that runs its own control plane.
func IsEtcdMember(node *corev1.Node) bool { return IsMaster(node) || IsArbiter(node) }

// RequiredForUpgrade reports a pool that the machine-config operator waits for before it reports the new version.
// Pausing such a pool holds the whole update.
func RequiredForUpgrade(pool *mcfgv1.MachineConfigPool) bool {
	return pool.Name == Master || labels.Set(pool.Labels).Has(RequiredForUpgradeLabel)
}

// PoolOf gives the pool that manages the node: master wins, then a custom pool, then worker.
// Windows nodes belong to none.
func PoolOf(node *corev1.Node, pools []*mcfgv1.MachineConfigPool) *mcfgv1.MachineConfigPool {
	if node.Labels[corev1.LabelOSStable] == "windows" {
		return nil
	}
	var chosen *mcfgv1.MachineConfigPool
	for _, pool := range pools {
		selector := pool.Spec.NodeSelector
		if !Selects(selector, node.Labels) || len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
			continue
		}
		if pool.Name == Master {
			return pool
		}
		if chosen == nil || chosen.Name == Worker {
			chosen = pool
		}
	}
	return chosen
}

// MaxUnavailable gives how many of a pool's nodes may be down at once. Percentages round down, to at least 1.
func MaxUnavailable(pool *mcfgv1.MachineConfigPool, nodes int) int {
	count, err := intstr.GetScaledValueFromIntOrPercent(pool.Spec.MaxUnavailable, nodes, false)
	if err != nil || pool.Name == Arbiter {
		return 1
	}
	return max(count, 1)
}

// Leaving reports a node that is being scaled away.
func Leaving(node *corev1.Node) bool {
	return node.DeletionTimestamp != nil || slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == "ToBeDeletedByClusterAutoscaler" })
}
