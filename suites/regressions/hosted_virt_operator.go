package regressions

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites"
)

// From Virtualization 4.17, KubeVirt keeps its install-strategy Job to the control-plane nodes unless
// it is given a placement. A hosted cluster has no such node, so virt-operator waited for ever.
func hostedVirtOperator() suites.Test {
	return suites.Test{
		Name:      "[regression] Virtualization's install-strategy Job fits a node of a hosted cluster",
		Labels:    []string{"regression"},
		Scenarios: []string{"hosted-virt-operator"},

		During: func(ctx context.Context, g Gomega, hop suites.Hop) {
			namespace := upgradedVirtualization(hop).Namespace

			By("watching for an install-strategy Job that no node's labels suit")
			g.Consistently(ctx, func(g Gomega) {
				cluster := hop.Snapshot()
				for _, job := range snapshot.In[*batchv1.Job](cluster, namespace) {
					if platform.WritesInstallStrategy(job) {
						hop.About(snapshot.RefTo(job))
						g.Expect(fitsSomeNode(job, cluster)).To(BeTrueBecause("Job %s must fit some node's labels", job.Name))
					}
				}
			}).Should(Succeed())
		},

		// A Job that has done its work is soon deleted, so what shows that one ran is the rollout.
		After: func(ctx context.Context, g Gomega, hop suites.Hop) {
			ref := snapshot.Ref{
				Kind:      "KubeVirt",
				Namespace: upgradedVirtualization(hop).Namespace,
				Name:      "kubevirt-kubevirt-hyperconverged",
			}
			hop.About(ref)
			resources := hop.Client().Resources()

			By("waiting for KubeVirt to have rolled out the new strategy")
			g.Eventually(ctx, func(g Gomega) {
				kubeVirt := &unstructured.Unstructured{}
				kubeVirt.SetAPIVersion("kubevirt.io/v1")
				kubeVirt.SetKind(ref.Kind)
				g.Expect(resources.Get(ctx, ref.Name, ref.Namespace, kubeVirt)).To(Succeed())
				// The phase alone shows nothing, since it stays Deployed through an update.
				status := platform.KubeVirtStatusOf(kubeVirt)
				g.Expect(status).To(And(HaveField("Phase", "Deployed"), HaveField("ObservedID", status.TargetID)))
			}).Should(Succeed())
		},
	}
}

// upgradedVirtualization skips the test in a hop that upgrades something else.
func upgradedVirtualization(hop suites.Hop) converge.OperatorTarget {
	operators := hop.Target().Operators
	i := slices.IndexFunc(operators, func(operator converge.OperatorTarget) bool {
		return operator.Package == "kubevirt-hyperconverged" && operator.Version != ""
	})
	if i < 0 {
		hop.Skip("the hop does not upgrade Virtualization")
	}
	return operators[i]
}

func fitsSomeNode(job *batchv1.Job, cluster *snapshot.Snapshot) bool {
	required := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: job.Spec.Template.Spec})
	return slices.ContainsFunc(snapshot.All[*corev1.Node](cluster), func(node *corev1.Node) bool {
		fits, err := required.Match(node)
		return err == nil && fits
	})
}
