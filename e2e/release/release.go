package release

import (
	_ "crypto/sha256" // digests parse only if their algorithm is linked in
	"fmt"
	"strings"

	"github.com/distribution/reference"
)

// Release names a release by version, by image, or by both.
type Release struct {
	Version Version
	Image   string
}

// ParseRelease reads a version or a release image. An image whose tag is a version gives both.
func ParseRelease(text string) (Release, error) {
	text = strings.TrimSpace(text)
	if !strings.ContainsAny(text, "/@") {
		version, err := Parse(text)
		return Release{Version: version}, err
	}
	image, err := reference.Parse(text)
	tagged, hasTag := image.(reference.Tagged)
	if err != nil || (!hasTag && Digest(text) == "") {
		return Release{}, fmt.Errorf("%q is not a release image: "+
			"write it like quay.io/openshift-release-dev/ocp-release@sha256:<64 hex digits>", text)
	}
	parsed := Release{Image: text}
	if hasTag {
		// A tag such as 4.17 floats, so it tells nothing exact.
		if version, err := Parse(tagged.Tag()); err == nil && version.Exact() {
			parsed.Version = version
		}
	}
	return parsed, nil
}

// String gives the version if it is known, and otherwise the image.
func (r Release) String() string {
	if r.Version.IsZero() {
		return r.Image
	}
	return r.Version.String()
}

// Digest gives the "sha256:…" of an image, or "" for an image that is named by tag.
func Digest(image string) string {
	_, digest, _ := strings.Cut(image, "@")
	return digest
}

// SameImage reports whether two pull specs name one image. Mirrors change the repository and keep the digest.
func SameImage(a, b string) bool {
	return a != "" && (a == b || (Digest(a) != "" && Digest(a) == Digest(b)))
}
