package openshift

import (
	"context"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/clusters/internal/world"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// install does the installer's part. The stand-in controllers then bring up the rest.
func (s *StandIn) install(ctx context.Context) error {
	version, err := release.Parse(s.spec.Version)
	if err != nil {
		return err
	}
	s.cvo.loaded = configv1.Release{Version: s.spec.Version, Image: world.ReleaseImage(s.spec.Version)}
	if err := s.installDefinitions(ctx); err != nil {
		return err
	}
	var namespaces []client.Object
	objects := slices.Concat(s.machines(version), []client.Object{
		s.clusterVersion(), newPool(platform.Master), newPool(platform.Worker),
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: platform.GatesNamespace, Name: platform.GatesName}},
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: platform.AcksNamespace, Name: platform.AcksName}},
	})
	for _, name := range s.namespaces() {
		namespaces = append(namespaces, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
		// Waiting for kube-controller-manager to make these would fail the first pods.
		objects = append(objects, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "default"}})
	}
	for _, batch := range [][]client.Object{namespaces, objects} {
		var group errgroup.Group
		group.SetLimit(8)
		for _, object := range batch {
			group.Go(func() error { return client.IgnoreAlreadyExists(s.client.Create(ctx, object)) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return s.installConfig(ctx, version)
}

func (s *StandIn) installed() bool {
	_, completed := platform.Newest(s.cluster.Version())
	return completed
}

func (s *StandIn) namespaces() []string {
	names := []string{platform.GatesNamespace, platform.AcksNamespace}
	for _, component := range s.payload {
		names = append(names, namespacesOf(component)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func namespacesOf(component world.Component) []string {
	names := []string{component.Namespace}
	for _, operand := range component.Operands {
		names = append(names, operand.Namespace)
	}
	return slices.Compact(names)
}

func (s *StandIn) clusterVersion() *configv1.ClusterVersion {
	return &configv1.ClusterVersion{
		ObjectMeta: metav1.ObjectMeta{Name: platform.VersionName, Annotations: map[string]string{
			platform.SimulatedAnnotation: fmt.Sprintf("seed %d", s.spec.Seed),
		}},
		Spec: configv1.ClusterVersionSpec{ClusterID: configv1.ClusterID(uuid.NewUUID()), Channel: world.OpenChannel},
	}
}

func newPool(role string) *mcfgv1.MachineConfigPool {
	pool := &mcfgv1.MachineConfigPool{
		ObjectMeta: metav1.ObjectMeta{Name: role, Labels: map[string]string{"pools.operator.machineconfiguration.openshift.io/" + role: ""}},
		Spec: mcfgv1.MachineConfigPoolSpec{
			NodeSelector:          &metav1.LabelSelector{MatchLabels: map[string]string{platform.RolePrefix + role: ""}},
			MachineConfigSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"machineconfiguration.openshift.io/role": role}},
		},
	}
	if role == platform.Master {
		pool.Labels[platform.RequiredForUpgradeLabel] = ""
	}
	return pool
}
