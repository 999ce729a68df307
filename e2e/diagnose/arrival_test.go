package diagnose

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	machinev1beta1 "github.com/openshift/api/machine/v1beta1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/internal/platform"
)

func installing(age time.Duration) func(cluster) {
	return func(c cluster) {
		entry := &c.ClusterVersion().Status.History[0]
		entry.State, entry.StartedTime = configv1.PartialUpdate, sample.Ago(age)
		c.SetVersionCondition("Available=False", "", "", age)
		c.SetVersionCondition("Progressing=True", "", "Working towards "+sample.Version+", waiting on monitoring", age)
	}
}

// routerNeeds leaves the router waiting for a node with a label.
func routerNeeds(label string, age time.Duration) func(cluster) {
	return func(c cluster) {
		c.AddDeployment("openshift-ingress", "router", "worker-0")
		pod := c.Unschedulable("router-0", "0/3 nodes are available")
		pod.Spec.NodeSelector = map[string]string{label: ""}
		pod.Status.Conditions[0].LastTransitionTime = sample.Ago(age)
	}
}

func kubeletAsks(node string, age time.Duration) func(cluster) {
	return func(c cluster) {
		request := &certificatesv1.CertificateSigningRequest{ObjectMeta: sample.Meta("", "csr-1")}
		request.CreationTimestamp = sample.Ago(age)
		request.Spec.SignerName, request.Spec.Username = certificatesv1.KubeAPIServerClientKubeletSignerName, "system:node:"+node
		c.Add(request)
	}
}

func withoutStatus(age time.Duration) func(cluster) {
	return func(c cluster) {
		c.ClusterVersion().CreationTimestamp, c.ClusterVersion().Status = sample.Ago(age), configv1.ClusterVersionStatus{}
	}
}

// addedOperator is as the cluster-version operator creates it, for a new release or for a capability that the release enables.
func addedOperator(c cluster) {
	operator := c.AddOperator("console")
	operator.Status.Conditions, operator.Status.Versions = nil, nil
}

const infraLabel = platform.RolePrefix + "infra"

func arrivalMechanisms() map[string]mechanism {
	const router, version = "Deployment/openshift-ingress/router", "ClusterVersion/version"
	waits := routerNeeds(infraLabel, 15*time.Minute)
	unavailable := complaining("Available=False", "", 40*time.Minute)
	return map[string]mechanism{
		"no node is coming": {waits, ruleUnschedulable, Proven, router},
		"an install waits for workers": {
			inOrder(installing(time.Hour), routerNeeds(infraLabel, 40*time.Minute)), ruleUnschedulable, Suspect, router,
		},
		"an install waits for masters": {
			inOrder(installing(time.Minute), routerNeeds(platform.ControlPlaneLabel, time.Minute)), ruleUnschedulable, Suspect, router,
		},
		"an install's workers never came": {
			inOrder(installing(3*time.Hour), routerNeeds(infraLabel, 2*time.Hour)), ruleUnschedulable, Overdue, router,
		},
		"an install's operator is not up": {
			inOrder(installing(time.Hour), unavailable), ruleOperatorUnfinished, Suspect, "ClusterOperator/monitoring",
		},
		"an install has no status yet":  {withoutStatus(time.Minute), ruleVersionUnfinished, Suspect, version},
		"an install never got a status": {withoutStatus(3 * time.Hour), ruleVersionUnfinished, Overdue, version},
		"a MachineSet is scaled up": {inOrder(waits, func(c cluster) {
			c.Add(&machinev1beta1.MachineSet{
				ObjectMeta: sample.Meta("openshift-machine-api", "infra"), Spec: machinev1beta1.MachineSetSpec{Replicas: new(int32(1))},
			})
		}), ruleUnschedulable, Suspect, router},
		"a host without a Machine joins":   {inOrder(waits, kubeletAsks("infra-0", time.Minute)), ruleUnschedulable, Suspect, router},
		"a host gave up joining":           {inOrder(waits, kubeletAsks("infra-0", time.Hour)), ruleUnschedulable, Proven, router},
		"a kubelet renews its certificate": {inOrder(waits, kubeletAsks("worker-0", time.Minute)), ruleUnschedulable, Proven, router},
		"a new hosted worker is not labelled yet": {func(c cluster) {
			c.Host()
			routerNeeds(platform.ControlPlaneLabel, time.Minute)(c)
			labelled := c.Node("worker-0")
			labelled.Labels[platform.ControlPlaneLabel] = ""
			labelled.Spec.Taints = []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}
		}, ruleUnschedulable, Suspect, router},
		"an added operator's turn has not come": {
			inOrder(func(c cluster) { c.BeginUpdate("etcd") }, addedOperator), ruleOperatorUnfinished, Suspect, "ClusterOperator/etcd",
		},
		"an added operator never reports": {inOrder(addedOperator, func(c cluster) {
			c.BeginUpdate("console")
			c.ClusterVersion().Status.History[0].StartedTime = sample.Ago(2 * time.Hour)
		}), ruleOperatorUnfinished, Overdue, "ClusterOperator/console"},
	}
}

func TestAnAddedOperatorIsNoCauseBeforeItsTurn(t *testing.T) {
	d := diagnoseAfter(inOrder(func(c cluster) { c.BeginUpdate("etcd") }, addedOperator))
	NewWithT(t).Expect(d.Causes).To(HaveLen(1))
}

func TestMachinesThatWereNotCapturedMayBeComing(t *testing.T) {
	noMachineAPI := func(c cluster) {
		c.ClusterVersion().Status.Capabilities.KnownCapabilities = []configv1.ClusterVersionCapability{"MachineAPI"}
	}
	joined := func(c cluster) {
		machine := &machinev1beta1.Machine{ObjectMeta: sample.Meta("openshift-machine-api", "worker-0")}
		machine.Status.NodeRef = &corev1.ObjectReference{Name: "worker-0"}
		c.Add(machine)
	}
	waits := routerNeeds(infraLabel, time.Minute)
	for name, c := range map[string]struct {
		change    func(cluster)
		certainty Certainty
	}{
		"no Machines were captured":       {waits, Suspect},
		"every Machine has its node":      {inOrder(waits, joined), Proven},
		"the cluster has no Machine API":  {inOrder(waits, noMachineAPI), Proven},
		"the pod needs the control plane": {routerNeeds(platform.ControlPlaneLabel, time.Minute), Proven},
	} {
		state := sample.Healthy()
		c.change(state)
		d := Diagnose(readCapture(t, mustGather(t, state)), Question{})
		NewWithT(t).Expect(d.Causes[0]).To(And(HaveField("Rule", ruleUnschedulable), HaveField("Certainty", c.certainty)), name)
	}
}
