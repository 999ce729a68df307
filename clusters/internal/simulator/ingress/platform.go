package ingress

import (
	"context"
	"errors"
	"slices"

	routev1 "github.com/openshift/api/route/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// platformRoute is a Route that an operator keeps for a Deployment.
type platformRoute struct{ namespace, name, deployment string }

func frontEnds() []platformRoute {
	return []platformRoute{
		{"openshift-console", "console", "console"},
		{"openshift-authentication", "oauth-openshift", "oauth-openshift"},
	}
}

// InstallFrontEnds runs the console and the OAuth server on the masters. They move with each drain, and have no
// operators, which would lengthen every hop.
func (r *Router) InstallFrontEnds(ctx context.Context, version string) error {
	var namespaces []string
	var workloads []client.Object
	for _, frontEnd := range frontEnds() {
		operand := clusterspec.Operand{
			Kind:      "Deployment",
			Namespace: frontEnd.namespace,
			Name:      frontEnd.deployment,
			Role:      platform.Master,
			Replicas:  2,
		}
		workload := r.manager.Workload(operand, version)
		// A mirror holds only the release's images.
		rollout, _ := platform.RolloutOf(workload)
		rollout.Template.Spec.Containers[0].Image = clusterspec.Image("router-default", version)
		namespaces = append(namespaces, frontEnd.namespace)
		workloads = append(workloads, workload)
	}
	return r.manager.Populate(ctx, namespaces, workloads)
}

// publishPlatform gives the front ends and the image registry, if the cluster has them, their Services and Routes.
func (r *Router) publishPlatform(ctx context.Context, existing []routev1.Route) (failures []error) {
	for _, wanted := range append(frontEnds(), platformRoute{"openshift-image-registry", "default-route", "image-registry"}) {
		deployment := snapshot.Get[*appsv1.Deployment](r.manager.Cluster, wanted.namespace, wanted.deployment)
		isWanted := func(route routev1.Route) bool {
			return route.Namespace == wanted.namespace && route.Name == wanted.name
		}
		if deployment == nil || slices.ContainsFunc(existing, isWanted) {
			continue
		}
		service := &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: wanted.namespace, Name: wanted.deployment},
			Spec:       corev1.ServiceSpec{Selector: deployment.Spec.Selector.MatchLabels, Ports: []corev1.ServicePort{{Port: 443}}},
		}
		route := &routev1.Route{
			ObjectMeta: metav1.ObjectMeta{Namespace: wanted.namespace, Name: wanted.name},
			Spec:       routev1.RouteSpec{To: routev1.RouteTargetReference{Kind: "Service", Name: service.Name}},
		}
		failures = append(failures, errors.Join(r.manager.Put(ctx, service), r.manager.Put(ctx, route)))
	}
	return failures
}
