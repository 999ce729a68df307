package olm

import (
	"cmp"
	"context"
	"errors"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/manager"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const kubeVirtName = "kubevirt-" + virtualization

type plainCondition struct {
	Type   string `json:"type"`
	Status string `json:"status"`
	Reason string `json:"reason"`
}

type hyperConvergedStatus struct {
	Conditions []plainCondition          `json:"conditions"`
	Versions   []configv1.OperandVersion `json:"versions,omitempty"`
}

// hyperConverged plays the operator that owns KubeVirt. It writes its version last.
func (o *OLM) hyperConverged(ctx context.Context, namespace string, version release.Version) error {
	hco, _ := o.Cluster.Find(snapshot.Ref{Kind: "HyperConverged", Namespace: namespace, Name: virtualization}).(*unstructured.Unstructured)
	if hco == nil {
		return nil
	}
	kubeVirt, _ := o.Cluster.Find(snapshot.Ref{Kind: "KubeVirt", Namespace: namespace, Name: kubeVirtName}).(*unstructured.Unstructured)
	wanted := o.newKubeVirt(hco)
	if kubeVirt == nil {
		return o.Client.Create(ctx, wanted)
	}
	// It owns the KubeVirt, and undoes what anyone else sets there.
	if !apiequality.Semantic.DeepEqual(kubeVirt.Object["spec"], wanted.Object["spec"]) {
		wanted.SetResourceVersion(kubeVirt.GetResourceVersion())
		return o.Client.Update(ctx, wanted)
	}
	deployed, err := o.kubeVirt(ctx, kubeVirt, version)
	reason := map[bool]string{true: "ReconcileCompleted", false: "HCOUpgrading"}[deployed]
	status := hyperConvergedStatus{Conditions: []plainCondition{
		{"Available", "True", reason}, {"Progressing", manager.Status[string](!deployed), reason}, {"Degraded", "False", reason},
	}}
	if reported, _, _ := unstructured.NestedSlice(hco.Object, "status", "versions"); deployed {
		status.Versions = []configv1.OperandVersion{{Name: platform.OperatorVersion, Version: version.String()}}
	} else if len(reported) > 0 {
		status.Versions = []configv1.OperandVersion{
			{Name: platform.OperatorVersion, Version: platform.KubeVirtStatusOf(kubeVirt).ObservedVersion},
		}
	}
	return errors.Join(err, o.setStatus(ctx, hco, status))
}

func (o *OLM) newKubeVirt(hco *unstructured.Unstructured) *unstructured.Unstructured {
	spec, namespace := map[string]any{}, hco.GetNamespace()
	placement, placed, _ := unstructured.NestedMap(hco.Object, "spec", "infra", "nodePlacement")
	// The fix for hosted clusters: any placement, even an empty one, turns KubeVirt's default off.
	if !placed && !o.mechanisms.NoInfraPlacement && !slices.ContainsFunc(snapshot.All[*corev1.Node](o.Cluster), platform.IsMaster) {
		placement, placed = map[string]any{}, true
	}
	if placed {
		spec["infra"] = map[string]any{"nodePlacement": placement}
	}
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "kubevirt.io/v1",
		"kind":       "KubeVirt",
		"metadata":   map[string]any{"namespace": namespace, "name": kubeVirtName},
		"spec":       spec,
	}}
}

// kubeVirt plays virt-operator, which rolls nothing out until a Job has written the new version's install strategy.
func (o *OLM) kubeVirt(ctx context.Context, kubeVirt *unstructured.Unstructured, version release.Version) (deployed bool, err error) {
	namespace := kubeVirt.GetNamespace()
	// The phase is Deploying only at first, and stays Deployed through every update.
	status := platform.KubeVirtStatusOf(kubeVirt)
	status.Phase = cmp.Or(status.Phase, "Deploying")
	status.TargetVersion = version.String()
	status.TargetID = manager.Digest(version.String())
	// The Job is known by the version alone, so one that fits no node stays when the placement changes.
	job := o.strategyJob(kubeVirt, version)
	if existing, _ := o.Cluster.Find(snapshot.RefTo(job)).(*batchv1.Job); existing == nil {
		err = o.Client.Create(ctx, job)
	} else if platform.JobCondition(existing, "Complete").True() {
		apiDone, apiErr := o.Deploy(ctx, clusterspec.Operand{
			Kind:      "Deployment",
			Namespace: namespace,
			Name:      "virt-api",
			Role:      platform.Worker,
			Replicas:  1,
		}, version.String())
		handlerDone, handlerErr := o.Deploy(ctx,
			clusterspec.Operand{Kind: "DaemonSet", Namespace: namespace, Name: "virt-handler"}, version.String())
		deployed = (apiDone && handlerDone) || status.ObservedID == status.TargetID
		err = errors.Join(apiErr, handlerErr)
	}
	if deployed {
		status.Phase = "Deployed"
		status.ObservedVersion = status.TargetVersion
		status.ObservedID = status.TargetID
	}
	return deployed, errors.Join(err, o.setStatus(ctx, kubeVirt, status))
}

func (o *OLM) strategyJob(kubeVirt *unstructured.Unstructured, version release.Version) *batchv1.Job {
	job, _ := o.Workload(clusterspec.Operand{Kind: "Job", Namespace: kubeVirt.GetNamespace(), Name: "virt-install-strategy"},
		version.String()).(*batchv1.Job)
	job.Labels = map[string]string{platform.InstallStrategyLabel: ""}
	pod := &job.Spec.Template.Spec
	pod.NodeSelector = nil
	// KubeVirt 1.3, which came with 4.17, began to keep this Job to the control plane by default.
	_, placed, _ := unstructured.NestedMap(kubeVirt.Object, "spec", "infra", "nodePlacement")
	if placed || !version.Minor().AtLeast(4, 17) {
		return job
	}
	required := &corev1.NodeSelector{}
	for _, role := range []string{platform.ControlPlaneLabel, platform.MasterLabel} {
		required.NodeSelectorTerms = append(required.NodeSelectorTerms, corev1.NodeSelectorTerm{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: role, Operator: corev1.NodeSelectorOpExists}},
		})
		pod.Tolerations = append(pod.Tolerations, corev1.Toleration{Key: role, Operator: corev1.TolerationOpExists})
	}
	pod.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}}
	return job
}
