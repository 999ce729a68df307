package olm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// unpackTime is how long a new bundle keeps its Subscriptions at BundleUnpacking before there is a plan.
const unpackTime = 300 * time.Millisecond

// subscriptions are all those of one namespace, which OLM resolves at once, and gives the same conditions.
type subscriptions []*olmv1alpha1.Subscription

func (o *OLM) subscriptionsIn(namespace string) subscriptions {
	return slices.DeleteFunc(slices.Clone(snapshot.In[*olmv1alpha1.Subscription](o.Cluster, namespace)),
		func(subscription *olmv1alpha1.Subscription) bool { return subscription.Spec == nil })
}

func (all subscriptions) to(pkg string) *olmv1alpha1.Subscription {
	for _, subscription := range all {
		if subscription.Spec.Package == pkg {
			return subscription
		}
	}
	return nil
}

func (all subscriptions) raise(name olmv1alpha1.SubscriptionConditionType, reason, message string) {
	for _, subscription := range all {
		status := &subscription.Status
		if present := status.GetCondition(name); present.Reason != reason || present.Message != message {
			status.SetCondition(olmv1alpha1.SubscriptionCondition{
				Type: name, Status: corev1.ConditionTrue, Reason: reason, Message: message,
			})
			status.LastUpdated = metav1.Now()
		}
	}
}

func (all subscriptions) unsatisfiable(format string, args ...any) {
	all.raise(olmv1alpha1.SubscriptionResolutionFailed,
		"ConstraintsNotSatisfiable", "constraints not satisfiable: "+fmt.Sprintf(format, args...))
}

func (all subscriptions) clear(names ...olmv1alpha1.SubscriptionConditionType) {
	for _, subscription := range all {
		for _, name := range names {
			if subscription.Status.GetCondition(name).Status != corev1.ConditionUnknown {
				subscription.Status.RemoveConditions(name)
			}
		}
	}
}

// namespace makes one pass over a namespace's Subscriptions.
func (o *OLM) namespace(ctx context.Context, name string) error {
	before := o.subscriptionsIn(name)
	var all subscriptions
	for _, subscription := range before {
		all = append(all, subscription.DeepCopy())
	}
	if !o.noteInstalled(all) && o.mayResolve(all) {
		if err := o.resolve(ctx, all); err != nil {
			return err
		}
	}
	var failures []error
	for i := range all {
		failures = append(failures, o.Publish(ctx, before[i], all[i]))
	}
	return errors.Join(failures...)
}

func (o *OLM) csvNamed(namespace, name string) *olmv1alpha1.ClusterServiceVersion {
	return snapshot.Get[*olmv1alpha1.ClusterServiceVersion](o.Cluster, namespace, name)
}

// noteInstalled reports whether it changed a status. The real OLM calls a CSV installed as soon as it exists, in whatever phase.
func (o *OLM) noteInstalled(all subscriptions) (changed bool) {
	for _, subscription := range all {
		status := &subscription.Status
		if status.CurrentCSV == "" && subscription.Annotations[generatedBy] != "" {
			status.CurrentCSV = subscription.Spec.StartingCSV
			status.State = olmv1alpha1.SubscriptionStateUpgradePending
			changed = true
		}
		if status.InstalledCSV != status.CurrentCSV && o.csvNamed(subscription.Namespace, status.CurrentCSV) != nil {
			status.InstalledCSV = status.CurrentCSV
			status.State = olmv1alpha1.SubscriptionStateAtLatest
			status.LastUpdated = metav1.Now()
			changed = true
		}
	}
	return changed
}

