package clusterspec

import (
	"slices"

	"github.com/hopcheck/hopcheck/e2e/release"
)

// everyMinor is the one channel that is not for a single minor, as OKD has it. No cluster starts on it.
const everyMinor = "stable-4"

// DefaultChannel is the one that the installer gives a standalone cluster.
func DefaultChannel(installed release.Minor) string { return "stable-" + installed.String() }

// Channels gives those that hold a minor's releases: its own, its successors', and those of the next EUS minor.
func Channels(minor release.Minor) (names []string) {
	for _, holder := range holders(minor) {
		names = append(names, channelsNamed(holder)...)
	}
	slices.Sort(names)
	return names
}

// channelEnd gives the newest minor in a channel, and false if the channel does not hold the releases of from.
func channelEnd(channel string, from release.Minor) (release.Minor, bool) {
	if channel == everyMinor {
		return from.Successors()[0], true
	}
	for _, holder := range holders(from) {
		if slices.Contains(channelsNamed(holder), channel) {
			return holder, true
		}
	}
	return release.Minor{}, false
}

func holders(minor release.Minor) []release.Minor {
	minors := append([]release.Minor{minor}, minor.Successors()...)
	if afterNext := (release.Minor{X: minor.X, Y: minor.Y + 2}); isEUS(afterNext) {
		minors = append(minors, afterNext)
	}
	return minors
}

func channelsNamed(minor release.Minor) []string {
	names := []string{"candidate-" + minor.String(), "fast-" + minor.String(), "stable-" + minor.String()}
	if isEUS(minor) {
		names = append(names, "eus-"+minor.String())
	}
	return names
}

// isEUS reports a minor with extended update support.
func isEUS(minor release.Minor) bool {
	return minor.X == 4 && minor.Y%2 == 0 && minor.Y >= 6 && minor.Y <= 22
}
