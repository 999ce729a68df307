package openshift

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
)

// cleanUpLimit fits into the 15 s that Prow gives after SIGTERM.
const cleanUpLimit = 5 * time.Second

var errNoVersion = errors.New("the cluster's ClusterVersion has gone")

// offers is what standalone and hosted clusters have in common: a ClusterVersion that lists the
// updates, and admin gates.
type offers struct {
	driver.Cluster
	// patchChannel writes wherever the cluster's channel is kept.
	patchChannel func(ctx context.Context, channel *string) error
}

// prepare does all that comes before the request itself, and gives the update and the target for it.
func (o offers) prepare(
	ctx context.Context, hop scenario.Hop, from converge.Target, grace time.Duration,
) (configv1.Update, converge.Target, error) {
	cluster := o.Source.Snapshot()
	cv := cluster.Version()
	wanted, err := hop.Release()
	if err != nil || cv == nil {
		return configv1.Update{}, from, cmp.Or(usage.Mark(err), errNoVersion)
	}
	var update configv1.Update
	switch aim := (converge.Target{}).Release(cluster); {
	case alreadyRequested(cluster, hop, wanted, from):
		// Once a release is accepted it is no longer listed, so it cannot be looked up again.
		update = configv1.Update{Version: aim.Version, Image: aim.Image, Force: hop.Force}
		if request := cv.Spec.DesiredUpdate; request != nil && request.Image != "" {
			update.Version = request.Version
		}
	case platform.SameRelease(cv.Status.Desired, configv1.Release{Version: wanted.Version.String(), Image: wanted.Image}):
		err = usage.Errorf("the cluster is at %s already, so there is nothing to test; choose another release", cv.Status.Desired.Version)
	default:
		update, err = o.choose(ctx, cluster, hop, grace)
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

// alreadyRequested reports whether the cluster has been asked for the hop's release, as by an earlier run.
func alreadyRequested(cluster *snapshot.Snapshot, hop scenario.Hop, wanted release.Release, from converge.Target) bool {
	var own converge.Target
	aim := own.Release(cluster)
	if aim.Image == "" || platform.SameRelease(aim, from.Release(cluster)) || !matches(wanted, aim) {
		return false
	}
	// Any release matches "latest", but one that the cluster refuses is not what was meant.
	return hop.To != scenario.Latest || !own.Refused(cluster)
}

// choose switches the channel if need be, and waits for the release to be listed: the list lags
// minutes behind a new channel or a finished hop.
func (o offers) choose(ctx context.Context, cluster *snapshot.Snapshot, hop scenario.Hop, grace time.Duration) (configv1.Update, error) {
	cv := cluster.Version()
	update, err := resolve(cv, hop)
	channel := channelToSet(cv, hop, cluster.Hosted())
	switching := channel != ""
	if switching {
		o.Progress(fmt.Sprintf("switching the channel from %q to %q", cv.Spec.Channel, channel))
		if err := o.setChannel(ctx, channel); err != nil {
			return update, fmt.Errorf("switch the channel: %w", err)
		}
	} else if cv.Spec.Channel == "" {
		// Without a channel nothing will ever be listed, so there is nothing to wait for.
		return update, err
	}
	waitErr := o.awaitVersion(ctx, hop.To+" to be offered", grace, func(now *configv1.ClusterVersion) bool {
		update, err = resolve(now, hop)
		return err == nil
	})
	err = cmp.Or(waitErr, err)
	if err != nil && switching {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpLimit)
		defer cancel()
		err = errors.Join(err, o.setChannel(ctx, cv.Spec.Channel))
	}
	return update, err
}

// setChannel removes the field for no channel, since a HostedCluster's may not be empty.
func (o offers) setChannel(ctx context.Context, channel string) error {
	if channel == "" {
		return o.patchChannel(ctx, nil)
	}
	return o.patchChannel(ctx, &channel)
}

func (o offers) awaitVersion(ctx context.Context, what string, grace time.Duration, done func(*configv1.ClusterVersion) bool) error {
	return o.Await(ctx, what, grace, func(cluster *snapshot.Snapshot) bool {
		return cluster.Version() != nil && done(cluster.Version())
	})
}
