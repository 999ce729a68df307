package manager

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/kubelet"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const (
	// AppLabel holds, on a pod, the name of its workload.
	AppLabel          = "app"
	releaseAnnotation = "release.openshift.io/version"
)

// Running gives the release of a program's ready pod. A simulated controller acts only while its pod runs.
func (s *Manager) Running(namespace, app string) (release.Version, bool) {
	for _, pod := range snapshot.In[*corev1.Pod](s.Cluster, namespace) {
		if pod.Labels[AppLabel] == app && platform.PodServing(pod) {
			version, err := release.Parse(pod.Annotations[releaseAnnotation])
			return version, err == nil
		}
	}
	return release.Version{}, false
}

// Deploy moves a workload to a release, and reports whether it has rolled out. It changes only
// the container, so what a person has done to the workload stays.
func (s *Manager) Deploy(ctx context.Context, operand clusterspec.Operand, version string) (bool, error) {
	if operand.Captured {
		return s.restart(ctx, snapshot.Ref{Kind: operand.Kind, Namespace: operand.Namespace, Name: operand.Name}, version)
	}
	wanted := s.Workload(operand, version)
	existing := s.Cluster.Find(snapshot.RefTo(wanted))
	if existing == nil {
		if s.replicas(operand) > 1 {
			if err := s.Put(ctx, budget(operand)); err != nil {
				return false, err
			}
		}
		return false, s.Client.Create(ctx, wanted)
	}
	if job, isJob := existing.(*batchv1.Job); isJob {
		return platform.JobCondition(job, "Complete").True(), nil
	}
	rollout, _ := platform.RolloutOf(existing)
	if rollout.Template.Annotations[releaseAnnotation] == version {
		return rollout.Done(), nil
	}
	template, err := json.Marshal(corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{releaseAnnotation: version}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{container(operand, version)}},
	})
	if err != nil {
		return false, err
	}
	strategy := ""
	if operand.StartSeconds > 0 {
		strategy = `"strategy":{"type":"Recreate","rollingUpdate":null},`
	}
	return false, s.Client.Patch(ctx, wanted,
		client.RawPatch(types.StrategicMergePatchType, fmt.Appendf(nil, `{"spec":{%s"template":%s}}`, strategy, template)))
}

func (s *Manager) replicas(operand clusterspec.Operand) int {
	if s.SingleNode {
		return min(operand.Replicas, 1)
	}
	return operand.Replicas
}

// Workload gives the object that runs an operand at a version.
func (s *Manager) Workload(operand clusterspec.Operand, version string) client.Object {
	meta := metav1.ObjectMeta{Namespace: operand.Namespace, Name: operand.Name, Annotations: operand.Annotations}
	replicas, selector := int32(s.replicas(operand)), selectorOf(operand)
	template := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: selector.MatchLabels, Annotations: map[string]string{releaseAnnotation: version}},
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{container(operand, version)}, AutomountServiceAccountToken: new(false),
			NodeSelector: map[string]string{platform.RolePrefix + operand.Role: ""}, ServiceAccountName: operand.ServiceAccount,
		},
	}
	if operand.Claim != "" {
		template.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: operand.Claim},
		}}}
	}
	if operand.Role == platform.Master {
		template.Spec.Tolerations = []corev1.Toleration{{Key: platform.MasterLabel, Operator: corev1.TolerationOpExists}}
	}
	strategy := appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
	if replicas > 1 {
		// With a pod on every master, the surge pod is Pending until an old one has gone. Each such
		// wait costs a second or two of the scheduler's back-off, so the masters' pods go in one round.
		rolling := &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(1)), MaxUnavailable: new(intstr.FromInt32(1))}
		if operand.Role == platform.Master {
			rolling.MaxUnavailable = new(intstr.FromInt32(replicas))
		}
		strategy = appsv1.DeploymentStrategy{RollingUpdate: rolling}
		template.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
				{LabelSelector: selector, TopologyKey: corev1.LabelHostname},
			},
		}}
	}
	switch operand.Kind {
	case "DaemonSet":
		template.Spec.NodeSelector = nil
		template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		template.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{
				{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: kubelet.RealLabel, Operator: corev1.NodeSelectorOpDoesNotExist}}},
			},
		}}}
		return &appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: selector, Template: template,
			UpdateStrategy: appsv1.DaemonSetUpdateStrategy{
				RollingUpdate: &appsv1.RollingUpdateDaemonSet{MaxUnavailable: daemonsAtOnce(version)},
			},
		}}
	case "StatefulSet":
		return &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
			Replicas:            &replicas,
			Selector:            selector,
			Template:            template,
			ServiceName:         operand.Name,
			PodManagementPolicy: appsv1.ParallelPodManagement,
		}}
	case "Job":
		meta.Name += "-" + Digest(version)
		template.Spec.RestartPolicy = corev1.RestartPolicyNever
		return &batchv1.Job{ObjectMeta: meta, Spec: batchv1.JobSpec{Template: template}}
	}
	return &appsv1.Deployment{
		ObjectMeta: meta,
		Spec:       appsv1.DeploymentSpec{Replicas: &replicas, Selector: selector, Template: template, Strategy: strategy},
	}
}

// daemonsAtOnce avoids a bug of Kubernetes before 1.19, which may run OpenShift up to 4.6 here: with room
// to spare it deletes a terminating pod again, and then waits five minutes for that pod to go.
func daemonsAtOnce(version string) *intstr.IntOrString {
	if parsed, err := release.Parse(version); err == nil && !parsed.Minor().AtLeast(4, 7) {
		return new(intstr.FromInt32(1))
	}
	return new(intstr.FromString("50%"))
}

func container(operand clusterspec.Operand, version string) corev1.Container {
	var readiness *corev1.Probe
	if operand.StartSeconds > 0 {
		readiness = &corev1.Probe{
			InitialDelaySeconds: operand.StartSeconds,
			ProbeHandler:        corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(8080)}},
		}
	}
	return corev1.Container{
		Name:                     cmp.Or(operand.Container, operand.Name),
		Image:                    clusterspec.Image(operand.Name, version),
		Command:                  operand.Command,
		Env:                      operand.Env,
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError, ReadinessProbe: readiness,
	}
}

func selectorOf(operand clusterspec.Operand) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{AppLabel: operand.Name}}
}

func budget(operand clusterspec.Operand) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: operand.Namespace, Name: operand.Name},
		Spec:       policyv1.PodDisruptionBudgetSpec{MaxUnavailable: new(intstr.FromInt32(1)), Selector: selectorOf(operand)},
	}
}
