package workload

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"text/template"

	routev1 "github.com/openshift/api/route/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/e2e-framework/klient/decoder"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/fixtures"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const builtInName = "built-in"

// templateValues fill in the manifests of the built-in workloads.
type templateValues struct {
	*State
	Image, PDBVersion, Job string
	Seccomp                bool
	// RunAsUser and FSGroup are 0 to leave them to an SCC.
	RunAsUser, FSGroup int64
	// AgentTolerations are the keys of the taints that the DaemonSet bears.
	AgentTolerations    []string
	BalancerAnnotations map[string]string
}

// nodesFor counts the nodes that take a pod which bears the taints with these keys.
func nodesFor(cluster *snapshot.Snapshot, tolerated []string) (count int) {
	repels := func(taint corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && !slices.Contains(tolerated, taint.Key)
	}
	for _, node := range snapshot.All[*corev1.Node](cluster) {
		if platform.NodeReady(node) && node.Labels[corev1.LabelOSStable] == "linux" && !slices.ContainsFunc(node.Spec.Taints, repels) {
			count++
		}
	}
	return count
}

func (s *Set) replicas(cluster *snapshot.Snapshot) int {
	if s.settings.Skip {
		return 0
	}
	return min(nodesFor(cluster, nil), 2)
}

// agentTolerations gives a lone worker's agent a peer on the control plane. Managed OpenShift refuses a pod that asks for that.
func agentTolerations(cluster *snapshot.Snapshot, replicas int) []string {
	if replicas != 1 || cluster.Version() != nil {
		return nil
	}
	return []string{platform.ControlPlaneLabel, platform.MasterLabel}
}

// restrictable is false before OpenShift 4.11, whose restricted SCC refuses a seccomp profile.
func restrictable(cluster *snapshot.Snapshot) bool {
	if cluster.Version() == nil {
		return true
	}
	version, _ := release.Parse(cluster.Version().Status.Desired.Version)
	return version.Minor().AtLeast(4, 11)
}

func (s *Set) values(cluster *snapshot.Snapshot, step int) templateValues {
	values := templateValues{
		State:               s.State,
		Image:               s.settings.Image,
		PDBVersion:          "policy/v1",
		Job:                 s.Job(step).Name,
		Seccomp:             restrictable(cluster),
		RunAsUser:           s.User,
		FSGroup:             s.Group,
		AgentTolerations:    agentTolerations(cluster, s.Replicas),
		BalancerAnnotations: s.settings.LoadBalancerAnnotations,
	}
	if s.User == 0 && cluster.Version() == nil {
		values.RunAsUser, values.FSGroup = nobody, nobody
	}
	return values
}

func (v templateValues) render(ctx context.Context, parts ...string) ([]client.Object, error) {
	text, err := fixtures.Read("workloads", builtInName)
	if err != nil {
		return nil, err
	}
	manifests := template.Must(template.New(builtInName).Parse(string(text)))
	var objects []client.Object
	for _, part := range parts {
		var filled bytes.Buffer
		if err := manifests.ExecuteTemplate(&filled, part, v); err != nil {
			return nil, err
		}
		decoded, err := decoder.DecodeAll(ctx, &filled)
		if err != nil {
			return nil, err
		}
		for _, object := range decoded {
			objects = append(objects, object)
		}
	}
	return objects, nil
}

func (s *Set) builtIn(ctx context.Context, cluster *snapshot.Snapshot, step int) ([]client.Object, error) {
	values := s.values(cluster, step)
	modern, err := s.client.Serves(ctx, policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget"))
	if err != nil {
		return nil, err
	}
	if !modern {
		values.PDBVersion = "policy/v1beta1"
	}
	routed, err := s.client.Serves(ctx, routev1.GroupVersion.WithKind("Route"))
	if err != nil {
		return nil, err
	}
	parts := []string{builtInName}
	if routed {
		parts = append(parts, "route")
	}
	if s.settings.LoadBalancer {
		parts = append(parts, "balancer")
	}
	return values.render(ctx, append(parts, "job")...)
}

func (s *Set) chooseClass(ctx context.Context) error {
	s.StorageClass = s.settings.StorageClass
	if s.StorageClass != "" {
		return nil
	}
	var classes storagev1.StorageClassList
	if err := apicall.Retry(ctx, func(ctx context.Context) error { return s.client.Once.List(ctx, &classes) }); err != nil {
		return fmt.Errorf("list the storage classes: %w", err)
	}
	for _, class := range classes.Items {
		// A class without a provisioner has only the volumes that someone made for other work.
		if class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true" &&
			class.Provisioner != "kubernetes.io/no-provisioner" {
			s.StorageClass = class.Name
		}
	}
	return nil
}

// Job names a step's Job.
func (s *Set) Job(step int) snapshot.Ref {
	return snapshot.Ref{Kind: "Job", Namespace: s.Namespace, Name: fmt.Sprint("check-", step)}
}

// StartJob starts a step's Job, which reads the ConfigMap, the Secret, and both Services by name.
func (s *Set) StartJob(ctx context.Context, cluster *snapshot.Snapshot, step int, progress func(string)) error {
	objects, err := s.values(cluster, step).render(ctx, "job")
	if err == nil {
		_, err = s.create(ctx, objects, progress)
	}
	return err
}
