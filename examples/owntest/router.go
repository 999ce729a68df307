package main

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites"
)

// routerKeepsReplicas is the test of docs/tutorial.md. It asks for a router on each worker, and so fits any cluster.
func routerKeepsReplicas() suites.Test {
	var wanted int32
	var original *operatorv1.IngressController
	return suites.Test{
		Name:      "OCPBUGS-123 every worker keeps its router",
		Labels:    []string{"ingress"},
		Scenarios: []string{"nightly"},

		Setup: func(ctx context.Context, g Gomega, hop suites.Hop) {
			By("asking for a router on each worker")
			wanted = countWorkers(hop.Snapshot())
			original = readIngress(ctx, g, hop)
			setReplicas(ctx, g, hop, &wanted)
		},

		After: func(ctx context.Context, g Gomega, hop suites.Hop) {
			By("reading the IngressController back")
			ingress := readIngress(ctx, g, hop)
			hop.About(snapshot.RefTo(ingress))
			g.Expect(ptr.Deref(ingress.Spec.Replicas, 0)).To(Equal(wanted), "spec.replicas")
			g.Expect(ingress.Status.AvailableReplicas).To(Equal(wanted), "status.availableReplicas")
		},

		Teardown: func(ctx context.Context, g Gomega, hop suites.Hop) {
			if original != nil {
				setReplicas(ctx, g, hop, original.Spec.Replicas)
			}
		},
	}
}

func countWorkers(cluster *snapshot.Snapshot) (workers int32) {
	for _, node := range snapshot.All[*corev1.Node](cluster) {
		if _, isWorker := node.Labels["node-role.kubernetes.io/worker"]; isWorker {
			workers++
		}
	}
	return workers
}

func readIngress(ctx context.Context, g Gomega, hop suites.Hop) *operatorv1.IngressController {
	ingress := &operatorv1.IngressController{}
	g.Expect(hop.Client().Resources().Get(ctx, "default", "openshift-ingress-operator", ingress)).To(Succeed())
	return ingress
}

// setReplicas sends a patch, since an update could conflict with the operator's own.
func setReplicas(ctx context.Context, g Gomega, hop suites.Hop, replicas *int32) {
	ingress := readIngress(ctx, g, hop)
	patch := client.MergeFrom(ingress.DeepCopy())
	ingress.Spec.Replicas = replicas
	g.Expect(hop.Client().Resources().GetControllerRuntimeClient().Patch(ctx, ingress, patch)).To(Succeed())
}
