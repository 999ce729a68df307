package olm

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/manager"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// generatedBy names, on a dependency's Subscription, the plan that made it.
const generatedBy = "olm.generated-by"

// upgrade is the last plan that replaced a CSV in a namespace.
type upgrade struct {
	at     time.Time
	inputs string
}

// newPlan needs approval if any Subscription in the namespace is Manual, and keeps that need when the Subscription changes.
func (o *OLM) newPlan(all subscriptions, csvs []string) *olmv1alpha1.InstallPlan {
	namespace, identity := all[0].Namespace, strings.Join(csvs, " ")
	for _, subscription := range all {
		identity += string(subscription.UID)
	}
	plan := &olmv1alpha1.InstallPlan{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "install-" + manager.Digest(identity)},
		Spec:       olmv1alpha1.InstallPlanSpec{ClusterServiceVersionNames: csvs, Approval: olmv1alpha1.ApprovalAutomatic, Approved: true},
	}
	plan.Spec.Generation = len(snapshot.In[*olmv1alpha1.InstallPlan](o.Cluster, namespace)) + 1
	if slices.ContainsFunc(all, platform.ManualApproval) {
		plan.Spec.Approval, plan.Spec.Approved = olmv1alpha1.ApprovalManual, false
	}
	return plan
}

// installPlan describes a new plan, and carries it out once it is approved.
func (o *OLM) installPlan(ctx context.Context, before *olmv1alpha1.InstallPlan) error {
	plan, all := before.DeepCopy(), o.subscriptionsIn(before.Namespace)
	switch {
	case len(all) == 0 || plan.Status.Phase == olmv1alpha1.InstallPlanPhaseComplete:
		return nil
	case plan.Status.Phase == "":
		o.describe(plan, all)
	case plan.Spec.Approved:
		if err := o.execute(ctx, plan, all); err != nil {
			return err
		}
		plan.Status.Phase = olmv1alpha1.InstallPlanPhaseComplete
	}
	return o.Publish(ctx, before, plan)
}

func (o *OLM) describe(plan *olmv1alpha1.InstallPlan, all subscriptions) {
	status, source := &plan.Status, all[0].Spec
	status.Phase = olmv1alpha1.InstallPlanPhaseRequiresApproval
	status.CatalogSources = []string{source.CatalogSource}
	if plan.Spec.Approval == olmv1alpha1.ApprovalAutomatic {
		status.Phase = olmv1alpha1.InstallPlanPhaseInstalling
	}
	for _, csv := range plan.Spec.ClusterServiceVersionNames {
		entry, _ := bundleNamed(csv, o.minor) // execute passes over one that the catalog lacks
		lookup := olmv1alpha1.BundleLookup{
			Identifier:       csv,
			Path:             clusterspec.Image(entry.pkg+"-bundle", entry.version),
			CatalogSourceRef: &corev1.ObjectReference{Namespace: source.CatalogSourceNamespace, Name: source.CatalogSource},
			Properties: fmt.Sprintf(`{"properties":[{"type":"olm.package","value":{"packageName":%q,"version":%q}}]}`,
				entry.pkg, entry.version),
		}
		if subscriber := all.to(entry.pkg); subscriber != nil {
			lookup.Replaces = subscriber.Status.InstalledCSV
		} else {
			name := strings.Join([]string{entry.pkg, defaultChannel, source.CatalogSource, source.CatalogSourceNamespace}, "-")
			status.Plan = append(status.Plan, &olmv1alpha1.Step{Resolving: csv,
				Status: olmv1alpha1.StepStatusUnknown,
				Resource: olmv1alpha1.StepResource{
					Kind:                   olmv1alpha1.SubscriptionKind,
					Name:                   name,
					CatalogSource:          source.CatalogSource,
					CatalogSourceNamespace: source.CatalogSourceNamespace,
				}})
		}
		status.BundleLookups = append(status.BundleLookups, lookup)
	}
}

func (o *OLM) execute(ctx context.Context, plan *olmv1alpha1.InstallPlan, all subscriptions) error {
	var objects []client.Object
	// Subscriptions come first, so that no CSV is ever without one.
	for _, step := range plan.Status.Plan {
		entry, _ := bundleNamed(step.Resolving, o.minor)
		objects = append(objects, &olmv1alpha1.Subscription{
			ObjectMeta: metav1.ObjectMeta{
				Namespace:   plan.Namespace,
				Name:        step.Resource.Name,
				Annotations: map[string]string{generatedBy: plan.Name},
			},
			Spec: &olmv1alpha1.SubscriptionSpec{
				Package:             entry.pkg,
				Channel:             defaultChannel,
				StartingCSV:         step.Resolving,
				InstallPlanApproval: olmv1alpha1.ApprovalAutomatic,
				CatalogSource:       step.Resource.CatalogSource, CatalogSourceNamespace: step.Resource.CatalogSourceNamespace,
			},
		})
	}
	for _, lookup := range plan.Status.BundleLookups {
		entry, known := bundleNamed(lookup.Identifier, o.minor)
		if !known {
			continue
		}
		if err := o.serve(ctx, plan.Namespace, entry.pkg); err != nil {
			return err
		}
		objects = append(objects, o.newCSV(plan.Namespace, entry, lookup.Replaces))
		if lookup.Replaces != "" {
			o.upgraded[plan.Namespace] = upgrade{time.Now(), o.inputs(all)}
		}
	}
	for _, object := range objects {
		if err := client.IgnoreAlreadyExists(o.Client.Create(ctx, object)); err != nil {
			return err
		}
	}
	return nil
}
