package openshift

import (
	"cmp"
	"context"
	"fmt"
	"os"

	configv1 "github.com/openshift/api/config/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/manager"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

func (s *Simulator) guestSecretName() string { return s.spec.Name + "-admin-kubeconfig" }

// installManagement does what `hcp create cluster` would.
func (s *Simulator) installManagement(ctx context.Context, version release.Version) error {
	kubeconfig, err := os.ReadFile(s.plane.Kubeconfig())
	if err == nil {
		err = s.management.Define(ctx, managementDefinitions()...)
	}
	if err != nil {
		return err
	}
	named := metav1.ObjectMeta{Namespace: platform.HostedNamespace, Name: s.spec.Name}
	installed := hyperv1.Release{Image: s.cvo.loaded.Image}
	kind := hyperv1.PlatformType(s.platformType())
	upgrade := hyperv1.UpgradeTypeReplace
	if s.platformType() == configv1.BareMetalPlatformType {
		kind, upgrade = hyperv1.AgentPlatform, hyperv1.UpgradeTypeInPlace
	}
	host := newNode(platform.Worker, 0, version)
	host.Name, host.Annotations = "management-0", nil
	return s.management.Populate(ctx,
		[]string{named.Namespace, platform.ControlPlaneNamespace(named.Namespace, named.Name)}, []client.Object{
			host,
			&corev1.Secret{
				ObjectMeta: metav1.ObjectMeta{Namespace: named.Namespace, Name: s.guestSecretName()},
				Data:       map[string][]byte{"kubeconfig": kubeconfig},
			},
			&hyperv1.HostedCluster{
				ObjectMeta: named,
				Spec:       hyperv1.HostedClusterSpec{Release: installed, Platform: hyperv1.PlatformSpec{Type: kind}},
			},
			&hyperv1.NodePool{ObjectMeta: named, Spec: hyperv1.NodePoolSpec{
				ClusterName: named.Name,
				Release:     installed,
				Replicas:    new(int32(s.spec.Workers())),
				Platform:    hyperv1.NodePoolPlatform{Type: kind},
				Management:  hyperv1.NodePoolManagement{UpgradeType: cmp.Or(hyperv1.UpgradeType(s.spec.Cluster.NodeUpgrade), upgrade)},
			}},
		})
}

// runHostedCluster plays HyperShift's operator for the control plane.
func (s *Simulator) runHostedCluster(ctx context.Context) []error {
	before := snapshot.Get[*hyperv1.HostedCluster](s.management.Cluster, platform.HostedNamespace, s.spec.Name)
	cv := s.Cluster.Version()
	if before == nil {
		return nil
	}
	// A request made to the guest is not denied, only undone.
	reset := cv.DeepCopy()
	reset.Spec.DesiredUpdate, reset.Spec.Channel = nil, before.Spec.Channel

	hosted := before.DeepCopy()
	set := func(name hyperv1.ConditionType, holds bool, reason, message string) {
		meta.SetStatusCondition(&hosted.Status.Conditions, metav1.Condition{
			Type: string(name), Status: manager.Status[metav1.ConditionStatus](holds),
			Reason: cmp.Or(reason, hyperv1.AsExpectedReason), Message: message, ObservedGeneration: hosted.Generation,
		})
	}
	invalid, blocked := s.takeRelease(ctx, hosted, cv)
	set(hyperv1.ValidReleaseImage, invalid == "", map[bool]string{true: hyperv1.InvalidImageReason}[invalid != ""], invalid)
	if blocked != "" {
		set(hyperv1.HostedClusterProgressing, false, hyperv1.BlockedReason, blocked)
	} else {
		// True only until the guest has taken up the release, and so False for most of the rollout.
		set(hyperv1.HostedClusterProgressing, cv.Status.Desired.Image != s.cvo.loaded.Image, "", "")
	}
	set(hyperv1.HostedClusterAvailable, true, "", "The hosted control plane is available")
	set(hyperv1.HostedClusterDegraded, false, "", "")
	progressing := platform.VersionCondition(cv, "Progressing")
	failing := platform.VersionCondition(cv, "Failing")
	upgradeable := platform.VersionCondition(cv, "Upgradeable")
	set(hyperv1.ClusterVersionProgressing, progressing.True(), progressing.Reason, progressing.Message)
	set(hyperv1.ClusterVersionSucceeding, !failing.True(), failing.Reason, failing.Message)
	set(hyperv1.ClusterVersionUpgradeable, !upgradeable.False(), upgradeable.Reason, upgradeable.Message)
	hosted.Status.KubeConfig = &corev1.LocalObjectReference{Name: s.guestSecretName()}
	hosted.Status.Version = &hyperv1.ClusterVersionStatus{
		Desired: cv.Status.Desired, History: cv.Status.History, ObservedGeneration: cv.Status.ObservedGeneration,
		AvailableUpdates: cv.Status.AvailableUpdates, ConditionalUpdates: cv.Status.ConditionalUpdates,
	}
	return []error{s.Patch(ctx, cv, reset), s.management.Publish(ctx, before, hosted)}
}

// takeRelease hands the spec's release to the cluster-version operator, or says why not. The update graph is not enforced.
func (s *Simulator) takeRelease(ctx context.Context, hosted *hyperv1.HostedCluster, cv *configv1.ClusterVersion) (invalid, blocked string) {
	image := hosted.Spec.Release.Image
	held, _ := s.spec.VersionOf(image)
	version, err := release.Parse(held)
	current, _ := release.Parse(s.cvo.loaded.Version)
	if err == nil {
		err = s.plane.Prepare(ctx, version)
	}
	notUpgradeable := platform.VersionCondition(cv, "Upgradeable").False() && held != s.cvo.loaded.Version
	forcedTo, forced := hosted.Annotations[hyperv1.ForceUpgradeToAnnotation]
	switch {
	case s.faults.settling():
		return "", ""
	case s.faults.failure != nil:
		invalid = s.faults.failure.Error()
	case err != nil:
		invalid = "failed to look up release image metadata: manifest unknown"
	case version.Minor().Compare(current.Minor()) < 0:
		invalid = fmt.Sprintf("y-stream downgrade from %q to %q is not supported", current, version)
	case ptr.Deref(hosted.Spec.PausedUntil, "") != "":
		return "", "ReconciliationActive condition is false: Reconciliation paused until: " + *hosted.Spec.PausedUntil
	case notUpgradeable && forced && forcedTo != image:
		return "", "ClusterVersionUpgradeable condition is false: the force upgrade annotation does not match the desired release image"
	case notUpgradeable && !forced && version.Minor() != current.Minor():
		return "", "ClusterVersionUpgradeable condition is false: cluster version is not upgradeable"
	default:
		if release.Digest(image) == "" {
			image = clusterspec.ReleaseImage(held)
		}
		s.cvo.build, s.cvo.loaded = held, configv1.Release{Version: held, Image: image}
		return "", ""
	}
	return invalid, "ValidReleaseImage condition is false: " + invalid
}
