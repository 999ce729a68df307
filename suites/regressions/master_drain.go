package regressions

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites"
)

// From 4.3 to 4.4 one master stayed Ready, cordoned and on its old config for 84 minutes.
// That release's drain has no time limit, and so waits for ever for a pod that does not go.
func masterDrain() suites.Test {
	return suites.Test{
		Name:      "[regression] Every master drains, updates and is uncordoned",
		Labels:    []string{"regression"},
		Scenarios: []string{"master-drain"},

		During: func(ctx context.Context, g Gomega, hop suites.Hop) {
			if hop.Snapshot().Hosted() {
				hop.Skip("a hosted cluster has no masters")
			}
			hop.About(snapshot.Ref{Kind: "MachineConfigPool", Name: "master"})

			By("waiting for every master to be schedulable again, on the new release's config")
			g.Eventually(ctx, func(g Gomega) {
				cluster := hop.Snapshot()
				pool := snapshot.Get[*mcfgv1.MachineConfigPool](cluster, "", "master")
				g.Expect(pool).NotTo(BeNil())

				var cordoned, behind []string
				for _, node := range snapshot.All[*corev1.Node](cluster) {
					_, isMaster := node.Labels["node-role.kubernetes.io/master"]
					if isMaster && node.Spec.Unschedulable {
						cordoned = append(cordoned, node.Name)
					}
					if isMaster && node.Annotations["machineconfiguration.openshift.io/currentConfig"] != pool.Spec.Configuration.Name {
						behind = append(behind, node.Name)
					}
				}
				g.Expect(cordoned).To(BeEmpty(), "masters that are cordoned")
				g.Expect(behind).To(BeEmpty(), "masters that are not on %s", pool.Spec.Configuration.Name)

				// All of that is true before the masters' turn too. The operator reports its new version only after it.
				operator := snapshot.Get[*configv1.ClusterOperator](cluster, "", "machine-config")
				updated := configv1.OperandVersion{Name: "operator", Version: hop.Target().Release(cluster).Version}
				g.Expect(operator).NotTo(BeNil())
				g.Expect(operator.Status.Versions).To(ContainElement(updated))
			}).Should(Succeed())
		},
	}
}
