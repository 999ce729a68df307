// Package olm plays the Operator Lifecycle Manager, in both its versions, and the operators in its catalog.
package olm

import (
	"context"
	"errors"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/manager"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// OLM runs on its manager's goroutine.
type OLM struct {
	*manager.Manager
	mechanisms *clusterspec.Mechanisms
	onRun      RunHook
	// minor decides what the catalog holds.
	minor release.Minor
	// upgraded holds each namespace's last upgrade, after which OLM idles.
	upgraded map[string]upgrade
	// served holds the packages whose custom resources are served, and installed the operators that are played.
	served    map[string]bool
	installed map[installation]bool
}

type installation struct{ namespace, pkg string }

// RunHook is called in each pass in which a package's operator runs. While it fails, the operator does nothing else.
type RunHook func(ctx context.Context, pkg string, version release.Version) error

// New prepares the simulated OLM. The mechanisms may change between passes.
func New(cluster *manager.Manager, mechanisms *clusterspec.Mechanisms, onRun RunHook) *OLM {
	return &OLM{
		Manager: cluster, mechanisms: mechanisms, onRun: onRun,
		upgraded: map[string]upgrade{}, served: map[string]bool{}, installed: map[installation]bool{},
	}
}

// Kinds lists what the manager must follow for OLM.
func Kinds() []string {
	return []string{"Subscription", "InstallPlan", "ClusterServiceVersion", "CatalogSource", "ClusterExtension"}
}

// Definitions gives OLM's APIs.
func Definitions() []manager.Definition {
	text := manager.Text
	return []manager.Definition{
		{Kind: "Subscription", Version: "v1alpha1", ShortName: "sub", Namespaced: true, Columns: []manager.Column{
			text("Package", ".spec.name"), text("Source", ".spec.source"), text("Channel", ".spec.channel"),
		}},
		{Kind: "InstallPlan", Version: "v1alpha1", ShortName: "ip", Namespaced: true, Columns: []manager.Column{
			text("CSV", ".spec.clusterServiceVersionNames[0]"), text("Approval", ".spec.approval"),
			{Name: "Approved", Type: "boolean", JSONPath: ".spec.approved"},
		}},
		{Kind: "ClusterServiceVersion", Version: "v1alpha1", ShortName: "csv", Namespaced: true, Columns: []manager.Column{
			text("Version", ".spec.version"), text("Replaces", ".spec.replaces"), text("Phase", ".status.phase"),
		}},
		{Kind: "CatalogSource", Version: "v1alpha1", ShortName: "catsrc", Namespaced: true},
		{Kind: "OperatorGroup", Version: "v1", Resource: "operatorgroups.operators.coreos.com", ShortName: "og", Namespaced: true},
		{Kind: "ClusterExtension", Version: "v1", Columns: []manager.Column{
			text("Version", ".status.install.bundle.version"), manager.ConditionColumn("Installed"), manager.ConditionColumn("Progressing"),
		}},
	}
}

// DefaultCatalog gives the catalog that a new cluster has. Any CatalogSource serves the same packages.
func DefaultCatalog() *olmv1alpha1.CatalogSource {
	return &olmv1alpha1.CatalogSource{
		ObjectMeta: metav1.ObjectMeta{Namespace: "openshift-marketplace", Name: "redhat-operators"},
		Spec:       olmv1alpha1.CatalogSourceSpec{SourceType: olmv1alpha1.SourceTypeGrpc, Image: clusterspec.Registry + "/catalog"},
	}
}

// Reconcile makes one pass, for a cluster at a release.
func (o *OLM) Reconcile(ctx context.Context, cluster release.Version) error {
	o.minor = cluster.Minor()
	var failures []error
	namespaces, catalogs := map[string]bool{}, map[*olmv1alpha1.CatalogSource]bool{}
	for _, subscription := range snapshot.All[*olmv1alpha1.Subscription](o.Cluster) {
		if subscription.Spec != nil {
			namespaces[subscription.Namespace], catalogs[o.catalogOf(subscription)] = true, true
		}
	}
	// A catalog that nothing subscribes to gets no pod, which keeps most clusters small.
	delete(catalogs, nil)
	for catalog := range catalogs {
		failures = append(failures, o.registry(ctx, catalog))
	}
	for namespace := range namespaces {
		failures = append(failures, o.namespace(ctx, namespace))
	}
	for _, plan := range snapshot.All[*olmv1alpha1.InstallPlan](o.Cluster) {
		failures = append(failures, o.installPlan(ctx, plan))
	}
	for _, csv := range snapshot.All[*olmv1alpha1.ClusterServiceVersion](o.Cluster) {
		failures = append(failures, o.csv(ctx, csv))
	}
	for _, extension := range snapshot.All[*platform.ClusterExtension](o.Cluster) {
		failures = append(failures, o.extension(ctx, extension))
	}
	for operator := range o.installed {
		failures = append(failures, o.operate(ctx, operator.namespace, operator.pkg))
	}
	return errors.Join(failures...)
}
