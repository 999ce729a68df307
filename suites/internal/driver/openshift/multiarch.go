package openshift

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
)

// toMultiArch does what `oc adm upgrade --to-multi-arch` does. The cluster looks the image up itself.
func (d *clusterVersion) toMultiArch(
	ctx context.Context, hop scenario.Hop, from converge.Target, grace time.Duration,
) (converge.Target, error) {
	cluster := d.Source.Snapshot()
	cv, before := cluster.Version(), configv1.Release{Image: from.Image}
	if cv == nil {
		return from, errNoVersion
	}
	loaded := platform.VersionCondition(cv, "ReleaseAccepted").Message
	if platform.SameRelease(cv.Status.Desired, before) && strings.Contains(loaded, `architecture="Multi"`) {
		return from, usage.Errorf("the cluster is multi-architecture already, so there is nothing to test; remove the hop")
	}
	target := from
	// The version is Completed before the pools have a new config, and the old one names the same version.
	for _, pool := range snapshot.All[*mcfgv1.MachineConfigPool](cluster) {
		if platform.SameRelease(cv.Status.Desired, before) {
			target.Superseded = append(target.Superseded, pool.Status.Configuration.Name)
		}
	}
	update := configv1.Update{Architecture: configv1.ClusterVersionArchitectureMulti, Version: from.Version, Force: hop.Force}
	if err := d.send(ctx, update, grace); err != nil {
		return from, err
	}
	err := d.awaitVersion(ctx, "the cluster to find its multi-architecture image", grace, func(*configv1.ClusterVersion) bool {
		target.Image = converge.Target{}.Release(d.Source.Snapshot()).Image
		return target.Image != "" && target.Image != from.Image
	})
	if err == nil && target.Image != "" && target.Image != from.Image {
		return target, nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpLimit)
	defer cancel()
	clearErr := d.Client.Patch(ctx, namedVersion(), nil, "spec", "desiredUpdate")
	if err == nil {
		reason := fmt.Sprintf("the update service offers no multi-architecture image of %s in channel %q", from.Version, cv.Spec.Channel)
		err = driver.NotOffered{Reason: reason}
	}
	return from, errors.Join(err, clearErr)
}
