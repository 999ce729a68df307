package olm

import (
	"cmp"
	"context"
	"errors"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const connected = "READY"

func (o *OLM) catalogOf(subscription *olmv1alpha1.Subscription) *olmv1alpha1.CatalogSource {
	return snapshot.Get[*olmv1alpha1.CatalogSource](o.Cluster, subscription.Spec.CatalogSourceNamespace, subscription.Spec.CatalogSource)
}

func answers(catalog *olmv1alpha1.CatalogSource) bool {
	state := catalog.Status.GRPCConnectionState
	return state != nil && state.LastObservedState == connected
}

// registry keeps the one bare pod that serves a catalog. A drain evicts it, and the catalog is away until the next is ready.
func (o *OLM) registry(ctx context.Context, before *olmv1alpha1.CatalogSource) (err error) {
	catalog, wanted := before.DeepCopy(), o.registryPod(before)
	pod := snapshot.Get[*corev1.Pod](o.Cluster, wanted.Namespace, wanted.Name)
	state := "TRANSIENT_FAILURE"
	switch {
	case pod == nil:
		err = client.IgnoreAlreadyExists(o.Client.Create(ctx, wanted))
	case platform.PodFinished(pod):
		err = client.IgnoreNotFound(o.Client.Delete(ctx, wanted))
	case platform.PodServing(pod):
		state = connected
	}
	status := &catalog.Status
	if pod != nil {
		status.RegistryServiceStatus = &olmv1alpha1.RegistryServiceStatus{Protocol: "grpc", CreatedAt: pod.CreationTimestamp}
	}
	if status.GRPCConnectionState == nil || status.GRPCConnectionState.LastObservedState != state {
		status.GRPCConnectionState = &olmv1alpha1.GRPCConnectionState{LastObservedState: state, LastConnectTime: metav1.Now()}
	}
	return errors.Join(err, o.Publish(ctx, before, catalog))
}

func (o *OLM) registryPod(catalog *olmv1alpha1.CatalogSource) *corev1.Pod {
	server := clusterspec.Operand{Kind: "Deployment", Name: catalog.Name, Container: "registry-server", Role: platform.Worker, Replicas: 1}
	deployment, _ := o.Workload(server, "latest").(*appsv1.Deployment)
	container := &deployment.Spec.Template.Spec.Containers[0]
	container.Image = cmp.Or(catalog.Spec.Image, container.Image)
	owner := metav1.NewControllerRef(catalog, olmv1alpha1.SchemeGroupVersion.WithKind(olmv1alpha1.CatalogSourceKind))
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       catalog.Namespace,
			Name:            catalog.Name + "-registry",
			Labels:          map[string]string{platform.CatalogPodLabel: catalog.Name},
			OwnerReferences: []metav1.OwnerReference{*owner},
		},
		Spec: deployment.Spec.Template.Spec,
	}
}
