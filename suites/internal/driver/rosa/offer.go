package rosa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
)

// offer is what ROSA lists for a hop at one moment.
type offer struct {
	channel string
	listed  []string
	// version is the newest of those that the hop asks for, or "".
	version string
}

// offered waits for ROSA to list a version for the hop, and switches the channel if that takes it.
func (d *rosa) offered(ctx context.Context, hop scenario.Hop, grace time.Duration) (string, error) {
	var now offer
	var failure error
	deadline, announced := time.Now().Add(grace), false
	err := d.poll(ctx, func(*snapshot.Snapshot) (bool, error) {
		late := time.Now().After(deadline)
		now, failure = d.lookForOffer(ctx, hop)
		done := now.version != "" || late || usage.Is(failure)
		if !done && !announced {
			announced = true
			d.Progress(fmt.Sprintf("waiting up to %s for ROSA to offer %s", grace, hop.To))
		}
		return done, nil
	})
	err = cmp.Or(err, failure)
	if err != nil {
		return "", err
	}
	if now.version == "" {
		return "", driver.NotOffered{Reason: fmt.Sprintf("ROSA does not offer %s in channel %s, only %v. "+
			"Choose one that `rosa list upgrades` shows, or set --channel", hop.To, now.channel, now.listed)}
	}
	return now.version, nil
}

func (d *rosa) lookForOffer(ctx context.Context, hop scenario.Hop) (offer, error) {
	described, err := d.describe(ctx)
	if err != nil {
		return offer{}, err
	}
	now := offer{channel: described.channel()}
	if err := d.listJSON(ctx, "upgrades", &now.listed); err != nil {
		return now, err
	}
	matching := slices.DeleteFunc(slices.Clone(now.listed), func(version string) bool { return !isWanted(hop, version) })
	wanted := channelFor(hop, now.channel, described.Version.Channels)
	switch {
	case wanted != now.channel && (len(matching) == 0 || hop.Channel != ""):
		return now, d.switchChannel(ctx, described, wanted)
	case len(matching) > 0:
		now.version = slices.MaxFunc(matching, driver.CompareVersions)
	}
	return now, nil
}

// channel gives the cluster's own, or else the one that its channel group stands for.
func (c description) channel() string {
	running, _ := release.Parse(c.Version.RawID)
	return cmp.Or(c.Channel, cmp.Or(c.Version.ChannelGroup, "stable")+"-"+running.Minor().String())
}

// channelFor gives the channel that a hop needs, which may be the current one. A channel lists no later minor
// than its own. Known are those that the running version is in, if ROSA tells.
func channelFor(hop scenario.Hop, current string, known []string) string {
	wanted, _ := hop.Release() // "latest" names no release, and stays in the channel
	target := wanted.Version.Minor()
	group, number, _ := strings.Cut(current, "-")
	own, err := release.Parse(number)
	if hop.Channel != "" || err != nil || own.Minor().Compare(target) >= 0 {
		return cmp.Or(hop.Channel, current)
	}
	// There is no EUS channel for an odd minor. The next one holds it.
	if group == "eus" && target.Y%2 == 1 {
		target = target.Next()
	}
	channel := group + "-" + target.String()
	if len(known) > 0 && !slices.Contains(known, channel) {
		return current
	}
	return channel
}

func channelArgs(channel string) []string {
	return []string{"edit", "cluster", "--channel", channel, "--yes"}
}

func (d *rosa) switchChannel(ctx context.Context, described description, channel string) error {
	if err := platform.CheckROSAVersion(d.version, true); err != nil {
		return err
	}
	// An edit that seems to fail may still have arrived.
	if d.earlierChannel == "" {
		d.earlierChannel = described.channel()
		d.Progress(fmt.Sprintf("switching ROSA's channel from %q to %q", d.earlierChannel, channel))
	}
	_, err := d.call(ctx, channelArgs(channel)...)
	known := described.Version.Channels
	switch {
	case err == nil:
		return nil
	case len(known) > 0 && !slices.Contains(known, channel) && ctx.Err() == nil:
		return usage.Errorf("ROSA has no channel %s for this cluster; %s (%w)", channel, usage.Suggest(channel, known), err)
	}
	return fmt.Errorf("switch the channel to %s: %w", channel, err)
}

// abandon puts the channel back after the error of a hop that was never asked for, even if that is an interrupt.
func (d *rosa) abandon(ctx context.Context, cause error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), restoreLimit)
	defer cancel()
	if d.earlierChannel != "" {
		d.Progress(fmt.Sprintf("waiting up to %s for ROSA to put the channel back", restoreLimit))
	}
	if err := d.restoreChannel(ctx); err != nil {
		return errors.Join(cause, err)
	}
	return cause
}
