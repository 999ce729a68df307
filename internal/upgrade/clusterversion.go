package upgrade

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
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
	passive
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
	if cv := d.live.Snapshot().Version(); cv != nil && reflect.DeepEqual(cv.Spec.DesiredUpdate, &update) {
		return nil
	}
	// Every field is sent even when empty, or the merge would keep the last hop's.
	patched, err := d.patch(ctx, "desiredUpdate", update)
	if err != nil {
		return fmt.Errorf("request the update: %w", err)
	}
	d.progress("requested " + cmp.Or(update.Image, "the multi-architecture image"))
	// A judgement must not see the ClusterVersion from before the request.
	return d.awaitVersion(ctx, grace, func(cv *configv1.ClusterVersion) bool { return cv.Generation >= patched.Generation })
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
	return accepted(cluster, target)
}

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
