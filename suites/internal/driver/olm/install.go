package olm

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	olmv1 "github.com/operator-framework/api/pkg/operators/v1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// installedAnnotation marks a Subscription or an extension that hopcheck made.
const installedAnnotation = "hopcheck.io/installed"

func installedMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Annotations: map[string]string{installedAnnotation: "true"}}
}

func installedByUs(object snapshot.Object) bool {
	return object != nil && object.GetAnnotations()[installedAnnotation] != ""
}

// installMissing installs all the operators that the cluster lacks, once it is healthy without them.
func (d *Driver) installMissing(ctx context.Context, cluster *snapshot.Snapshot, target converge.Target) error {
	missing := slices.DeleteFunc(slices.Clone(target.Operators), func(operator converge.OperatorTarget) bool {
		return operator.Installation(cluster).Exists
	})
	if len(missing) == 0 || !readyToInstall(cluster, target) {
		return nil
	}
	for _, operator := range missing {
		install := func() error { return d.install(ctx, cluster, d.settings(operator.Package)) }
		if err := d.takeOnce("install "+operator.Package, 0, install); err != nil {
			return err
		}
	}
	return nil
}

func readyToInstall(cluster *snapshot.Snapshot, target converge.Target) bool {
	// A run that was stopped between two installs has left the first one waiting for the second.
	begun := slices.ContainsFunc(target.Operators, func(operator converge.OperatorTarget) bool {
		installed := operator.Installation(cluster)
		return installed.Version == "" && installedByUs(cluster.Find(installed.Object))
	})
	target.Operators = nil
	return begun || converge.Judge(cluster, target).Converged()
}

func (d *Driver) install(ctx context.Context, cluster *snapshot.Snapshot, operator scenario.Operator) error {
	objectsFor := d.subscriptionObjects
	if operator.Extension {
		objectsFor = d.extensionObjects
	}
	objects, err := objectsFor(ctx, operator)
	if err != nil {
		return err
	}
	if !hasNamespace(cluster, operator) {
		objects = slices.Insert(objects, 0, client.Object(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: operator.Namespace}}))
	}
	for _, object := range objects {
		if err := d.Client.Create(ctx, object, operator.Namespace); err != nil {
			return err
		}
	}
	return nil
}

func hasNamespace(cluster *snapshot.Snapshot, operator scenario.Operator) bool {
	return cluster.Find(snapshot.Ref{Kind: "Namespace", Name: operator.Namespace}) != nil
}

func (d *Driver) subscriptionObjects(ctx context.Context, operator scenario.Operator) ([]client.Object, error) {
	var groups olmv1.OperatorGroupList
	err := apicall.Retry(ctx, func(ctx context.Context) error {
		return d.Client.Once.List(ctx, &groups, client.InNamespace(operator.Namespace))
	})
	if err != nil {
		return nil, err
	}
	// A second OperatorGroup in a namespace stops every operator in it.
	if len(groups.Items) > 0 {
		return []client.Object{d.subscription(operator)}, nil
	}
	return []client.Object{operatorGroup(operator), d.subscription(operator)}, nil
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

func (d *Driver) subscription(operator scenario.Operator) *olmv1alpha1.Subscription {
	return &olmv1alpha1.Subscription{
		ObjectMeta: installedMeta(operator.Package),
		Spec: &olmv1alpha1.SubscriptionSpec{
			Package: operator.Package, Channel: operator.Channel, StartingCSV: operator.StartingCSV,
			CatalogSource: operator.Catalog, CatalogSourceNamespace: operator.CatalogNamespace,
			InstallPlanApproval: d.approvalAtInstall(operator),
		},
	}
}

func operands(operator scenario.Operator) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for _, manifest := range operator.Manifests {
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(manifest); err != nil {
			return nil, usage.Errorf("a manifest of %s is not a Kubernetes object; give it apiVersion, kind and metadata.name",
				operator.Package)
		}
		objects = append(objects, object)
	}
	return objects, nil
}

func createStep(object *unstructured.Unstructured, operator scenario.Operator) string {
	return fmt.Sprintf("create %s %s/%s", object.GetKind(), cmp.Or(object.GetNamespace(), operator.Namespace), object.GetName())
}

func (d *Driver) createOperands(ctx context.Context, operator scenario.Operator) error {
	objects, err := operands(operator)
	if err != nil {
		return err
	}
	for _, object := range objects {
		create := func() error { return d.Client.Create(ctx, object, operator.Namespace) }
		if err := d.takeOnce(createStep(object, operator), 0, create); err != nil {
			return err
		}
	}
	return nil
}
