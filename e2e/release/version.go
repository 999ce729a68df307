// Package release parses and orders OpenShift versions and release images.
package release

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/blang/semver/v4"
)

var (
	// Image tags add the architecture. SemVer would reject it or take it for a prerelease.
	architectureSuffix = regexp.MustCompile(`-(x86_64|amd64|aarch64|arm64|ppc64le|s390x|multi)$`)
	minorOnly          = regexp.MustCompile(`^\d+\.\d+$`)
)

// Version is an exact release (4.17.5) or a whole minor (4.17). The zero value is no version.
type Version struct {
	text  string
	value semver.Version
	exact bool
}

// Parse reads a version, with or without a leading "v" or an architecture suffix.
func Parse(text string) (Version, error) {
	clean := architectureSuffix.ReplaceAllString(strings.TrimPrefix(strings.TrimSpace(text), "v"), "")
	full, exact := clean, !minorOnly.MatchString(clean)
	if !exact {
		full += ".0"
	}
	value, err := semver.Parse(full)
	if err != nil {
		return Version{}, fmt.Errorf("%q is not a version: write it like 4.17.5, 4.17 or 4.18.0-rc.1", text)
	}
	return Version{text: clean, value: value, exact: exact}, nil
}

// String gives the version as a cluster reports it.
func (v Version) String() string { return v.text }

// IsZero reports whether v is no version.
func (v Version) IsZero() bool { return v.text == "" }

// Exact reports whether v names one release and not a whole minor.
func (v Version) Exact() bool { return v.exact }

// Prerelease reports whether v is a nightly, CI build, engineering or release candidate, or OKD build.
func (v Version) Prerelease() bool { return len(v.value.Pre) > 0 }

// Minor gives the minor that v belongs to.
func (v Version) Minor() Minor { return Minor{X: int(v.value.Major), Y: int(v.value.Minor)} }

// Patch gives the z of x.y.z.
func (v Version) Patch() int { return int(v.value.Patch) }

// Compare orders versions as the cluster-version operator does. A whole minor counts as its x.y.0.
func (v Version) Compare(other Version) int { return v.value.Compare(other.value) }

// Covers reports whether other is v or, when v is a whole minor, one of its releases.
func (v Version) Covers(other Version) bool {
	if v.exact {
		return v.text == other.text
	}
	return v.Minor() == other.Minor()
}

// IsKubernetes reports whether text is a version of Kubernetes itself, and not of OpenShift.
func IsKubernetes(text string) bool {
	version, err := Parse(text)
	return err == nil && version.Minor().X == 1
}
