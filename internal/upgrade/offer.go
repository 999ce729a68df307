package upgrade

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/internal/wait"
)

var errNoVersion = errors.New("the cluster's ClusterVersion has gone")

// offers is what standalone and hosted clusters have in common: a ClusterVersion that lists the
// updates, and admin gates.
type offers struct {
	core     kubernetes.Interface
	live     *snapshot.Live
	progress func(step string)
	// setChannel writes wherever the cluster's channel is kept.
	setChannel func(ctx context.Context, channel string) error
}

// prepare does all that comes before the request itself, and gives the update and the target for it.
func (o offers) prepare(ctx context.Context, hop scenario.Hop, from converge.Target, grace time.Duration) (configv1.Update, converge.Target, error) {
	cluster := o.live.Snapshot()
	cv := cluster.Version()
	wanted, err := hop.Release()
	if err != nil || cv == nil {
		return configv1.Update{}, from, cmp.Or(usage.Mark(err), errNoVersion)
	}
	var update configv1.Update
	switch aim, left := (converge.Target{}).Release(cluster), from.Release(cluster); {
	case aim.Image != "" && !platform.SameRelease(aim, left) && matches(wanted, aim) && (hop.To != scenario.Latest || !(converge.Target{}).Refused(cluster)):
		// It has been asked for, and once it is accepted it is no longer listed.
		if update = (configv1.Update{Version: aim.Version, Image: aim.Image, Force: hop.Force}); cv.Spec.DesiredUpdate != nil && cv.Spec.DesiredUpdate.Image != "" {
			update.Version = cv.Spec.DesiredUpdate.Version
		}
	case platform.SameRelease(cv.Status.Desired, configv1.Release{Version: wanted.Version.String(), Image: wanted.Image}):
		err = usage.Errorf("the cluster is at %s already, so there is nothing to test; choose another release", cv.Status.Desired.Version)
	default:
		update, err = o.choose(ctx, cv, hop, grace)
	}
	if err == nil && (hop.AckAdminGates || len(hop.Acks) > 0) {
		err = o.acknowledge(ctx, hop, from, grace)
	}
	if err != nil {
		return update, from, err
	}
	target := from
	target.Version, target.Image = update.Version, update.Image
	if wanted.Version.Exact() && (hop.Version != "" || target.Version == "") {
		target.Version = wanted.Version.String()
	}
	return update, target, nil
}

// choose switches the channel if need be, and waits for the release to be listed: the list lags
// minutes behind a new channel or a finished hop.
func (o offers) choose(ctx context.Context, cv *configv1.ClusterVersion, hop scenario.Hop, grace time.Duration) (configv1.Update, error) {
	update, err := resolve(cv, hop)
	channel := channelFor(cv, hop)
	switching := channel != "" && channel != cv.Spec.Channel && (err != nil || hop.Channel != "")
	if switching {
		o.progress(fmt.Sprintf("switching the channel from %q to %q", cv.Spec.Channel, channel))
		if err := o.setChannel(ctx, channel); err != nil {
			return update, fmt.Errorf("switch the channel: %w", err)
		}
	}
	if err != nil {
		o.progress(fmt.Sprintf("waiting up to %s for %s to be offered", grace, hop.To))
	}
	waitErr := o.awaitVersion(ctx, grace, func(now *configv1.ClusterVersion) bool {
		update, err = resolve(now, hop)
		return err == nil
	})
	if err = cmp.Or(waitErr, err); err != nil && switching {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpLimit)
		defer cancel()
		err = errors.Join(err, o.setChannel(ctx, cv.Spec.Channel))
	}
	return update, err
}

func (o offers) awaitVersion(ctx context.Context, grace time.Duration, done func(*configv1.ClusterVersion) bool) error {
	return await(ctx, o.live, grace, func(cluster *snapshot.Snapshot) bool { return cluster.Version() != nil && done(cluster.Version()) })
}

// await waits up to grace. Running out of time is no error, unless the cluster cannot be read.
func await(ctx context.Context, live *snapshot.Live, grace time.Duration, done func(*snapshot.Snapshot) bool) error {
	var stale error
	deadline := time.Now().Add(grace)
	err := wait.Until(ctx, live, func(cluster *snapshot.Snapshot) bool {
		late := time.Now().After(deadline)
		if stale = cluster.Stale(); stale == nil && late {
			stale, cluster = live.Renew(ctx), live.Snapshot() // it may be the watch that has stopped
		}
		return (stale == nil && done(cluster)) || late
	})
	return cmp.Or(err, stale)
}
