package requirement

import (
	"cmp"
	"context"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// Of gives the traits that a snapshot shows. Hosted is the cluster's HostedCluster, or nil.
func Of(cluster *snapshot.Snapshot, hosted *hyperv1.HostedCluster) Traits {
	traits := Traits{Topology: topologyOf(cluster), Operators: operatorsOf(cluster)}
	if cluster.Coverage("ClusterVersion") == snapshot.NotServed {
		// Plain Kubernetes has none of OpenShift's settings.
		traits.Platform = string(configv1.NonePlatformType)
		traits.Proxy = new(false)
		traits.FIPS = new(false)
	}
	if infrastructure := snapshot.Get[*configv1.Infrastructure](cluster, "", platform.ConfigName); infrastructure != nil {
		status := cmp.Or(infrastructure.Status.PlatformStatus, &configv1.PlatformStatus{})
		traits.Platform = string(cmp.Or(status.Type, infrastructure.Status.Platform)) //nolint:staticcheck // The oldest clusters have only this.
	}
	proxy := snapshot.Get[*configv1.Proxy](cluster, "", platform.ConfigName)
	if proxy != nil || cluster.Coverage("Proxy") == snapshot.Complete {
		traits.Proxy = new(len(platform.ProxyVariables(proxy)) > 0)
	}
	if configs := snapshot.All[*mcfgv1.MachineConfig](cluster); len(configs) > 0 {
		traits.FIPS = new(slices.ContainsFunc(configs, func(config *mcfgv1.MachineConfig) bool { return config.Spec.FIPS }))
	}
	if hosted != nil {
		traits.FIPS = &hosted.Spec.FIPS
	}
	if hosted != nil && hosted.Spec.SecretEncryption != nil {
		traits.EncryptEtcd = new(true)
	}
	// The version operator prunes its history, but keeps the first entry.
	if cv := cluster.Version(); cv != nil && len(cv.Status.History) > 0 {
		traits.Born, _ = release.Parse(cv.Status.History[len(cv.Status.History)-1].Version) // zero if it has none
	}
	return traits
}

func topologyOf(cluster *snapshot.Snapshot) scenario.Topology {
	nodes := snapshot.All[*corev1.Node](cluster)
	masters := slices.DeleteFunc(slices.Clone(nodes), func(node *corev1.Node) bool { return !platform.IsMaster(node) })
	switch {
	case cluster.Hosted():
		return scenario.Hosted
	case len(masters) == 0:
		return ""
	case slices.ContainsFunc(nodes, platform.IsArbiter):
		return scenario.Arbiter
	case len(masters) == 1 && (cluster.Version() != nil || len(nodes) == 1):
		return scenario.SingleNode
	case metav1.HasLabel(masters[0].ObjectMeta, platform.WorkerLabel):
		return scenario.Compact
	}
	return scenario.Standard
}

func operatorsOf(cluster *snapshot.Snapshot) (names []string) {
	for _, operator := range snapshot.All[*configv1.ClusterOperator](cluster) {
		names = append(names, operator.Name)
	}
	for _, subscription := range snapshot.All[*olmv1alpha1.Subscription](cluster) {
		if subscription.Spec != nil && subscription.Status.InstalledCSV != "" {
			names = append(names, subscription.Spec.Package)
		}
	}
	for _, extension := range snapshot.All[*platform.ClusterExtension](cluster) {
		names = append(names, extension.Spec.Source.Catalog.PackageName)
	}
	return names
}

// ReadEncryption reports whether the cluster is set to encrypt etcd. It gives nil if that may not be read. No snapshot holds it.
func ReadEncryption(ctx context.Context, client apicall.Client) (*bool, error) {
	server := &configv1.APIServer{ObjectMeta: metav1.ObjectMeta{Name: platform.ConfigName}}
	exists, err := client.Get(ctx, server, "")
	switch {
	case apierrors.IsForbidden(err):
		return nil, nil
	case !exists:
		return nil, err
	}
	return new(cmp.Or(server.Spec.Encryption.Type, configv1.EncryptionTypeIdentity) != configv1.EncryptionTypeIdentity), nil
}
