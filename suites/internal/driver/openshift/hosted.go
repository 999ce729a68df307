package openshift

import (
	"context"
	"errors"
	"fmt"
	"time"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
)

type hosted struct {
	offers
	management apicall.Client
	name       types.NamespacedName
	// previous is the image from before the present hop, and patched the NodePools that the hop has reached.
	previous string
	patched  map[string]bool
}

// releasePatch sets a HostedCluster's release, and says whether it is forced.
type releasePatch struct {
	Metadata struct {
		// A null value removes an annotation.
		Annotations map[string]*string `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		Release hyperv1.Release `json:"release"`
	} `json:"spec"`
}

// newReleasePatch removes an earlier hop's annotation, which would block this one.
func newReleasePatch(image string, force bool) (patch releasePatch) {
	patch.Spec.Release.Image = image
	patch.Metadata.Annotations = map[string]*string{hyperv1.ForceUpgradeToAnnotation: nil}
	if force {
		patch.Metadata.Annotations[hyperv1.ForceUpgradeToAnnotation] = &image
	}
	return patch
}

// NewHosted makes a driver that upgrades a hosted cluster through its management cluster: the
// control plane first, and then each NodePool in turn. The guest's source follows both clusters.
func NewHosted(guest driver.Cluster, management apicall.Client, name types.NamespacedName) driver.Driver {
	d := &hosted{management: management, name: name, patched: map[string]bool{}}
	d.offers = offers{Cluster: guest, patchChannel: func(ctx context.Context, channel *string) error {
		return management.Patch(ctx, d.hostedCluster(), channel, "spec", "channel")
	}}
	return d
}

// hostedCluster gives an object that only names the HostedCluster.
func (d *hosted) hostedCluster() *hyperv1.HostedCluster {
	return &hyperv1.HostedCluster{ObjectMeta: metav1.ObjectMeta{Namespace: d.name.Namespace, Name: d.name.Name}}
}

func (d *hosted) Request(ctx context.Context, hop scenario.Hop, from converge.Target, grace time.Duration) (converge.Target, error) {
	cluster := from.HostedCluster(d.Source.Snapshot())
	if cluster == nil {
		return from, errors.New("the HostedCluster has gone")
	}
	if cluster.Spec.ControlPlaneRelease != nil {
		return from, usage.Errorf("the HostedCluster's spec.controlPlaneRelease pins its management side, " +
			"which a hop would leave behind; remove it first")
	}
	update, target, err := d.prepare(ctx, hop, from, grace)
	if err != nil {
		return from, err
	}
	target.Hosted = &converge.HostedTarget{
		Namespace: cluster.Namespace,
		Name:      cluster.Name,
		Requested: update.Image,
		NodePools: !hop.ControlPlaneOnly,
	}
	if release.Digest(update.Image) == "" {
		target.Image = "" // the guest will report the digest that the tag resolves to
	}
	clear(d.patched)
	if cluster.Spec.Release.Image != update.Image {
		d.previous = cluster.Spec.Release.Image
	}

	patched := d.hostedCluster()
	if err := d.management.Patch(ctx, patched, newReleasePatch(update.Image, hop.Force)); err != nil {
		return target, fmt.Errorf("request the update: %w", err)
	}
	d.Progress("requested " + update.Image + " for the control plane")
	return target, d.Await(ctx, "the HostedCluster to show the request", grace, func(now *snapshot.Snapshot) bool {
		cluster := target.HostedCluster(now)
		return cluster != nil && cluster.Generation >= patched.Generation
	})
}

// Reconcile patches the next NodePool once all before it is done. NodePools never follow by themselves.
func (d *hosted) Reconcile(ctx context.Context, cluster *snapshot.Snapshot, target converge.Target) ([]converge.Step, error) {
	hostedCluster, version := target.HostedCluster(cluster), target.Release(cluster).Version
	if hostedCluster == nil {
		return nil, nil
	}
	if newest, completed := platform.HostedNewest(hostedCluster); !completed || newest.Version != version {
		return nil, nil
	}
	if err := d.stopForcing(ctx, hostedCluster, target); err != nil || !target.Hosted.NodePools {
		return nil, err
	}
	for _, pool := range target.NodePools(cluster) {
		if pool.Spec.Release.Image != target.Hosted.Requested && !d.patched[pool.Name] {
			if err := d.management.Patch(ctx, pool.DeepCopy(), target.Hosted.Requested, "spec", "release", "image"); err != nil {
				return nil, fmt.Errorf("upgrade NodePool %s: %w", pool.Name, err)
			}
			d.patched[pool.Name] = true
			d.Progress(fmt.Sprintf("requested %s for NodePool %s (%s)", version, pool.Name, pool.Spec.Management.UpgradeType))
		}
		if !converge.NodePoolDone(pool, version) {
			break
		}
	}
	return nil, nil
}

// stopForcing removes the annotation of a forced hop that is done. While the cluster is not upgradeable,
// HyperShift refuses every release that the annotation does not name, even a patch release.
func (d *hosted) stopForcing(ctx context.Context, cluster *hyperv1.HostedCluster, target converge.Target) error {
	forced, annotated := cluster.Annotations[hyperv1.ForceUpgradeToAnnotation]
	if !annotated || forced != target.Hosted.Requested {
		return nil
	}
	if err := d.management.Patch(ctx, d.hostedCluster(), nil, "metadata", "annotations", hyperv1.ForceUpgradeToAnnotation); err != nil {
		return fmt.Errorf("remove the annotation %s: %w", hyperv1.ForceUpgradeToAnnotation, err)
	}
	return nil
}

// Withdraw acts only on a refusal. Once HyperShift has begun, going back would be a downgrade.
func (d *hosted) Withdraw(ctx context.Context, target converge.Target) (bool, error) {
	if d.previous == "" { // an earlier run made the request
		newest, _ := platform.Newest(d.Source.Snapshot().Version())
		d.previous = newest.Image
	}
	cluster := d.hostedCluster()
	err := d.management.Once.Get(ctx, d.name, cluster)
	if err == nil {
		_, refused := platform.HostedRefusal(cluster)
		newest, _ := platform.HostedNewest(cluster)
		if !refused || cluster.Spec.Release.Image != target.Hosted.Requested || newest.Version == target.Version {
			return false, nil
		}
		err = d.management.Patch(ctx, cluster, newReleasePatch(d.previous, false))
	}
	if err != nil {
		return false, fmt.Errorf("withdraw the request: %w; it may start by itself, so set the HostedCluster's release back to %s",
			err, d.previous)
	}
	return true, nil
}
