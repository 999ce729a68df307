package upgrade

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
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
	"github.com/hopcheck/hopcheck/e2e/wait"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// ClusterVersion upgrades a standalone cluster as `oc adm upgrade` does.
type ClusterVersion struct {
	versions configclient.ClusterVersionInterface
	core     kubernetes.Interface
	live     *snapshot.Live
	progress func(step string)
}

// NewClusterVersion makes a driver for the cluster that live follows. It tells progress of each change that it makes.
func NewClusterVersion(config *rest.Config, live *snapshot.Live, progress func(step string)) (*ClusterVersion, error) {
	client, err := configclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	core, err := kubernetes.NewForConfig(config)
	return &ClusterVersion{versions: client.ClusterVersions(), core: core, live: live, progress: progress}, err
}

// Request asks for a hop, and gives the release that it resolved to. The cluster has grace to list
// the release, and to open the gates that were acknowledged. If the release is not empty, call
// Withdraw when the hop does not start, even after an error: the request may have arrived.
func (d *ClusterVersion) Request(ctx context.Context, hop scenario.Hop, grace time.Duration) (converge.Target, error) {
	cluster := d.live.Snapshot()
	cv := cluster.Version()
	if cv == nil {
		return converge.Target{}, usage.Errorf("the cluster has no ClusterVersion, so it is not OpenShift 4; check the kubeconfig")
	}
	if cluster.Hosted() {
		return converge.Target{}, usage.Errorf("this is a hosted cluster, whose ClusterVersion is reset from outside; " +
			"it is upgraded through its HostedCluster on the management cluster")
	}
	wanted, err := hop.Release()
	if err != nil {
		return converge.Target{}, usage.Mark(err)
	}
	if now := cv.Status.Desired; platform.SameRelease(now, configv1.Release{Version: wanted.Version.String(), Image: wanted.Image}) {
		return converge.Target{}, usage.Errorf("the cluster is at %s already, so there is nothing to test; choose another release", now.Version)
	}
	update, err := d.choose(ctx, cv, hop, grace)
	if err != nil {
		return converge.Target{}, err
	}
	target := converge.Target{Version: update.Version, Image: update.Image}
	if wanted.Version.Exact() && (hop.Version != "" || target.Version == "") {
		target.Version = wanted.Version.String()
	}
	if hop.AckAdminGates {
		if err := d.acknowledge(ctx, cv, grace); err != nil {
			return converge.Target{}, err
		}
	}
	// Every field is sent even when empty, or the merge would keep the last hop's.
	patched, err := d.patch(ctx, "desiredUpdate", update)
	if err != nil {
		return target, fmt.Errorf("request the update: %w", err)
	}
	// A judgement must not see the ClusterVersion from before the request.
	return target, d.await(ctx, grace, func(cv *configv1.ClusterVersion) bool { return cv.Generation >= patched.Generation })
}

// choose switches the channel if need be, and waits for the release to be listed: the list lags
// minutes behind a new channel or a finished hop.
func (d *ClusterVersion) choose(ctx context.Context, cv *configv1.ClusterVersion, hop scenario.Hop, grace time.Duration) (configv1.Update, error) {
	update, err := resolve(cv, hop)
	channel := channelFor(cv, hop)
	switching := channel != "" && channel != cv.Spec.Channel && (err != nil || hop.Channel != "")
	if switching {
		d.progress(fmt.Sprintf("switching the channel from %q to %q", cv.Spec.Channel, channel))
		if _, err := d.patch(ctx, "channel", channel); err != nil {
			return update, fmt.Errorf("switch the channel: %w", err)
		}
	}
	if err != nil {
		d.progress(fmt.Sprintf("waiting up to %s for %s to be offered", grace, hop.To))
	}
	waitErr := d.await(ctx, grace, func(now *configv1.ClusterVersion) bool {
		update, err = resolve(now, hop)
		return err == nil
	})
	if err = cmp.Or(waitErr, err); err != nil && switching {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpLimit)
		defer cancel()
		_, restoreErr := d.patch(ctx, "channel", cv.Spec.Channel)
		err = errors.Join(err, restoreErr)
	}
	return update, err
}

// await waits up to grace for the ClusterVersion. Running out of time is no error, unless the cluster cannot be read.
func (d *ClusterVersion) await(ctx context.Context, grace time.Duration, done func(*configv1.ClusterVersion) bool) error {
	var stale error
	deadline := time.Now().Add(grace)
	err := wait.Until(ctx, d.live, func(cluster *snapshot.Snapshot) bool {
		stale = cluster.Stale()
		return (stale == nil && cluster.Version() != nil && done(cluster.Version())) || time.Now().After(deadline)
	})
	return cmp.Or(err, stale)
}

func (d *ClusterVersion) patch(ctx context.Context, field string, value any) (patched *configv1.ClusterVersion, err error) {
	body, err := json.Marshal(map[string]map[string]any{"spec": {field: value}})
	if err != nil {
		return nil, err
	}
	err = retrying(ctx, func(ctx context.Context) error {
		patched, err = d.versions.Patch(ctx, platform.VersionName, types.MergePatchType, body, metav1.PatchOptions{})
		return err
	})
	return patched, err
}

// Withdraw clears the request for target unless the cluster has accepted it, and reports whether
// it did. A refused request would otherwise start by itself when its blocker clears.
func (d *ClusterVersion) Withdraw(ctx context.Context, target converge.Target) (withdrawn bool, err error) {
	ours := configv1.Release{Image: target.Image}
	err = retrying(ctx, func(ctx context.Context) error {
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
