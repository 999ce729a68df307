package regressions

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites"
)

// A cluster that was installed at 4.1 has only status.platform in its Infrastructure. Nothing filled
// in status.platformStatus, and operators that relied on it panicked. The fix is in 4.5: bug 1814332.
func bornIn41() suites.Test {
	return suites.Test{
		Name:      "[regression] A cluster born in 4.1 gets its Infrastructure's platformStatus",
		Labels:    []string{"regression"},
		Scenarios: []string{"born-in-4.1"},

		During: func(ctx context.Context, g Gomega, hop suites.Hop) {
			if !goesTo(hop, 4, 5) {
				hop.Skip("no release before 4.5 fills in platformStatus")
			}
			hop.About(snapshot.Ref{Kind: "Infrastructure", Name: "cluster"})

			By("waiting for the config operator to fill in platformStatus")
			g.Eventually(ctx, func(g Gomega) {
				infrastructure := snapshot.Get[*configv1.Infrastructure](hop.Snapshot(), "", "cluster")
				g.Expect(infrastructure).NotTo(BeNil())
				status := infrastructure.Status.PlatformStatus
				g.Expect(status).NotTo(BeNil(), "status.platformStatus")
				g.Expect(status.Type).NotTo(BeEmpty(), "status.platformStatus.type")
				if status.Type == configv1.AWSPlatformType {
					g.Expect(status.AWS).To(HaveValue(HaveField("Region", Not(BeEmpty()))), "status.platformStatus.aws.region")
				}
			}).Should(Succeed())
		},
	}
}
