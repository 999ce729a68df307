package olm

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	olmv1 "github.com/operator-framework/api/pkg/operators/v1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/usage"
)

func (d *operators) install(ctx context.Context, operator scenario.Operator) error {
	objects, err := d.objectsFor(ctx, operator)
	if err != nil {
		return err
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: operator.Namespace}}
	for _, object := range append([]client.Object{namespace}, objects...) {
		if err := d.Client.Create(ctx, object, operator.Namespace); err != nil {
			return err
		}
	}
	return nil
}

func (d *operators) objectsFor(ctx context.Context, operator scenario.Operator) ([]client.Object, error) {
	if operator.Extension {
		return extensionObjects(operator)
	}
	var groups olmv1.OperatorGroupList
	if err := d.Client.Once.List(ctx, &groups, client.InNamespace(operator.Namespace)); err != nil {
		return nil, err
	}
	// A second OperatorGroup in a namespace stops every operator in it.
	if len(groups.Items) > 0 {
		return []client.Object{subscription(operator)}, nil
	}
	return []client.Object{operatorGroup(operator), subscription(operator)}, nil
}

func operatorGroup(operator scenario.Operator) *olmv1.OperatorGroup {
	group := &olmv1.OperatorGroup{
		ObjectMeta: metav1.ObjectMeta{Name: operator.Namespace},
	}
	if !operator.AllNamespaces {
		group.Spec.TargetNamespaces = []string{operator.Namespace}
	}
	return group
}

func subscription(operator scenario.Operator) *olmv1alpha1.Subscription {
	return &olmv1alpha1.Subscription{
		ObjectMeta: metav1.ObjectMeta{Name: operator.Package},
		Spec: &olmv1alpha1.SubscriptionSpec{
			Package: operator.Package, Channel: operator.Channel, StartingCSV: operator.StartingCSV,
			CatalogSource: operator.Catalog, CatalogSourceNamespace: operator.CatalogNamespace,
			InstallPlanApproval: olmv1alpha1.Approval(operator.Approval),
		},
	}
}

func extensionObjects(operator scenario.Operator) ([]client.Object, error) {
	account := cmp.Or(operator.ServiceAccount, operator.Package+"-installer")
	version, _ := release.Parse(operator.StartingVersion) // the scenario has been validated
	extension := &platform.ClusterExtension{ObjectMeta: metav1.ObjectMeta{Name: operator.Package}}
	extension.Spec.Namespace, extension.Spec.ServiceAccount.Name, extension.Spec.Source.SourceType = operator.Namespace, account, "Catalog"
	catalog := &extension.Spec.Source.Catalog
	catalog.PackageName, catalog.Version, catalog.Channels = operator.Package, versionRange(version), strings.Fields(operator.Channel)
	if operator.Catalog != "" {
		catalog.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"olm.operatorframework.io/metadata.name": operator.Catalog}}
	}
	extension.APIVersion, extension.Kind = platform.ExtensionAPIVersion, "ClusterExtension"
	// Our small type for extensions is in no scheme.
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(extension)
	delete(fields, "status")
	untyped := &unstructured.Unstructured{Object: fields}
	if operator.ServiceAccount != "" {
		return []client.Object{untyped}, err
	}
	return []client.Object{
		&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: account}},
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: "hopcheck-" + account},
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "cluster-admin"},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: operator.Namespace, Name: account}},
		},
		untyped,
	}, err
}

func (d *operators) createOperands(ctx context.Context, operator scenario.Operator) error {
	for _, manifest := range operator.Manifests {
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(manifest); err != nil {
			return usage.Errorf("a manifest of %s is not a Kubernetes object; give it apiVersion, kind and metadata.name", operator.Package)
		}
		step := fmt.Sprintf("create %s %s/%s", object.GetKind(), cmp.Or(object.GetNamespace(), operator.Namespace), object.GetName())
		if err := d.once(step, 0, func() error { return d.Client.Create(ctx, object, operator.Namespace) }); err != nil {
			return err
		}
	}
	return nil
}
