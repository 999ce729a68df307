package upgrade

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

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/usage"
)

func typeOf(apiVersion, kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}
}

func (d *operators) install(ctx context.Context, operator scenario.Operator) error {
	objects := []any{&corev1.Namespace{TypeMeta: typeOf("v1", "Namespace"), ObjectMeta: metav1.ObjectMeta{Name: operator.Namespace}}}
	if operator.Extension {
		objects = append(objects, extensionObjects(operator)...)
	} else {
		// A second OperatorGroup in a namespace stops every operator in it.
		groups, err := resourceOf(d.client, olmv1.GroupVersion.String(), "OperatorGroup", operator.Namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		if len(groups.Items) == 0 {
			objects = append(objects, operatorGroup(operator))
		}
		objects = append(objects, subscription(operator))
	}
	for _, object := range objects {
		fields, err := untyped(object)
		if err == nil {
			err = d.client.Create(ctx, fields, operator.Namespace)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func operatorGroup(operator scenario.Operator) *olmv1.OperatorGroup {
	group := &olmv1.OperatorGroup{
		TypeMeta: typeOf(olmv1.GroupVersion.String(), "OperatorGroup"), ObjectMeta: metav1.ObjectMeta{Name: operator.Namespace},
	}
	if !operator.AllNamespaces {
		group.Spec.TargetNamespaces = []string{operator.Namespace}
	}
	return group
}

func subscription(operator scenario.Operator) *olmv1alpha1.Subscription {
	return &olmv1alpha1.Subscription{
		TypeMeta: typeOf(olmv1alpha1.SchemeGroupVersion.String(), "Subscription"), ObjectMeta: metav1.ObjectMeta{Name: operator.Package},
		Spec: &olmv1alpha1.SubscriptionSpec{
			Package: operator.Package, Channel: operator.Channel, StartingCSV: operator.StartingCSV,
			CatalogSource: operator.Catalog, CatalogSourceNamespace: operator.CatalogNamespace, InstallPlanApproval: olmv1alpha1.Approval(operator.Approval),
		},
	}
}

func extensionObjects(operator scenario.Operator) []any {
	account := cmp.Or(operator.ServiceAccount, operator.Package+"-installer")
	version, _ := release.Parse(operator.StartingVersion) // the scenario has been validated
	extension := &platform.ClusterExtension{TypeMeta: typeOf(platform.ExtensionAPIVersion, "ClusterExtension"), ObjectMeta: metav1.ObjectMeta{Name: operator.Package}}
	extension.Spec.Namespace, extension.Spec.ServiceAccount.Name, extension.Spec.Source.SourceType = operator.Namespace, account, "Catalog"
	catalog := &extension.Spec.Source.Catalog
	catalog.PackageName, catalog.Version, catalog.Channels = operator.Package, versionRange(version), strings.Fields(operator.Channel)
	if operator.Catalog != "" {
		catalog.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"olm.operatorframework.io/metadata.name": operator.Catalog}}
	}
	if operator.ServiceAccount != "" {
		return []any{extension}
	}
	return []any{
		&corev1.ServiceAccount{TypeMeta: typeOf("v1", "ServiceAccount"), ObjectMeta: metav1.ObjectMeta{Name: account}},
		&rbacv1.ClusterRoleBinding{
			TypeMeta: typeOf(rbacv1.SchemeGroupVersion.String(), "ClusterRoleBinding"), ObjectMeta: metav1.ObjectMeta{Name: "hopcheck-" + account},
			RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "cluster-admin"},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: operator.Namespace, Name: account}},
		},
		extension,
	}
}

func (d *operators) createOperands(ctx context.Context, operator scenario.Operator) error {
	for _, manifest := range operator.Manifests {
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(manifest); err != nil {
			return usage.Errorf("a manifest of %s is not a Kubernetes object; give it apiVersion, kind and metadata.name", operator.Package)
		}
		step := fmt.Sprintf("create %s %s/%s", object.GetKind(), cmp.Or(object.GetNamespace(), operator.Namespace), object.GetName())
		if err := d.once(step, 0, func() error { return d.client.Create(ctx, object, operator.Namespace) }); err != nil {
			return err
		}
	}
	return nil
}
