package clusterspec

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/hopcheck/hopcheck/e2e/release"
)

const (
	// Registry is where the simulated releases pretend to live. Nothing is ever pulled from it.
	Registry = "registry.hopcheck.test/ocp"

	patchesAhead   = 20
	nextMinorCount = 40
)

// Image gives the pull spec of a release, or of one of its parts.
func Image(part, version string) string {
	return fmt.Sprintf("%s/%s@sha256:%x", Registry, part, sha256.Sum256([]byte(part+version)))
}

// ReleaseImage gives the pull spec of a release.
func ReleaseImage(version string) string { return Image("release", version) }

// MultiImage gives the pull spec of a release's multi-architecture build.
func MultiImage(version string) string { return Image("release-multi", version) }

// Updates gives the releases that the update service offers from a version, newest first: those
// that it recommends, and those that carry a risk. Listed is false if the channel does not hold the version.
func (s Spec) Updates(from release.Version, channel string) (recommended, risky []release.Version, listed bool) {
	minor := from.Minor()
	end, listed := channelEnd(channel, minor)
	if !listed {
		return nil, nil, false
	}
	next := end
	if minor.Skips(end) {
		next = minor.Next()
	}
	reachable := func(names ...string) (versions []release.Version) {
		for _, name := range names {
			version, err := release.Parse(name)
			if err == nil && version.Compare(from) > 0 && (version.Minor() == minor || version.Minor() == next) {
				versions = append(versions, version)
			}
		}
		slices.SortFunc(versions, func(a, b release.Version) int { return b.Compare(a) })
		return slices.CompactFunc(versions, release.Version.Covers)
	}
	names := slices.Clone(s.Releases)
	for patch := from.Patch(); patch <= from.Patch()+patchesAhead; patch++ {
		names = append(names, fmt.Sprintf("%s.%d", minor, patch))
	}
	for patch := 0; next != minor && patch <= nextMinorCount; patch++ {
		names = append(names, fmt.Sprintf("%s.%d", next, patch))
	}
	withRisk := slices.Clone(s.Risky)
	if last := fmt.Sprintf("%s.%d", minor, from.Patch()+patchesAhead+1); !slices.Contains(names, last) {
		withRisk = append(withRisk, last)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(withRisk, name) })
	return reachable(names...), reachable(withRisk...), true
}

// VersionOf tells which release an image holds, as pulling it would.
func (s Spec) VersionOf(image string) (string, bool) {
	for known, version := range s.Images {
		if release.SameImage(known, image) {
			return version, true
		}
	}
	if parsed, err := release.ParseRelease(image); err == nil && !parsed.Version.IsZero() {
		return parsed.Version.String(), true
	}
	holds := func(version string) bool {
		return release.SameImage(ReleaseImage(version), image) || release.SameImage(MultiImage(version), image)
	}
	named := append([]string{s.Version}, s.Releases...)
	if i := slices.IndexFunc(named, holds); i >= 0 {
		return named[i], true
	}
	for minor := (release.Minor{X: 4, Y: 1}); !minor.AtLeast(5, 20); minor = minor.Next() {
		for _, candidate := range append(minor.Successors()[1:], minor) {
			for patch := range 200 {
				if version := fmt.Sprintf("%s.%d", candidate, patch); holds(version) {
					return version, true
				}
			}
		}
	}
	return "", false
}
