package olm

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/manager"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

func (o *OLM) subscription(ctx context.Context, before *olmv1alpha1.Subscription) error {
	subscription := before.DeepCopy()
	status, spec := &subscription.Status, subscription.Spec
	entries := channel(spec.Package, cmp.Or(spec.Channel, defaultChannel), o.minor)
	var err error
	switch current := o.csvNamed(subscription.Namespace, status.CurrentCSV); {
	case snapshot.Get[*olmv1alpha1.CatalogSource](o.Cluster, spec.CatalogSourceNamespace, spec.CatalogSource) == nil:
		raise(status, olmv1alpha1.SubscriptionCatalogSourcesUnhealthy, "UnhealthyCatalogSourceFound",
			fmt.Sprintf("targeted catalogsource %s/%s missing", spec.CatalogSourceNamespace, spec.CatalogSource))
		unsatisfiable(status, fmt.Sprintf("no operators found from catalog %s referenced by subscription %s", spec.CatalogSource, subscription.Name))
	case len(entries) == 0:
		unsatisfiable(status, fmt.Sprintf("no operators found in channel %s of package %s in the catalog referenced by subscription %s", spec.Channel, spec.Package, subscription.Name))
	case status.CurrentCSV != "" && current == nil:
		err = o.execute(ctx, subscription, entries)
	case current != nil && status.InstalledCSV != current.Name:
		// The real OLM says this as soon as the CSV exists, in whatever phase.
		status.InstalledCSV, status.State, status.LastUpdated = current.Name, olmv1alpha1.SubscriptionStateAtLatest, metav1.Now()
	case current != nil && o.csvNamed(subscription.Namespace, current.Spec.Replaces) != nil:
		// It says this in every healthy hop, and leaves it standing until its next resolution.
		unsatisfiable(status, fmt.Sprintf("clusterserviceversion %s exists and is not referenced by a subscription", current.Spec.Replaces))
	case current == nil || current.Status.Phase == olmv1alpha1.CSVPhaseSucceeded:
		err = o.resolve(ctx, subscription, entries)
	}
	if err != nil {
		return err
	}
	return o.Publish(ctx, before, subscription)
}

func (o *OLM) csvNamed(namespace, name string) *olmv1alpha1.ClusterServiceVersion {
	return snapshot.Get[*olmv1alpha1.ClusterServiceVersion](o.Cluster, namespace, name)
}

func raise(status *olmv1alpha1.SubscriptionStatus, name olmv1alpha1.SubscriptionConditionType, reason, message string) {
	if status.GetCondition(name).Message != message {
		status.SetCondition(olmv1alpha1.SubscriptionCondition{Type: name, Status: corev1.ConditionTrue, Reason: reason, Message: message})
		status.LastUpdated = metav1.Now()
	}
}

func unsatisfiable(status *olmv1alpha1.SubscriptionStatus, constraint string) {
	raise(status, olmv1alpha1.SubscriptionResolutionFailed, "ConstraintsNotSatisfiable", "constraints not satisfiable: "+constraint)
}

// inputs stands for all that can wake an idle OLM.
func (o *OLM) inputs(subscription *olmv1alpha1.Subscription) string {
	return fmt.Sprint(subscription.UID, subscription.Generation, subscription.Annotations, o.minor)
}

// resolve makes a plan for the next CSV. After a hop it idles until the Subscription or the
// catalog changes, or until its resync. With no edge it changes nothing at all.
func (o *OLM) resolve(ctx context.Context, subscription *olmv1alpha1.Subscription, entries []bundle) error {
	ref, status := snapshot.RefTo(subscription), &subscription.Status
	idle := o.Timers.Held("idle "+ref.String()+status.InstalledCSV, true) < platform.Simulate(platform.OLMResync)
	if o.resolvedAt[ref] == o.inputs(subscription) && idle && status.InstalledCSV != "" {
		return nil
	}
	next := len(entries) - 1
	if status.InstalledCSV != "" {
		next = indexOf(entries, status.InstalledCSV) + 1
	} else if starting := subscription.Spec.StartingCSV; starting != "" {
		if next = indexOf(entries, starting); next < 0 {
			unsatisfiable(status, fmt.Sprintf("no operators found with name %s in the catalog referenced by subscription %s", starting, subscription.Name))
			return nil
		}
	}
	status.RemoveConditions(olmv1alpha1.SubscriptionResolutionFailed, olmv1alpha1.SubscriptionCatalogSourcesUnhealthy)
	if status.InstalledCSV != "" && (next == 0 || next == len(entries)) {
		return nil
	}
	name := entries[next].csvName()
	plan := &olmv1alpha1.InstallPlan{
		ObjectMeta: metav1.ObjectMeta{Namespace: subscription.Namespace, Name: "install-" + manager.Digest(string(subscription.UID)+name)},
		Spec: olmv1alpha1.InstallPlanSpec{
			ClusterServiceVersionNames: []string{name}, Approval: subscription.GetInstallPlanApproval(),
			Approved: subscription.GetInstallPlanApproval() == olmv1alpha1.ApprovalAutomatic,
		},
	}
	status.CurrentCSV, status.State, status.LastUpdated = name, olmv1alpha1.SubscriptionStateUpgradePending, metav1.Now()
	status.InstallPlanRef = &corev1.ObjectReference{Kind: "InstallPlan", Namespace: plan.Namespace, Name: plan.Name}
	return client.IgnoreAlreadyExists(o.Client.Create(ctx, plan))
}

// execute carries out the Subscription's plan once it is approved.
func (o *OLM) execute(ctx context.Context, subscription *olmv1alpha1.Subscription, entries []bundle) error {
	var before *olmv1alpha1.InstallPlan
	if ref := subscription.Status.InstallPlanRef; ref != nil {
		before = snapshot.Get[*olmv1alpha1.InstallPlan](o.Cluster, subscription.Namespace, ref.Name)
	}
	entry := indexOf(entries, subscription.Status.CurrentCSV)
	if entry < 0 {
		subscription.Status.CurrentCSV = subscription.Status.InstalledCSV // the channel has changed under the plan
	}
	if before == nil || entry < 0 {
		return nil
	}
	plan := before.DeepCopy()
	plan.Status.CatalogSources = []string{subscription.Spec.CatalogSource}
	if plan.Status.Phase = olmv1alpha1.InstallPlanPhaseRequiresApproval; !plan.Spec.Approved {
		return o.Publish(ctx, before, plan)
	}
	plan.Status.Phase = olmv1alpha1.InstallPlanPhaseComplete
	if subscription.Status.InstalledCSV != "" {
		o.resolvedAt[snapshot.RefTo(subscription)] = o.inputs(subscription)
	}
	if err := o.serve(ctx, subscription.Namespace, entries[entry].pkg); err != nil {
		return err
	}
	return errors.Join(client.IgnoreAlreadyExists(o.Client.Create(ctx, o.newCSV(subscription, entries[entry]))), o.Publish(ctx, before, plan))
}
