package regressions

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites"
)

// In 4.6 the machine-config daemon began to pull the OS from inside its own container, which had no
// proxy settings. Behind a proxy no node could update. The fix is bug 1857162.
func proxyOSUpdate() suites.Test {
	return suites.Test{
		Name:      "[regression] The machine-config daemon gets the cluster's proxy settings",
		Labels:    []string{"regression"},
		Scenarios: []string{"proxy-os-update"},

		During: func(ctx context.Context, g Gomega, hop suites.Hop) {
			By("reading the cluster's proxy")
			proxy := snapshot.Get[*configv1.Proxy](hop.Snapshot(), "", "cluster")
			if proxy == nil || proxy.Status.HTTPSProxy == "" || hop.Snapshot().Hosted() {
				hop.Skip("the cluster has no HTTPS proxy, or no machine-config daemon")
			}
			if !goesTo(hop, 4, 6) {
				hop.Skip("before 4.6 the host pulls the OS")
			}
			ref := snapshot.Ref{Kind: "DaemonSet", Namespace: "openshift-machine-config-operator", Name: "machine-config-daemon"}
			hop.About(ref)

			By("waiting for the daemon's container to get HTTPS_PROXY")
			g.Eventually(ctx, func(g Gomega) {
				daemon := snapshot.Get[*appsv1.DaemonSet](hop.Snapshot(), ref.Namespace, ref.Name)
				g.Expect(daemon).NotTo(BeNil())
				// The values may hold the proxy's password, so only the names are compared.
				g.Expect(variablesSet(daemon.Spec.Template.Spec, "machine-config-daemon")).To(ContainElement("HTTPS_PROXY"))
			}).Should(Succeed())
		},
	}
}

func variablesSet(pod corev1.PodSpec, containerName string) (names []string) {
	for _, container := range pod.Containers {
		for _, variable := range container.Env {
			if container.Name == containerName && (variable.Value != "" || variable.ValueFrom != nil) {
				names = append(names, variable.Name)
			}
		}
	}
	return names
}
