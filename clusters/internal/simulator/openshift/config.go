package openshift

import (
	"cmp"
	"context"
	"errors"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const awsRegion = "us-east-1"

// installConfig writes Infrastructure and Proxy with only the fields that this release's installer knew.
func (s *Simulator) installConfig(ctx context.Context, version release.Version) error {
	infrastructure := &configv1.Infrastructure{ObjectMeta: metav1.ObjectMeta{Name: platform.ConfigName}}
	proxy := &configv1.Proxy{ObjectMeta: metav1.ObjectMeta{Name: platform.ConfigName}}
	if given := s.spec.Cluster.Proxy; given != nil {
		proxy.Spec = configv1.ProxySpec{HTTPProxy: given.HTTPProxy, HTTPSProxy: given.HTTPSProxy, NoProxy: given.NoProxy}
	}
	if err := errors.Join(s.Client.Create(ctx, infrastructure), s.Client.Create(ctx, proxy)); err != nil {
		return err
	}
	address := s.plane.Config().Host
	infrastructure.Status = configv1.InfrastructureStatus{
		InfrastructureName: s.spec.Name, APIServerURL: address, APIServerInternalURL: address,
		Platform: s.platformType(),
	}
	s.fillInfrastructure(&infrastructure.Status, version.Minor(), version.Minor().AtLeast(4, 2))
	proxy.Status = configv1.ProxyStatus{HTTPProxy: proxy.Spec.HTTPProxy, HTTPSProxy: proxy.Spec.HTTPSProxy, NoProxy: proxy.Spec.NoProxy}
	return errors.Join(s.Client.Status().Update(ctx, infrastructure), s.Client.Status().Update(ctx, proxy))
}

// migrateInfrastructure is the config operator's backfill of what older installers left out.
func (s *Simulator) migrateInfrastructure(ctx context.Context, version release.Version) error {
	before := snapshot.Get[*configv1.Infrastructure](s.Cluster, "", platform.ConfigName)
	if before == nil || s.mechanismsOf(version).NoBackfill {
		return nil
	}
	after := before.DeepCopy()
	s.fillInfrastructure(&after.Status, version.Minor(), true)
	return s.Publish(ctx, before, after)
}

func (s *Simulator) fillInfrastructure(status *configv1.InfrastructureStatus, minor release.Minor, withPlatformStatus bool) {
	if withPlatformStatus && status.PlatformStatus == nil {
		status.PlatformStatus = &configv1.PlatformStatus{Type: s.platformType()}
		if s.platformType() == configv1.AWSPlatformType {
			status.PlatformStatus.AWS = &configv1.AWSPlatformStatus{Region: awsRegion}
		}
	}
	if minor.AtLeast(4, 8) && status.ControlPlaneTopology == "" {
		status.ControlPlaneTopology = configv1.HighlyAvailableTopologyMode
		status.InfrastructureTopology = configv1.HighlyAvailableTopologyMode
		switch s.spec.Topology() {
		case scenario.SingleNode:
			status.ControlPlaneTopology = configv1.SingleReplicaTopologyMode
			status.InfrastructureTopology = configv1.SingleReplicaTopologyMode
		case scenario.Arbiter:
			status.ControlPlaneTopology = configv1.HighlyAvailableArbiterMode
		case scenario.Hosted:
			status.ControlPlaneTopology = configv1.ExternalTopologyMode
		}
	}
}

func (s *Simulator) platformType() configv1.PlatformType {
	return cmp.Or(configv1.PlatformType(s.spec.Cluster.Platform), configv1.NonePlatformType)
}
