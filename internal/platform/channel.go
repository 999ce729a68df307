package platform

import (
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/hopcheck/hopcheck/e2e/release"
)

// ChannelFor gives the channel to switch to so that a version is offered, or "" if no switch would help.
// The zero version stands for any update.
func ChannelFor(cv *configv1.ClusterVersion, target release.Version, hosted bool) string {
	if cv.Spec.Channel == "" && hosted {
		return firstChannel(cv, target)
	}
	// A standalone cluster is installed with a channel, so whoever removed it meant to.
	dash := strings.LastIndex(cv.Spec.Channel, "-")
	current, notNumbered := release.Parse(cv.Spec.Channel[dash+1:])
	if notNumbered != nil || current.Minor().Compare(target.Minor()) >= 0 {
		return ""
	}
	// A numbered channel holds no later minor. There is no EUS channel for an odd minor, but the next one holds it.
	for _, minor := range []release.Minor{target.Minor(), target.Minor().Next()} {
		channel := cv.Spec.Channel[:dash+1] + minor.String()
		known := cv.Status.Desired.Channels
		if len(known) == 0 || slices.Contains(known, channel) {
			return channel
		}
	}
	return ""
}

// firstChannel is for a HostedCluster, which is created with none.
func firstChannel(cv *configv1.ClusterVersion, target release.Version) string {
	running, err := release.Parse(cv.Status.Desired.Version)
	if target.IsZero() {
		if err != nil {
			return ""
		}
		target = running
	}
	// A channel must hold both ends of the hop, and only the candidate channels hold prereleases.
	if target.Prerelease() || running.Prerelease() {
		return "candidate-" + target.Minor().String()
	}
	return "stable-" + target.Minor().String()
}