// mayResolve raises the conditions for whatever keeps a namespace from being resolved.
func (o *OLM) mayResolve(all subscriptions) bool {
	// While every Subscription waits for a plan, not even a new channel is looked at.
	unplanned := func(s *olmv1alpha1.Subscription) bool {
		return s.Status.State != olmv1alpha1.SubscriptionStateUpgradePending
	}
	if !slices.ContainsFunc(all, unplanned) {
		return false
	}
	for _, subscription := range all {
		spec := subscription.Spec
		current := o.csvNamed(subscription.Namespace, subscription.Status.CurrentCSV)
		catalog := o.catalogOf(subscription)
		switch {
		case catalog == nil:
			subscriptions{subscription}.raise(olmv1alpha1.SubscriptionCatalogSourcesUnhealthy, "UnhealthyCatalogSourceFound",
				fmt.Sprintf("targeted catalogsource %s/%s missing", spec.CatalogSourceNamespace, spec.CatalogSource))
			all.unsatisfiable("no operators found from catalog %s referenced by subscription %s", spec.CatalogSource, subscription.Name)
		case !answers(catalog):
			all.raise(olmv1alpha1.SubscriptionResolutionFailed, "ErrorPreventedResolution",
				fmt.Sprintf("error using catalogsource %s/%s: failed to list bundles: rpc error: code = Unavailable",
					catalog.Namespace, catalog.Name))
		case len(o.entries(subscription)) == 0:
			all.unsatisfiable("no operators found in channel %s of package %s in the catalog referenced by subscription %s",
				spec.Channel, spec.Package, subscription.Name)
		case current == nil && spec.StartingCSV != "" && subscription.Status.InstalledCSV == "" &&
			indexOf(o.entries(subscription), spec.StartingCSV) < 0:
			all.unsatisfiable("no operators found with name %s in the catalog referenced by subscription %s",
				spec.StartingCSV, subscription.Name)
		case current != nil && o.csvNamed(subscription.Namespace, current.Spec.Replaces) != nil:
			// It says this in every healthy hop, and leaves it standing until its next resolution.
			all.unsatisfiable("clusterserviceversion %s exists and is not referenced by a subscription", current.Spec.Replaces)
		case current == nil || current.Status.Phase == olmv1alpha1.CSVPhaseSucceeded:
			continue
		}
		return false
	}
	return !o.idle(all)
}

func (o *OLM) entries(subscription *olmv1alpha1.Subscription) []bundle {
	return channels(subscription.Spec.Package, o.minor)[cmp.Or(subscription.Spec.Channel, defaultChannel)]
}

// idle is true after an upgrade, until a Subscription or a catalog changes, or until the resync.
func (o *OLM) idle(all subscriptions) bool {
	last, upgraded := o.upgraded[all[0].Namespace]
	return upgraded && last.inputs == o.inputs(all) && time.Since(last.at) < platform.Simulate(platform.OLMResync)
}

// inputs stands for all that can wake an idle OLM.
func (o *OLM) inputs(all subscriptions) string {
	inputs := o.minor.String()
	for _, subscription := range all {
		inputs += fmt.Sprint(subscription.UID, subscription.Generation, subscription.Annotations)
		if catalog := o.catalogOf(subscription); catalog != nil {
			inputs += catalog.ResourceVersion
		}
	}
	return inputs
}

// next gives the bundle that a Subscription would move to. With no edge there is none, and OLM says nothing of that.
func (o *OLM) next(subscription *olmv1alpha1.Subscription) (bundle, bool) {
	entries, installed := o.entries(subscription), subscription.Status.InstalledCSV
	switch i := indexOf(entries, installed); {
	case installed == "" && subscription.Spec.StartingCSV != "":
		return entries[indexOf(entries, subscription.Spec.StartingCSV)], true
	case installed == "":
		return entries[len(entries)-1], true
	case i >= 0 && i+1 < len(entries):
		return entries[i+1], true
	}
	return bundle{}, false
}

// resolve makes one plan for the next version of every operator in the namespace, if any of those is new.
// So an update that its owner is holding back is in each later plan too.
func (o *OLM) resolve(ctx context.Context, all subscriptions) error {
	all.clear(olmv1alpha1.SubscriptionResolutionFailed, olmv1alpha1.SubscriptionCatalogSourcesUnhealthy)
	var csvs []string
	moved := map[*olmv1alpha1.Subscription]string{}
	for _, subscription := range all {
		next, exists := o.next(subscription)
		if !exists {
			continue
		}
		csvs = append(csvs, next.csvName())
		if next.requires != "" && all.to(next.requires) == nil {
			offered := channels(next.requires, o.minor)[defaultChannel]
			csvs = append(csvs, offered[len(offered)-1].csvName())
		}
		if next.csvName() != subscription.Status.CurrentCSV {
			moved[subscription] = next.csvName()
		}
	}
	if len(moved) == 0 {
		all.clear(olmv1alpha1.SubscriptionBundleUnpacking)
		return nil
	}
	// The condition stays until the next resolution, long after the plan is made.
	plan := o.newPlan(all, csvs)
	all.raise(olmv1alpha1.SubscriptionBundleUnpacking, "UnpackingInProgress", "")
	if o.Timers.Held("unpack "+plan.Name, true) < unpackTime {
		return nil
	}
	for subscription, csv := range moved {
		status := &subscription.Status
		status.CurrentCSV = csv
		status.State = olmv1alpha1.SubscriptionStateUpgradePending
		status.LastUpdated = metav1.Now()
		status.InstallPlanRef = &corev1.ObjectReference{Kind: "InstallPlan", Namespace: plan.Namespace, Name: plan.Name}
	}
	return client.IgnoreAlreadyExists(o.Client.Create(ctx, plan))
}
