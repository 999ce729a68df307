package installer

import (
	"context"
	"fmt"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// infraLabel is on all that hcp creates in the management cluster. Its value is the infrastructure ID.
const infraLabel = "hypershift.openshift.io/auto-created-for-infra"

// inNamespace reaches one kind in the HostedCluster's namespace.
func (h hcp) inNamespace(resource schema.GroupVersionResource) (dynamic.ResourceInterface, error) {
	rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: h.managementKubeconfig()}
	file, err := rules.Load()
	var config *rest.Config
	if err == nil {
		config, err = clientcmd.NewNonInteractiveClientConfig(*file, "", &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	}
	if err != nil {
		return nil, usage.Errorf("%s: %w; correct managementKubeconfig in the installer file", h.managementKubeconfig(), err)
	}
	config.Timeout = apicall.AttemptLimit
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return client.Resource(resource).Namespace(h.Hosted().Namespace), nil
}

// exists lists by name, since a get answers alike when the HostedCluster is missing and when its whole kind is.
func (h hcp) exists(ctx context.Context) (bool, error) {
	hostedClusters, err := h.inNamespace(hyperv1.GroupVersion.WithResource("hostedclusters"))
	if err != nil {
		return false, err
	}
	list, err := hostedClusters.List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + h.Facts.Name})
	switch {
	case err == nil:
		return len(list.Items) > 0, nil
	case apierrors.IsNotFound(err):
		return false, usage.Errorf("the cluster of %s has no HyperShift; install that, or correct managementKubeconfig",
			h.managementKubeconfig())
	case apierrors.IsUnauthorized(err), apierrors.IsForbidden(err):
		return false, usage.Errorf("read the management cluster: %w; log in again, or correct %s", err, h.managementKubeconfig())
	}
	return false, fmt.Errorf("read the management cluster: %w", err)
}

// deleteSecrets removes the pull secret and the keys that a create left before it made its HostedCluster.
func (h hcp) deleteSecrets(ctx context.Context) error {
	secrets, err := h.inNamespace(corev1.SchemeGroupVersion.WithResource("secrets"))
	if err != nil {
		return err
	}
	ours := infraLabel + "=" + h.Facts.Name
	h.log.Print("there is no HostedCluster, so hcp is not run; deleting the Secrets labelled " + ours)
	err = secrets.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: ours})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("delete the Secrets labelled %s in namespace %s: %w", ours, h.Hosted().Namespace, err)
	}
	return nil
}
