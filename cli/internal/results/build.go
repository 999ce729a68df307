package results

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/report"
)

// buildDate is how the release controller ends the name of a nightly or CI build.
var buildDate = regexp.MustCompile(`-(\d{4}-\d\d-\d\d-\d{6})\b`)

// LastHop gives the place in Hops of the hop that a run is about: the cluster's last, or else the last of an operator.
// It is -1 if there is neither.
func (r Run) LastHop() int {
	last := -1
	for i, hop := range slices.Backward(r.Hops) {
		switch {
		case len(hop.Unpaused) > 0:
		case hop.Operator == "":
			return i
		case last < 0:
			last = i
		}
	}
	return last
}

// Build gives the release that a run put to the test. It is zero if the run ended before a word such as "latest" was resolved.
func (r Run) Build() release.Release {
	if last := r.LastHop(); last >= 0 {
		return Target(r.Hops[last])
	}
	return release.Release{}
}

// Target gives the very release that a hop went for, whether or not it got there, or zero if that is not known.
func Target(hop report.Hop) release.Release {
	asked, _ := release.ParseRelease(hop.Requested) // "latest" names none
	if !asked.Version.Exact() {
		asked.Version = release.Version{}
	}
	version, err := release.Parse(hop.Version)
	// After a refusal or a rollback, the hop records the release that the cluster stayed at.
	stayed := hop.Version == hop.From && !release.SameImage(asked.Image, hop.Image)
	if err != nil || (stayed && (asked.String() != "" || hop.Ending != report.Reached)) {
		return asked
	}
	return release.Release{Version: version, Image: hop.Image}
}

// SameBuild reports whether two releases are known to be one, by version or by image.
func SameBuild(a, b release.Release) bool {
	return release.SameImage(a.Image, b.Image) || (a.Version.Exact() && a.Version.Covers(b.Version))
}

// CompareVersions is the order of SemVer, but that the nightly and CI builds of one x.y.z go by their dates, whatever their streams.
func CompareVersions(a, b release.Version) int {
	first, firstDated := builtAt(a)
	second, secondDated := builtAt(b)
	if firstDated && secondDated && a.Minor() == b.Minor() && a.Patch() == b.Patch() {
		return cmp.Or(first.Compare(second), a.Compare(b))
	}
	return a.Compare(b)
}

func builtAt(version release.Version) (time.Time, bool) {
	match := buildDate.FindStringSubmatch(version.String())
	if match == nil {
		return time.Time{}, false
	}
	date, err := time.Parse("2006-01-02-150405", match[1])
	return date, err == nil
}

// Sighting is a build, and when it was first run.
type Sighting struct {
	Build release.Release
	At    time.Time
}

// Order puts the builds of one minor oldest first. Releases go by version, nightlies by their date, and images of no known version
// by when they were first run. A nightly is named x.y.0 long after that release, so it follows any release that had been run by then.
func Order(sightings []Sighting) []release.Release {
	var numbered, dated []Sighting
	for _, sighting := range sightings {
		date, isNightly := builtAt(sighting.Build.Version)
		switch {
		case isNightly:
			dated = append(dated, Sighting{sighting.Build, date})
		case sighting.Build.Version.IsZero():
			dated = append(dated, sighting)
		default:
			numbered = append(numbered, sighting)
		}
	}
	slices.SortFunc(numbered, func(a, b Sighting) int {
		return cmp.Or(a.Build.Version.Compare(b.Build.Version), cmp.Compare(a.Build.String(), b.Build.String()))
	})
	slices.SortFunc(dated, func(a, b Sighting) int {
		return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Build.String(), b.Build.String()))
	})
	// A release is at least as old as any later one.
	for i := len(numbered) - 2; i >= 0; i-- {
		if numbered[i+1].At.Before(numbered[i].At) {
			numbered[i].At = numbered[i+1].At
		}
	}
	ordered := make([]release.Release, 0, len(sightings))
	for len(numbered)+len(dated) > 0 {
		next := &dated
		if len(dated) == 0 || (len(numbered) > 0 && numbered[0].At.Before(dated[0].At)) {
			next = &numbered
		}
		ordered = append(ordered, (*next)[0].Build)
		*next = (*next)[1:]
	}
	return ordered
}
