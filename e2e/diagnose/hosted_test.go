package diagnose

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

func hosted(change func(cluster, *hyperv1.HostedCluster, *hyperv1.NodePool)) func(cluster) {
	return func(c cluster) {
		hostedCluster, pool := c.Host()
		change(c, hostedCluster, pool)
	}
}

func updatingPool(pool *hyperv1.NodePool, reason string) {
	pool.Status.Version = "4.17.4"
	pool.Status.Conditions = append(pool.Status.Conditions, hyperv1.NodePoolCondition{
		Type:               "UpdatingVersion",
		Status:             map[bool]corev1.ConditionStatus{true: "True", false: "False"}[reason == ""],
		Reason:             reason,
		LastTransitionTime: sample.Ago(time.Hour),
	})
}

func blockedReplacement(timeout time.Duration) func(cluster) {
	return hosted(func(c cluster, _ *hyperv1.HostedCluster, pool *hyperv1.NodePool) {
		updatingPool(pool, "")
		pool.Spec.NodeDrainTimeout, c.Node("worker-0").Spec.Unschedulable = &metav1.Duration{Duration: timeout}, true
		c.AddDeployment("shop", "db", "worker-0")
		c.AddPDB("shop", "db", "db", 1, 1, 1)
	})
}

func hostedMechanisms() map[string]mechanism {
	const guest, pool = "HostedCluster/clusters/guest", "NodePool/clusters/pool"
	type hc = *hyperv1.HostedCluster
	type np = *hyperv1.NodePool
	return map[string]mechanism{
		"unsupported release": {hosted(func(_ cluster, h hc, _ np) {
			h.Status.Conditions = append(h.Status.Conditions,
				metav1.Condition{Type: "ValidReleaseImage", Status: "False", Message: "the latest version supported is: 4.16"})
		}), ruleHostedRefused, Proven, guest},
		"control plane at work": {hosted(func(_ cluster, h hc, _ np) {
			h.Status.Version.History[0].State = configv1.PartialUpdate
		}), ruleHostedUnfinished, Suspect, guest},
		"request replaced": {hosted(func(_ cluster, h hc, _ np) {
			h.Spec.Release.Image, h.Status.Version.History[0].State = sample.NextImage, configv1.PartialUpdate
		}), ruleNotRequested, Proven, guest},
		"paused pool": {hosted(func(_ cluster, _ hc, p np) {
			p.Status.Version, p.Spec.PausedUntil = "4.17.4", new("true")
		}), rulePaused, Proven, pool},
		"in-place failure": {hosted(func(_ cluster, _ hc, p np) {
			updatingPool(p, "InplaceUpgradeFailed")
		}), ruleNodePool, Overdue, pool},
		"machine will not join": {hosted(func(_ cluster, _ hc, p np) {
			updatingPool(p, "")
			p.Status.Conditions[0].Status = "False"
		}), ruleNodePool, Overdue, pool},
		"replacement is held":    {blockedReplacement(0), rulePDB, Proven, "PodDisruptionBudget/shop/db"},
		"replacement will force": {blockedReplacement(time.Hour), ruleCordoned, Suspect, "Node/worker-0"},
	}
}

func TestAFinishedHostedClusterHasConverged(t *testing.T) {
	d := diagnoseAfter(hosted(func(cluster, *hyperv1.HostedCluster, *hyperv1.NodePool) {}))
	NewWithT(t).Expect(d.Verdict).To(Equal(Converged), "%s", d.Goals)
}

// A service rolls etcd and the API servers out before the guest's ClusterVersion hears of the upgrade.
func TestAGuestCannotProveThatNothingWasRequested(t *testing.T) {
	g := NewWithT(t)
	service := snapshot.Ref{Kind: platform.ROSACluster, Name: "guest"}
	question := Question{
		Target: converge.Target{Version: "4.17.9", Steps: []converge.Step{{Object: service, Fact: "its upgrade is started"}}},
	}
	c := sample.Healthy()
	g.Expect(Diagnose(c.Snapshot(), question).Causes).To(ContainElement(HaveField("Rule", ruleNotRequested)))

	c.Host()
	d := Diagnose(c.Snapshot(), question)
	g.Expect(d.Verdict).To(Equal(Progressing), "%s", d.Causes)
	question.Stalled = true
	g.Expect(Diagnose(c.Snapshot(), question).Causes[0].Object).To(Equal(service))
}

func TestROSAIsShownWithItsOwnProgram(t *testing.T) {
	for command, object := range map[string]snapshot.Ref{
		"rosa describe upgrade --cluster=guest": {Kind: platform.ROSACluster, Name: "guest"},
		"rosa describe upgrade --cluster=guest --machinepool=workers": {
			Kind: platform.ROSAMachinePool, Namespace: "guest", Name: "workers",
		},
	} {
		d := Diagnose(sample.Healthy().Snapshot(),
			Question{Target: converge.Target{Steps: []converge.Step{{Object: object, Fact: "cancelled", Failed: true}}}})
		NewWithT(t).Expect(d.Causes).To(ConsistOf(HaveField("Commands", ConsistOf(command))))
	}
}
