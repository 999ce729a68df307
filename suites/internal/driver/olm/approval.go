package olm

import (
	"context"
	"fmt"
	"slices"
	"strings"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// switchedAnnotation marks a Subscription that is Automatic only for the length of a hop.
const switchedAnnotation = "hopcheck.io/automatic-for-hop"

func automatic(operator scenario.Operator) bool {
	return operator.Approval == string(olmv1alpha1.ApprovalAutomatic)
}

// approvalAtInstall holds back an operator that has hops. Under Automatic, OLM would make them before the run began any.
func (d *Driver) approvalAtInstall(operator scenario.Operator) olmv1alpha1.Approval {
	hasHops := slices.ContainsFunc(d.scenario.Path, func(hop scenario.Hop) bool { return hop.Operator == operator.Package })
	if automatic(operator) && !hasHops {
		return olmv1alpha1.ApprovalAutomatic
	}
	return olmv1alpha1.ApprovalManual
}

// setApproval keeps a Subscription Automatic, if the scenario asks for that, from the start of a hop until OLM
// has planned the hop's target. OLM plans nothing further before that version runs, so the hop ends there.
func (d *Driver) setApproval(
	ctx context.Context, cluster *snapshot.Snapshot, operator converge.OperatorTarget, subscription *olmv1alpha1.Subscription,
) error {
	ref := snapshot.RefTo(subscription)
	underway := operator.Compare(plannedVersion(cluster, subscription)) < 0
	switch {
	case !underway && switched(subscription):
		return d.takeOnce(fmt.Sprintf("switching %s back to manual approval at %s", ref, subscription.Status.CurrentCSV), 0, func() error {
			return d.patchApproval(ctx, subscription, olmv1alpha1.ApprovalManual)
		})
	case !underway || !automatic(d.settings(operator.Package)) || !platform.ManualApproval(subscription):
		return nil
	}
	// OLM would approve the others' updates too, with nobody to look at the plans.
	if others := heldBack(cluster, operator); len(others) > 0 {
		d.sayOnce("%s stays under manual approval, since its InstallPlans can also hold %s", ref, strings.Join(others, ", "))
		return nil
	}
	return d.takeOnce(fmt.Sprintf("switch %s to automatic approval until %s", ref, operator.Wanted()), 0, func() error {
		return d.patchApproval(ctx, subscription, olmv1alpha1.ApprovalAutomatic)
	})
}

// restoreApproval ends the automatic approval of a hop that did not finish. A resumed run switches it on again.
func (d *Driver) restoreApproval(ctx context.Context, seen *olmv1alpha1.Subscription) error {
	if !automatic(d.settings(seen.Spec.Package)) {
		return nil
	}
	// The snapshot may be from before the switch.
	subscription := &olmv1alpha1.Subscription{}
	subscription.Name = seen.Name
	_, err := d.Client.Get(ctx, subscription, seen.Namespace)
	if err == nil && switched(subscription) {
		err = d.patchApproval(ctx, subscription, olmv1alpha1.ApprovalManual)
	}
	if err != nil {
		return fmt.Errorf("%s may still be under automatic approval: %w", snapshot.RefTo(seen), err)
	}
	return nil
}

func switched(subscription *olmv1alpha1.Subscription) bool {
	return subscription.Annotations[switchedAnnotation] != ""
}

// patchApproval sets the approval and its annotation in one request, so that a killed run cannot leave only one of them.
func (d *Driver) patchApproval(ctx context.Context, subscription *olmv1alpha1.Subscription, approval olmv1alpha1.Approval) error {
	var patch struct {
		Metadata struct {
			// A null removes an annotation.
			Annotations map[string]*string `json:"annotations"`
		} `json:"metadata"`
		Spec struct {
			Approval olmv1alpha1.Approval `json:"installPlanApproval"`
		} `json:"spec"`
	}
	patch.Spec.Approval = approval
	patch.Metadata.Annotations = map[string]*string{switchedAnnotation: nil}
	if approval == olmv1alpha1.ApprovalAutomatic {
		patch.Metadata.Annotations[switchedAnnotation] = new("true")
	}
	return d.Client.Patch(ctx, subscription.DeepCopy(), patch)
}

// plannedVersion gives the version of a Subscription's currentCSV, which need not exist yet.
func plannedVersion(cluster *snapshot.Snapshot, subscription *olmv1alpha1.Subscription) string {
	name := subscription.Status.CurrentCSV
	if csv := snapshot.Get[*olmv1alpha1.ClusterServiceVersion](cluster, subscription.Namespace, name); csv != nil {
		return csv.Spec.Version.String()
	}
	for _, plan := range snapshot.In[*olmv1alpha1.InstallPlan](cluster, subscription.Namespace) {
		for _, bundle := range platform.PlannedBundles(plan) {
			if bundle.CSV == name {
				return bundle.Version
			}
		}
	}
	return platform.CSVVersion(name)
}
