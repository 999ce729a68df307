package attach

import (
	"context"
	"fmt"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// guestConfig fetches a hosted cluster's own kubeconfig from its management cluster. It stays in memory.
func guestConfig(ctx context.Context, management *rest.Config, name types.NamespacedName) (*rest.Config, error) {
	client, err := apicall.New(management)
	if err != nil {
		return nil, err
	}
	var cluster hyperv1.HostedCluster
	err = client.Once.Get(ctx, name, &cluster)
	switch {
	case apierrors.IsNotFound(err) || meta.IsNoMatchError(err):
		return nil, usage.Errorf("the cluster has no HostedCluster %s; "+
			"give the management cluster's kubeconfig, and a name from `oc get hostedclusters -A`", name)
	case err != nil:
		return nil, fmt.Errorf("read HostedCluster %s: %w", name, err)
	case cluster.Status.KubeConfig == nil:
		return nil, fmt.Errorf("HostedCluster %s has no kubeconfig yet; wait for its install", name)
	}
	var secret corev1.Secret
	secretName := types.NamespacedName{Namespace: name.Namespace, Name: cluster.Status.KubeConfig.Name}
	if err := client.Once.Get(ctx, secretName, &secret); err != nil {
		return nil, fmt.Errorf("read the guest's kubeconfig: %w", err)
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(secret.Data["kubeconfig"])
	// The parser's own message could quote the Secret. A plugin would be a program from the cluster, run here.
	if err != nil || config.ExecProvider != nil || config.AuthProvider != nil {
		return nil, fmt.Errorf("the Secret %s does not hold a kubeconfig with its credentials inside", secretName)
	}
	// Whoever needs a proxy or a transport of their own to reach the management cluster needs it for the guest too.
	config.Proxy = management.Proxy
	config.WrapTransport = management.WrapTransport
	config.ContentConfig = management.ContentConfig
	config.UserAgent, config.WarningHandler = management.UserAgent, management.WarningHandler
	config.QPS, config.Burst = management.QPS, management.Burst
	return config, nil
}
