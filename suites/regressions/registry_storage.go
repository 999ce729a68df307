package regressions

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites"
)

// On oVirt, 4.6 could not create the CSI attacher's ClusterRole. Every CSI pod was Running, but the
// attacher could not list VolumeAttachments, so the registry's volume never attached. The fix is bug 1871051.
//
// A volume that is attached already hides the bug, so the test asks the authorizer.
func registryStorage() suites.Test {
	attacher := snapshot.Ref{Kind: "ServiceAccount", Namespace: "openshift-cluster-csi-drivers", Name: "ovirt-csi-driver-controller-sa"}
	return suites.Test{
		Name:      "[regression] The oVirt CSI attacher may read VolumeAttachments",
		Labels:    []string{"regression"},
		Scenarios: []string{"registry-storage"},

		After: func(ctx context.Context, g Gomega, hop suites.Hop) {
			infrastructure := snapshot.Get[*configv1.Infrastructure](hop.Snapshot(), "", "cluster")
			if infrastructure == nil || infrastructure.Status.PlatformStatus == nil ||
				infrastructure.Status.PlatformStatus.Type != configv1.OvirtPlatformType || !goesTo(hop, 4, 6) {
				hop.Skip("the cluster has no oVirt CSI driver")
			}
			hop.About(attacher)
			resources := hop.Client().Resources()

			for _, verb := range []string{"list", "watch"} {
				By("asking whether the attacher may " + verb + " VolumeAttachments")
				g.Eventually(ctx, func(g Gomega) {
					review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
						User: "system:serviceaccount:" + attacher.Namespace + ":" + attacher.Name,
						ResourceAttributes: &authorizationv1.ResourceAttributes{
							Verb: verb, Group: "storage.k8s.io", Resource: "volumeattachments",
						},
					}}
					g.Expect(resources.Create(ctx, review)).To(Succeed())
					g.Expect(review.Status.Allowed).To(BeTrueBecause("the attacher must be allowed to %s volumeattachments", verb))
				}).Should(Succeed())
			}
		},
	}
}
