package olm

import (
	"context"
	"fmt"
	"slices"

	"github.com/blang/semver/v4"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

func (b bundle) operand(namespace string) clusterspec.Operand {
	return clusterspec.Operand{Kind: "Deployment", Namespace: namespace, Name: b.deployment(), Role: platform.Worker, Replicas: 1}
}

func (o *OLM) newCSV(namespace string, entry bundle, replaces string) *olmv1alpha1.ClusterServiceVersion {
	deployment, _ := o.Workload(entry.operand(namespace), entry.version).(*appsv1.Deployment)
	deployment.Spec.Strategy = appsv1.DeploymentStrategy{} // the old pod serves until the new one is ready
	if entry.newSelector {
		deployment.Spec.Selector.MatchLabels["component"] = "manager" // the template shares this map
	}
	csv := &olmv1alpha1.ClusterServiceVersion{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: entry.csvName()},
		Spec: olmv1alpha1.ClusterServiceVersionSpec{
			DisplayName: entry.pkg, Replaces: replaces,
			InstallStrategy: olmv1alpha1.NamedInstallStrategy{StrategyName: olmv1alpha1.InstallStrategyNameDeployment,
				StrategySpec: olmv1alpha1.StrategyDetailsDeployment{
					DeploymentSpecs: []olmv1alpha1.StrategyDeploymentSpec{{Name: deployment.Name, Spec: deployment.Spec}},
				}},
		},
	}
	csv.Spec.Version.Version = semver.MustParse(entry.version)
	return csv
}

// csv moves a ClusterServiceVersion one phase on.
func (o *OLM) csv(ctx context.Context, before *olmv1alpha1.ClusterServiceVersion) error {
	csv := before.DeepCopy()
	all := snapshot.In[*olmv1alpha1.ClusterServiceVersion](o.Cluster, before.Namespace)
	enter := func(phase olmv1alpha1.ClusterServiceVersionPhase, reason olmv1alpha1.ConditionReason, message string) {
		if csv.Status.Phase != phase || csv.Status.Reason != reason {
			csv.SetPhase(phase, reason, message, new(metav1.Now()))
		}
	}
	successor := slices.IndexFunc(all, func(other *olmv1alpha1.ClusterServiceVersion) bool { return other.Spec.Replaces == csv.Name })
	switch phase := csv.Status.Phase; {
	case phase == olmv1alpha1.CSVPhaseDeleting:
		return client.IgnoreNotFound(o.Client.Delete(ctx, csv))
	case successor >= 0 && all[successor].Status.Phase == olmv1alpha1.CSVPhaseSucceeded:
		enter(olmv1alpha1.CSVPhaseDeleting, olmv1alpha1.CSVReasonReplaced,
			"has been replaced by a newer ClusterServiceVersion that has successfully installed.")
	case successor >= 0:
		enter(olmv1alpha1.CSVPhaseReplacing, olmv1alpha1.CSVReasonBeingReplaced, "being replaced by csv: "+all[successor].Name)
	case phase == "" || phase == olmv1alpha1.CSVPhaseFailed:
		enter(olmv1alpha1.CSVPhasePending, olmv1alpha1.CSVReasonRequirementsUnknown, "requirements not yet checked")
	case phase == olmv1alpha1.CSVPhasePending:
		enter(olmv1alpha1.CSVPhaseInstallReady, olmv1alpha1.CSVReasonRequirementsMet, "all requirements found, attempting install")
	case phase == olmv1alpha1.CSVPhaseInstallReady:
		if err := o.install(ctx, csv); apierrors.IsInvalid(err) {
			enter(olmv1alpha1.CSVPhaseFailed, olmv1alpha1.CSVReasonComponentFailed, "install strategy failed: "+err.Error())
		} else if err != nil {
			return err
		} else {
			enter(olmv1alpha1.CSVPhaseInstalling, olmv1alpha1.CSVReasonInstallSuccessful,
				"waiting for install components to report healthy")
		}
	default:
		if awaited := o.awaitedDeployment(csv); awaited == "" {
			enter(olmv1alpha1.CSVPhaseSucceeded, olmv1alpha1.CSVReasonInstallSuccessful, "install strategy completed with no errors")
		} else {
			enter(olmv1alpha1.CSVPhaseInstalling, olmv1alpha1.CSVReasonWaiting,
				fmt.Sprintf("installing: waiting for deployment %s to become ready", awaited))
		}
	}
	return o.Publish(ctx, before, csv)
}

func (o *OLM) install(ctx context.Context, csv *olmv1alpha1.ClusterServiceVersion) error {
	for _, wanted := range csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs {
		deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: csv.Namespace, Name: wanted.Name}, Spec: wanted.Spec}
		err := o.Client.Create(ctx, deployment)
		if apierrors.IsAlreadyExists(err) {
			err = o.Client.Update(ctx, deployment)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *OLM) awaitedDeployment(csv *olmv1alpha1.ClusterServiceVersion) string {
	for _, wanted := range csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs {
		rollout, exists := platform.RolloutOf(o.Cluster.Find(snapshot.Ref{Kind: "Deployment", Namespace: csv.Namespace, Name: wanted.Name}))
		if !exists || !rollout.Done() || rollout.Template.Spec.Containers[0].Image != wanted.Spec.Template.Spec.Containers[0].Image {
			return wanted.Name
		}
	}
	return ""
}
