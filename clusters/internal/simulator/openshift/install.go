package openshift

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/ingress"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/olm"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const installLimit = 2 * time.Minute

// install does the installer's part. The simulated controllers then bring up the rest.
func (s *Simulator) install(ctx context.Context) error {
	version, err := release.Parse(s.spec.Version)
	if err != nil {
		return err
	}
	s.cvo.build = s.spec.Version
	s.cvo.loaded = configv1.Release{Version: s.spec.Version, Image: clusterspec.ReleaseImage(s.spec.Version)}
	if err := s.serveAPIs(ctx, version); err != nil {
		return err
	}
	router, objects, err := ingress.New(s.Manager)
	s.router = router
	if err != nil {
		return err
	}
	cv := s.clusterVersion(version)
	objects = append(objects,
		cv,
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: platform.GatesNamespace, Name: platform.GatesName}},
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: platform.AcksNamespace, Name: platform.AcksName}},
		olm.DefaultCatalog(),
		s.defaultIngressController(),
	)
	if s.twin != nil {
		s.cvo.loaded.Image, objects = s.twin.History[0].Image, append(objects, s.twinMachines(version)...)
	} else if s.management == nil {
		objects = slices.Concat(objects, s.machines(version), s.arbiterObjects(version))
		objects = append(objects, newPool(platform.Master), newPool(platform.Worker))
	} else if err := s.installManagement(ctx, version); err != nil {
		return err
	}
	if err := s.Populate(ctx, s.namespaces(), slices.Concat(objects, s.storageObjects())); err != nil {
		return err
	}
	if s.twin == nil && s.management == nil {
		if err := s.router.InstallFrontEnds(ctx, s.spec.Version); err != nil {
			return err
		}
	}
	err = s.installConfig(ctx, version)
	if err == nil && s.twin != nil {
		err = s.installTwin(ctx, cv)
	}
	return err
}

// handedOver reports whether a user may have the cluster. A fault's objects must not disturb the
// install, but otherwise the install is for the user to judge, as it can fail too.
func (s *Simulator) handedOver() bool {
	newest, completed := platform.Newest(s.Cluster.Version())
	return completed || (newest.Image != "" && (!s.faults.haveManifests() || s.Timers.Held("install", true) > installLimit))
}

func (s *Simulator) namespaces() []string {
	names := []string{
		platform.GatesNamespace, platform.AcksNamespace, platform.MonitoringNamespace, olm.DefaultCatalog().GetNamespace(),
		ingressOperatorNamespace,
	}
	if s.twin != nil {
		names = slices.AppendSeq(names, maps.Keys(s.twin.Namespaces))
	}
	for _, component := range s.payload {
		names = append(names, namespacesOf(component)...)
		if component.StaticPods && !component.Captured && s.management == nil {
			names = append(names, platform.StaticPodNamespace(component.Name))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func namespacesOf(component clusterspec.Component) []string {
	names := []string{component.Namespace}
	for _, operand := range component.Operands {
		names = append(names, operand.Namespace)
	}
	return slices.Compact(names)
}

func (s *Simulator) clusterVersion(version release.Version) *configv1.ClusterVersion {
	cv := &configv1.ClusterVersion{
		ObjectMeta: metav1.ObjectMeta{Name: platform.VersionName, Annotations: map[string]string{
			platform.SimulatedAnnotation: fmt.Sprintf("seed %d", s.spec.Seed),
		}},
		Spec: configv1.ClusterVersionSpec{ClusterID: configv1.ClusterID(uuid.NewUUID())},
	}
	// A HostedCluster is created with no channel.
	if s.management == nil {
		cv.Spec.Channel = clusterspec.DefaultChannel(version.Minor())
	}
	return cv
}

func newPool(role string) *mcfgv1.MachineConfigPool {
	pool := &mcfgv1.MachineConfigPool{
		ObjectMeta: metav1.ObjectMeta{Name: role, Labels: map[string]string{platform.PoolLabelPrefix + role: ""}},
		Spec: mcfgv1.MachineConfigPoolSpec{
			NodeSelector:          &metav1.LabelSelector{MatchLabels: map[string]string{platform.RolePrefix + role: ""}},
			MachineConfigSelector: &metav1.LabelSelector{MatchLabels: map[string]string{platform.ConfigRoleLabel: role}},
		},
	}
	if role == platform.Master || role == platform.Arbiter {
		pool.Labels[platform.RequiredForUpgradeLabel] = ""
	}
	return pool
}
