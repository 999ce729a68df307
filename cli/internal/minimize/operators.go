package minimize

import (
	"fmt"
	"slices"
	"strings"

	olmv1 "github.com/operator-framework/api/pkg/operators/v1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// operatorMeta names an object of OLM's, in a namespace of the draft's own with an OperatorGroup.
func (d *draft) operatorMeta(captured snapshot.Ref) metav1.ObjectMeta {
	namespace := d.ownNamespace(captured.Namespace)
	d.apply(preparing, "", &olmv1.OperatorGroup{
		TypeMeta:   typeOf(olmv1.SchemeGroupVersion, olmv1.OperatorGroupKind),
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: namespace},
		Spec:       olmv1.OperatorGroupSpec{TargetNamespaces: []string{namespace}},
	})
	return metav1.ObjectMeta{Namespace: namespace, Name: d.names.of(captured.Kind, captured.Name)}
}

func (d *draft) versionCap() {
	csv := &olmv1alpha1.ClusterServiceVersion{
		TypeMeta:   typeOf(olmv1alpha1.SchemeGroupVersion, olmv1alpha1.ClusterServiceVersionKind),
		ObjectMeta: d.operatorMeta(d.cause.Object),
	}
	csv.Annotations = map[string]string{
		"operatorframework.io/properties": fmt.Sprintf(`{"properties":[{"type":"olm.maxOpenShiftVersion","value":"%s"}]}`, d.from()),
	}
	csv.Spec.DisplayName = csv.Name
	csv.Spec.InstallModes = []olmv1alpha1.InstallMode{{Type: olmv1alpha1.InstallModeTypeOwnNamespace, Supported: true}}
	csv.Spec.InstallStrategy.StrategyName = olmv1alpha1.InstallStrategyNameDeployment
	csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs = []olmv1alpha1.StrategyDeploymentSpec{}
	d.root = snapshot.RefTo(csv)
	d.apply(starting, "The cause: an operator that does not allow the next minor. This one runs nothing.", csv)
	d.wait(starting, objectsOf(csv), "has(self.status) && self.status.phase == 'Succeeded'")
}

// subscribe copies a Subscription into a namespace, and points it at a catalog.
func (d *draft) subscribe(captured *olmv1alpha1.Subscription, namespace string, catalog snapshot.Ref, comment string) snapshot.Ref {
	ref := snapshot.RefTo(captured)
	ref.Namespace = namespace
	subscription := &olmv1alpha1.Subscription{
		TypeMeta:   typeOf(olmv1alpha1.SchemeGroupVersion, olmv1alpha1.SubscriptionKind),
		ObjectMeta: d.operatorMeta(ref),
		Spec: &olmv1alpha1.SubscriptionSpec{
			Package: d.names.of("package", captured.Spec.Package), Channel: d.names.of("channel", captured.Spec.Channel),
			StartingCSV:   d.names.of(olmv1alpha1.ClusterServiceVersionKind, captured.Spec.StartingCSV),
			CatalogSource: catalog.Name, CatalogSourceNamespace: catalog.Namespace,
			// Should the package resolve after all, nothing of it is installed.
			InstallPlanApproval: olmv1alpha1.ApprovalManual,
		},
	}
	d.apply(starting, comment, subscription)
	return snapshot.RefTo(subscription)
}

// catalog keeps the broken one out of the marketplace's namespace, where it would stop every operator of the cluster.
func (d *draft) catalog() {
	subscriptions := snapshot.All[*olmv1alpha1.Subscription](d.Capture)
	i := slices.IndexFunc(subscriptions, func(subscription *olmv1alpha1.Subscription) bool {
		return subscription.Spec != nil && snapshot.RefTo(subscription) == d.cause.Chain[0].Object
	})
	if i < 0 {
		d.obstacle = "no Subscription waits for the catalog"
		return
	}
	root := d.cause.Object
	missing := strings.HasSuffix(d.cause.Summary, "it does not exist")
	if missing && root.Namespace == platform.MarketplaceNamespace && !platform.IsDefaultCatalog(root.Namespace, root.Name) {
		d.root = snapshot.Ref{Kind: root.Kind, Namespace: root.Namespace, Name: d.names.of(root.Kind, root.Name)}
		d.subscribe(subscriptions[i], subscriptions[i].Namespace, d.root, "It names the cause, a catalog that does not exist.")
		return
	}
	catalog := &olmv1alpha1.CatalogSource{
		TypeMeta:   typeOf(olmv1alpha1.SchemeGroupVersion, olmv1alpha1.CatalogSourceKind),
		ObjectMeta: d.operatorMeta(root),
		Spec:       olmv1alpha1.CatalogSourceSpec{SourceType: olmv1alpha1.SourceTypeGrpc, Image: "registry.invalid/catalog"},
	}
	d.root = snapshot.RefTo(catalog)
	if !missing {
		d.apply(preparing, "The cause: a catalog that does not answer. This one's image cannot be pulled.", catalog)
	}
	d.subscribe(subscriptions[i], root.Namespace, d.root, "It needs the catalog.")
}

func (d *draft) unresolvable() {
	captured, known := d.Capture.Find(d.cause.Object).(*olmv1alpha1.Subscription)
	if !known || captured.Spec == nil || !strings.Contains(d.cause.Summary, "no operators found") {
		d.obstacle = inACatalog
		return
	}
	catalog := snapshot.Ref{Namespace: platform.MarketplaceNamespace, Name: "redhat-operators"}
	d.root = d.subscribe(captured, captured.Namespace, catalog, "The cause: a Subscription to what the catalog does not hold.")
	d.remarks = append(d.remarks, "The local cluster's catalog lacks most operators, so only a real one shows whether this is still so.")
}
