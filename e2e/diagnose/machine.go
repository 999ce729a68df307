package diagnose

import (
	"crypto/x509"
	"encoding/pem"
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

// lostNode proves nothing: a machine controller may be about to replace it.
func (w *walk) lostNode(node snapshot.Ref) []Cause {
	var causes []Cause
	for _, machine := range snapshot.All[*machinev1beta1.Machine](w.cluster) {
		causes = append(causes, firm(w.machine(machine))...)
	}
	if len(causes) > 0 {
		return causes
	}
	return found(ruleNodeLost, Suspect, node, "it was there before the hop, and is gone").
		fix("find out what removed it, and add a node in its place").seeing(oc("openshift-machine-api", "get", "machines.machine.openshift.io")).list()
}

func (w *walk) machine(machine *machinev1beta1.Machine) []Cause {
	phase := ptr.Deref(machine.Status.Phase, "")
	if machine.Status.NodeRef != nil || machine.DeletionTimestamp != nil || !slices.Contains([]string{"Provisioning", "Provisioned", "Failed"}, phase) {
		return nil
	}
	root, born := snapshot.RefTo(machine), machine.CreationTimestamp.Time
	if owner := metav1.GetControllerOfNoCopy(machine); owner != nil {
		root.Kind, root.Name = owner.Kind, owner.Name
	}
	return w.through(snapshot.RefTo(machine), phase+" without a node"+w.lasting(born),
		found(ruleMachine, w.byClock(born, rebootGrace), root, "machine %s has not become a node. %s", machine.Name, ptr.Deref(machine.Status.ErrorMessage, "")).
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
		if request.Spec.SignerName != certificatesv1.KubeAPIServerClientKubeletSignerName || w.past(request.CreationTimestamp.Time, rebootGrace) {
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

func (w *walk) pendingCertificate(node *corev1.Node) []Cause {
	var oldest *certificatesv1.CertificateSigningRequest
	for _, request := range snapshot.All[*certificatesv1.CertificateSigningRequest](w.cluster) {
		// A kubelet that came back without its host name asks as localhost.
		subject := requestedName(request)
		ours := subject == "system:node:"+node.Name || subject == "system:node:localhost" || subject == "system:node:localhost.localdomain"
		if ours && len(request.Status.Conditions) == 0 && request.Spec.SignerName != certificatesv1.KubeletServingSignerName &&
			(oldest == nil || request.CreationTimestamp.Before(&oldest.CreationTimestamp)) {
			oldest = request
		}
	}
	if oldest == nil {
		return nil
	}
	return found(ruleCSR, w.byClock(oldest.CreationTimestamp.Time, platform.ProgressDeadline), snapshot.RefTo(oldest),
		"the request of %s has been pending%s", requestedName(oldest), w.lasting(oldest.CreationTimestamp.Time)).
		fix("check that the name is the node's own, then run `oc adm certificate approve` on it").list()
}

func requestedName(request *certificatesv1.CertificateSigningRequest) string {
	if block, _ := pem.Decode(request.Spec.Request); block != nil {
		if parsed, err := x509.ParseCertificateRequest(block.Bytes); err == nil {
			return parsed.Subject.CommonName
		}
	}
	return request.Spec.Username
}
