// Package openshift drives the hops of OpenShift itself: through the ClusterVersion, through a
// HostedCluster, by unpausing pools, or by waiting for something else to ask.
package openshift

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
)

type clusterVersion struct {
	driver.RequestOnly
	offers
}

// NewClusterVersion makes a driver that upgrades a standalone cluster, as `oc adm upgrade` does.
func NewClusterVersion(cluster driver.Cluster) driver.Driver {
	return &clusterVersion{offers: offers{Cluster: cluster, patchChannel: func(ctx context.Context, channel *string) error {
		return cluster.Client.Patch(ctx, namedVersion(), channel, "spec", "channel")
	}}}
}

// namedVersion gives an object that only names the ClusterVersion.
func namedVersion() *configv1.ClusterVersion {
	return &configv1.ClusterVersion{ObjectMeta: metav1.ObjectMeta{Name: platform.VersionName}}
}

func (d *clusterVersion) Request(
	ctx context.Context, hop scenario.Hop, from converge.Target, grace time.Duration,
) (converge.Target, error) {
	if err := setPaused(ctx, d.Cluster, from.Paused, true, grace); err != nil {
		return from, err
	}
	if hop.To == scenario.Multi {
		return d.toMultiArch(ctx, hop, from, grace)
	}
	update, target, err := d.prepare(ctx, hop, from, grace)
	if err != nil {
		return from, err
	}
	return target, d.send(ctx, update, grace)
}

func (d *clusterVersion) send(ctx context.Context, update configv1.Update, grace time.Duration) error {
	if cv := d.Source.Snapshot().Version(); cv != nil && reflect.DeepEqual(cv.Spec.DesiredUpdate, &update) {
		return nil
	}
	// Every field is sent even when empty, or the merge would keep the last hop's.
	patched := namedVersion()
	if err := d.Client.Patch(ctx, patched, update, "spec", "desiredUpdate"); err != nil {
		return fmt.Errorf("request the update: %w", err)
	}
	d.Progress("requested " + cmp.Or(update.Image, "the multi-architecture image"))
	// A judgement must not see the ClusterVersion from before the request.
	return d.awaitVersion(ctx, "the ClusterVersion to show the request", grace, func(cv *configv1.ClusterVersion) bool {
		return cv.Generation >= patched.Generation
	})
}

func (d *clusterVersion) Withdraw(ctx context.Context, target converge.Target) (withdrawn bool, err error) {
	ours := configv1.Release{Image: target.Image}
	err = apicall.Retry(ctx, func(ctx context.Context) error {
		cv := namedVersion()
		if err := d.Client.Once.Get(ctx, client.ObjectKeyFromObject(cv), cv); err != nil {
			return err
		}
		if request, _ := platform.Requested(cv); !platform.SameRelease(request, ours) || platform.Accepted(cv, ours) {
			return nil
		}
		cleared := cv.DeepCopy()
		cleared.Spec.DesiredUpdate = nil
		// The lock makes this fail, and so look again, if the update has just begun.
		err := d.Client.Once.Patch(ctx, cleared, client.MergeFromWithOptions(cv, client.MergeFromWithOptimisticLock{}))
		withdrawn = err == nil
		return err
	})
	if err != nil {
		return false, fmt.Errorf("withdraw the request: %w; it may start by itself, so run `oc adm upgrade --clear`", err)
	}
	return withdrawn, nil
}
