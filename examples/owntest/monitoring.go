package main

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites"
)

const (
	monitoring = "openshift-monitoring"
	// A healthy operator may lose a few conflicts.
	toleratedRetries = 5
)

func customersConfig() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: monitoring, Name: "owntest-dashboards"}}
}

// monitoringStaysCalm is for a made-up bug: during an update the monitoring operator retries a
// ConfigMap without back-off. The upgrade converges all the same, so only this test fails it.
func monitoringStaysCalm() suites.Test {
	return suites.Test{
		Name:   "The monitoring operator does not fight over ConfigMaps",
		Labels: []string{"monitoring"},

		Setup: func(ctx context.Context, g Gomega, hop suites.Hop) {
			By("adding a customer's ConfigMap")
			g.Expect(hop.Client().Resources().Create(ctx, customersConfig())).To(Succeed())
		},

		Before: func(ctx context.Context, g Gomega, hop suites.Hop) {
			By("writing the present release into it")
			config := customersConfig()
			config.Data = map[string]string{"writtenAt": hop.From().Version}
			g.Expect(hop.Client().Resources().Update(ctx, config)).To(Succeed())
		},

		During: func(ctx context.Context, g Gomega, hop suites.Hop) {
			hop.About(snapshot.Ref{Kind: "ClusterOperator", Name: "monitoring"})

			By("counting the operator's failed updates until the hop ends")
			g.Consistently(ctx, func(g Gomega) {
				for _, event := range snapshot.In[*corev1.Event](hop.Snapshot(), monitoring) {
					if event.Reason == "ConfigMapUpdateFailed" {
						g.Expect(event.Count).To(BeNumerically("<=", toleratedRetries), event.Message)
					}
				}
			}).Should(Succeed())
		},

		After: func(ctx context.Context, g Gomega, hop suites.Hop) {
			config := customersConfig()
			hop.About(snapshot.RefTo(config))

			By("reading the ConfigMap back")
			g.Expect(hop.Client().Resources().Get(ctx, config.Name, config.Namespace, config)).To(Succeed())
			g.Expect(config.Data).To(HaveKeyWithValue("writtenAt", hop.From().Version))
		},

		Teardown: func(ctx context.Context, g Gomega, hop suites.Hop) {
			g.Expect(client.IgnoreNotFound(hop.Client().Resources().Delete(ctx, customersConfig()))).To(Succeed())
		},
	}
}
