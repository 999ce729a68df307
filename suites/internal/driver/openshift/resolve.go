package openshift

import (
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
)

// resolve gives the update that `oc adm upgrade` would send for a hop.
func resolve(cv *configv1.ClusterVersion, hop scenario.Hop) (configv1.Update, error) {
	target, err := hop.Release()
	if err != nil {
		return configv1.Update{}, err
	}
	candidates := slices.Clone(cv.Status.AvailableUpdates)
	var risky []configv1.ConditionalUpdate
	for _, update := range cv.Status.ConditionalUpdates {
		if hop.AllowNotRecommended || len(platform.RisksOf(update, hop.AcceptRisks)) == 0 {
			candidates = append(candidates, update.Release)
		} else if matches(target, update.Release) {
			risky = append(risky, update)
		}
	}
	candidates = slices.DeleteFunc(candidates, func(listed configv1.Release) bool { return !matches(target, listed) })
	update := configv1.Update{Image: target.Image, Force: hop.Force}
	switch {
	case len(candidates) > 0:
		newest := slices.MaxFunc(candidates, compareReleases)
		update.Version = newest.Version
		if update.Image == "" {
			update.Image = newest.Image
		}
	case len(risky) > 0:
		why := platform.StandardCondition(risky[0].Conditions, "Recommended")
		risks := strings.Join(platform.RisksOf(risky[0], nil), ",")
		return configv1.Update{}, driver.NotOffered{Reason: fmt.Sprintf("%s is offered but not recommended: %s. "+
			"To take the risk, use --accept-risks %s", risky[0].Release.Version, why, risks)}
	case target.Image == "":
		return configv1.Update{}, notListed(cv, hop.To)
	}
	return update, nil
}

// matches is true of any release if the target is the zero one.
func matches(target release.Release, listed configv1.Release) bool {
	if target.Image != "" {
		return release.SameImage(target.Image, listed.Image)
	}
	version, err := release.Parse(listed.Version)
	return target.Version.IsZero() || (err == nil && target.Version.Covers(version))
}

// compareReleases counts a version that does not parse as the oldest.
func compareReleases(a, b configv1.Release) int { return driver.CompareVersions(a.Version, b.Version) }

func notListed(cv *configv1.ClusterVersion, version string) error {
	const shown = 5
	if retrieved := platform.VersionCondition(cv, "RetrievedUpdates"); !retrieved.True() {
		return driver.NotOffered{Reason: fmt.Sprintf("%s is not offered, since the cluster cannot list its updates: %s. "+
			"Set --channel, or name the release by its image", version, retrieved)}
	}
	listed := slices.SortedFunc(slices.Values(cv.Status.AvailableUpdates), func(a, b configv1.Release) int { return compareReleases(b, a) })
	names := []string{"none"}
	if len(listed) > 0 {
		names = nil
	}
	for _, update := range listed[:min(len(listed), shown)] {
		names = append(names, update.Version)
	}
	return driver.NotOffered{Reason: fmt.Sprintf("%s is not offered from %s in channel %s, whose newest updates are: %s. "+
		"Choose one that `oc adm upgrade` lists, or name the release by its image",
		version, cv.Status.Desired.Version, cv.Spec.Channel, strings.Join(names, ", "))}
}

// channelToSet gives the channel to switch to before a hop, or "" if the present one will do.
func channelToSet(cv *configv1.ClusterVersion, hop scenario.Hop, hosted bool) string {
	channel := channelFor(cv, hop, hosted)
	_, notOffered := resolve(cv, hop)
	if channel == cv.Spec.Channel || (notOffered == nil && hop.Channel == "") {
		return ""
	}
	return channel
}

// channelFor gives the channel that holds a hop's release, or "". A release that is named by its image needs none.
func channelFor(cv *configv1.ClusterVersion, hop scenario.Hop, hosted bool) string {
	target, err := hop.Release()
	if hop.Channel != "" || err != nil || target.Image != "" {
		return hop.Channel
	}
	return platform.ChannelFor(cv, target.Version, hosted)
}

// IsWanted reports whether a release is one that a hop asks for.
func IsWanted(hop scenario.Hop, aim configv1.Release) bool {
	wanted, err := hop.Release()
	return err == nil && matches(wanted, aim)
}
