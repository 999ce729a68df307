package upgrade

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	configclient "github.com/openshift/client-go/config/clientset/versioned/typed/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/platform"
)

type clusterVersion struct {
	offers
	versions configclient.ClusterVersionInterface
}

// NewClusterVersion makes a driver that upgrades the standalone cluster that live follows, as
// `oc adm upgrade` does. It tells progress of each change that it makes.
func NewClusterVersion(config *rest.Config, live *snapshot.Live, progress func(step string)) (Driver, error) {
	client, err := configclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	core, err := kubernetes.NewForConfig(config)
	d := &clusterVersion{versions: client.ClusterVersions()}
	d.offers = offers{core: core, live: live, progress: progress, setChannel: func(ctx context.Context, channel string) error {
		_, err := d.patch(ctx, "channel", channel)
		return err
	}}
	return d, err
}

func (d *clusterVersion) Request(ctx context.Context, hop scenario.Hop, from converge.Target, grace time.Duration) (converge.Target, error) {
	update, target, err := d.prepare(ctx, hop, from, grace)
	if err != nil {
		return from, err
	}
	// Every field is sent even when empty, or the merge would keep the last hop's.
	patched, err := d.patch(ctx, "desiredUpdate", update)
	if err != nil {
		return target, fmt.Errorf("request the update: %w", err)
	}
	d.progress("requested " + update.Image)
	// A judgement must not see the ClusterVersion from before the request.
	return target, d.awaitVersion(ctx, grace, func(cv *configv1.ClusterVersion) bool { return cv.Generation >= patched.Generation })
}

func (d *clusterVersion) patch(ctx context.Context, field string, value any) (patched *configv1.ClusterVersion, err error) {
	body, err := json.Marshal(map[string]map[string]any{"spec": {field: value}})
	if err != nil {
		return nil, err
	}
	err = apicall.Retry(ctx, func(ctx context.Context) error {
		patched, err = d.versions.Patch(ctx, platform.VersionName, types.MergePatchType, body, metav1.PatchOptions{})
		return err
	})
	return patched, err
}

func (*clusterVersion) Accepted(cluster *snapshot.Snapshot, target converge.Target) bool {
	return cluster.Version() != nil && platform.Accepted(cluster.Version(), target.Release(cluster))
}

// Steer has nothing to do: the cluster-version operator needs only the request.
func (*clusterVersion) Steer(context.Context, *snapshot.Snapshot, converge.Target) error { return nil }

func (d *clusterVersion) Withdraw(ctx context.Context, target converge.Target) (withdrawn bool, err error) {
	ours := configv1.Release{Image: target.Image}
	err = apicall.Retry(ctx, func(ctx context.Context) error {
		cv, err := d.versions.Get(ctx, platform.VersionName, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if request, _ := platform.Requested(cv); !platform.SameRelease(request, ours) || platform.Accepted(cv, ours) {
			return nil
		}
		// The resourceVersion makes this fail, and so look again, if the update has just begun.
		body := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"spec":{"desiredUpdate":null}}`, cv.ResourceVersion)
		_, err = d.versions.Patch(ctx, platform.VersionName, types.MergePatchType, body, metav1.PatchOptions{})
		withdrawn = err == nil
		return err
	})
	if err != nil {
		return false, fmt.Errorf("withdraw the request: %w; it may start by itself, so run `oc adm upgrade --clear`", err)
	}
	return withdrawn, nil
}
