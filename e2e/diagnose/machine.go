package diagnose

import (
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	machinev1beta1 "github.com/openshift/api/machine/v1beta1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// lostNode explains a node that is gone. It is not proven, since a machine controller may be about to replace the node.
func (w *walk) lostNode(node snapshot.Ref) []Cause {
	var causes []Cause
	for _, machine := range snapshot.All[*machinev1beta1.Machine](w.cluster) {
		causes = append(causes, withoutSuspects(w.machine(machine))...)
	}
	if len(causes) > 0 {
		return causes
	}
	return found(ruleNodeLost, Suspect, node, "it was there before the hop, and is gone").
		fix("find out what removed it, and add a node in its place").
		withCommands(oc("openshift-machine-api", "get", "machines.machine.openshift.io")).list()
}

func (w *walk) machine(machine *machinev1beta1.Machine) []Cause {
	phase := ptr.Deref(machine.Status.Phase, "")
	if machine.Status.NodeRef != nil || machine.DeletionTimestamp != nil ||
		!slices.Contains([]string{"Provisioning", "Provisioned", "Failed"}, phase) {
		return nil
	}
	root, born := snapshot.RefTo(machine), machine.CreationTimestamp.Time
	if owner := metav1.GetControllerOfNoCopy(machine); owner != nil {
		root.Kind, root.Name = owner.Kind, owner.Name
	}
	return w.through(snapshot.RefTo(machine), phase+" without a node"+w.forDuration(born),
		found(ruleMachine, w.byClock(born, rebootGrace), root,
			"machine %s has not become a node. %s", machine.Name, ptr.Deref(machine.Status.ErrorMessage, "")).
			fix("read the instance's console; refresh a boot image that is too old for the cluster, and approve pending CSRs").list())
}

func (w *walk) machineLeaving(node *corev1.Node) bool {
	return slices.ContainsFunc(snapshot.All[*machinev1beta1.Machine](w.cluster), func(machine *machinev1beta1.Machine) bool {
		return machine.DeletionTimestamp != nil && machine.Status.NodeRef != nil && machine.Status.NodeRef.Name == node.Name
	})
}

// nodeArriving reports a sign that a node is on its way.
func (w *walk) nodeArriving() bool {
	return platform.Installing(w.cluster.Version()) || w.machineArriving() || w.hostAsksToJoin()
}

func (w *walk) machineArriving() bool {
	starting := slices.ContainsFunc(snapshot.All[*machinev1beta1.Machine](w.cluster), func(machine *machinev1beta1.Machine) bool {
		return machine.Status.NodeRef == nil && ptr.Deref(machine.Status.Phase, "") != "Failed"
	})
	return starting || slices.ContainsFunc(snapshot.All[*machinev1beta1.MachineSet](w.cluster), func(set *machinev1beta1.MachineSet) bool {
		return ptr.Deref(set.Spec.Replicas, 0) > set.Status.Replicas
	})
}

// hostAsksToJoin is the only sign of a new node on a cluster without the Machine API.
func (w *walk) hostAsksToJoin() bool {
	for _, request := range snapshot.All[*certificatesv1.CertificateSigningRequest](w.cluster) {
		if request.Spec.SignerName != certificatesv1.KubeAPIServerClientKubeletSignerName ||
			w.past(request.CreationTimestamp.Time, rebootGrace) {
			continue
		}
		name := strings.TrimPrefix(requestedName(request), "system:node:")
		if snapshot.Get[*corev1.Node](w.cluster, "", name) == nil {
			return true
		}
	}
	return false
}

// machinesUnseen reports a cluster that may have Machines, which the snapshot does not show.
func (w *walk) machinesUnseen() bool {
	if coverage := w.cluster.Coverage("Machine"); coverage.Seen() || coverage == snapshot.NotServed {
		return false
	}
	if cv := w.cluster.Version(); cv != nil {
		return !platform.Lacks(cv, configv1.ClusterVersionCapabilityMachineAPI)
	}
	return isOpenShift(w.cluster)
}
