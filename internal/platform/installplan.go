package platform

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
)

// PlannedBundle is one version of an operator that an InstallPlan installs.
type PlannedBundle struct {
	CSV, Package string
	// Version is "" if neither the plan nor the CSV's name tells it.
	Version string
	// Subscribes is true if the plan makes the bundle's Subscription too, as it does for a new dependency.
	Subscribes bool
}

// PlannedBundles lists all that a plan installs. OLM resolves a namespace at once, so that can be several operators.
func PlannedBundles(plan *olmv1alpha1.InstallPlan) []PlannedBundle {
	names := slices.Clone(plan.Spec.ClusterServiceVersionNames)
	properties := map[string]string{}
	for _, lookup := range plan.Status.BundleLookups {
		names = append(names, lookup.Identifier)
		properties[lookup.Identifier] = lookup.Properties
	}
	slices.Sort(names)
	var bundles []PlannedBundle
	for _, name := range slices.Compact(names) {
		pkg, version := packageProperty(properties[name])
		bundles = append(bundles, PlannedBundle{
			CSV:     name,
			Package: cmp.Or(pkg, versionInName.ReplaceAllString(name, "")),
			Version: cmp.Or(version, CSVVersion(name)),
			Subscribes: slices.ContainsFunc(plan.Status.Plan, func(step *olmv1alpha1.Step) bool {
				return step != nil && step.Resolving == name && step.Resource.Kind == olmv1alpha1.SubscriptionKind
			}),
		})
	}
	return bundles
}

// packageProperty reads a bundle's olm.package property. Catalogs that hold their bundles inline give a plan none.
func packageProperty(properties string) (pkg, version string) {
	var listed struct {
		Properties []struct {
			Type  string
			Value json.RawMessage
		}
	}
	if json.Unmarshal([]byte(properties), &listed) != nil {
		return "", ""
	}
	for _, property := range listed.Properties {
		var value struct{ PackageName, Version string }
		if property.Type == "olm.package" && json.Unmarshal(property.Value, &value) == nil {
			return value.PackageName, value.Version
		}
	}
	return "", ""
}

// AwaitsApproval reports a plan that OLM has finished making, and that nobody has approved.
func AwaitsApproval(plan *olmv1alpha1.InstallPlan) bool {
	return plan.Status.Phase == olmv1alpha1.InstallPlanPhaseRequiresApproval && !plan.Spec.Approved
}

// DependenciesAnnotation lists, on a Subscription, the packages that OLM installed for it under plans that hopcheck approved.
const DependenciesAnnotation = "hopcheck.io/dependencies"

// Dependencies gives the packages in a Subscription's DependenciesAnnotation.
func Dependencies(subscription *olmv1alpha1.Subscription) []string {
	return strings.FieldsFunc(subscription.Annotations[DependenciesAnnotation], func(r rune) bool { return r == ',' })
}

// ManualApproval reports a Subscription that makes every InstallPlan in its namespace wait for approval.
func ManualApproval(subscription *olmv1alpha1.Subscription) bool {
	return subscription.Spec != nil && subscription.Spec.InstallPlanApproval == olmv1alpha1.ApprovalManual
}
