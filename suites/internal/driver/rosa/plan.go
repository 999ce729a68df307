package rosa

import (
	"fmt"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/change"
)

// Plan lists the calls of rosa that would change something. It makes none, so it goes by the channel that the cluster itself shows.
func (d *rosa) Plan(hop scenario.Hop, cluster *snapshot.Snapshot) []change.Change {
	var changes []change.Change
	add := func(purpose string, args []string) {
		changes = append(changes, change.Change{Description: fmt.Sprintf("%s: %s", purpose, d.commandLine(args))})
	}
	var described description
	if cv := cluster.Version(); cv != nil {
		described.Channel, described.Version.RawID = cv.Spec.Channel, cv.Status.Desired.Version
	}
	if channel := channelFor(hop, described.channel(), nil); channel != described.channel() {
		add("switch the channel, and put it back if the hop never starts", channelArgs(channel))
	}
	version, which := "VERSION", "the newest that ROSA offers for "+hop.To
	if wanted, _ := release.Parse(hop.To); wanted.Exact() {
		version, which = wanted.String(), wanted.String()
	}
	add("acknowledge ROSA's gates, update the account's and the operators' role policies if need be, "+
		"and upgrade the control plane to "+which,
		upgradeArgs("", version))
	if !hop.ControlPlaneOnly {
		add("upgrade each machine pool, which replaces its nodes", upgradeArgs("POOL", version))
	}
	return changes
}
