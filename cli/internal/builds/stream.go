package builds

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/release"
)

// streamPath matches a stream's page on a release controller, a build's page, and their API. The groups are what comes
// before them, and the stream's name.
var streamPath = regexp.MustCompile(`^(.*?)(?:/api/v1)?/releasestream/([^/]+)(?:/(?:tags|latest|release/[^/]+))?/?$`)

// locateStream gives the release controller that an address is on, and the address of the stream's tags, or else nil.
func locateStream(address *url.URL) (controller, tags *url.URL) {
	var root, stream string
	switch match := streamPath.FindStringSubmatch(address.Path); {
	case match != nil:
		root, stream = match[1], match[2]
	case strings.Trim(address.Path, "/") == "" && address.Fragment != "":
		// The front page has a section for each stream.
		stream = address.Fragment
	default:
		return nil, nil
	}
	controller = &url.URL{Scheme: address.Scheme, Host: address.Host, Path: root + "/"}
	tags = controller.JoinPath("api/v1/releasestream", stream, "tags")
	tags.User = address.User
	tags.RawQuery = address.RawQuery
	return controller, tags
}

// parseTags reads the "tags" of a release controller's answer. Their order is not to be trusted: its API's documentation
// says oldest first, and it sends the newest first.
func parseTags(data json.RawMessage, force bool) (all []release.Release, err error) {
	var tags []struct{ Name, Phase, PullSpec string }
	if err := json.Unmarshal(data, &tags); err != nil {
		return nil, errors.New(`"tags" is not a list of builds; give the whole answer of /api/v1/releasestream/NAME/tags`)
	}
	for i, tag := range tags {
		version, err := release.Parse(tag.Name)
		// A pending build has no image yet, and a failed one never will. A rejected one has, and may well be the one to find.
		if err != nil || !version.Exact() || tag.Phase == "Pending" || tag.Phase == "Failed" {
			continue
		}
		build, err := release.ParseRelease(tag.PullSpec)
		if err != nil && tag.PullSpec != "" {
			return nil, fmt.Errorf("tags[%d].pullSpec: %w", i, err)
		}
		build.Version = version
		// An image named by tag needs force, which skips preconditions that may be the bug. A published release needs neither.
		if !force && !version.Prerelease() && release.Digest(build.Image) == "" {
			build.Image = ""
		}
		all = append(all, build)
	}
	return all, nil
}

// Changelog gives the release controller's page of what changed between two builds, or "" if they came from none.
func (s Span) Changelog(from, to string) string {
	if s.controller == nil {
		return ""
	}
	page := s.controller.JoinPath("changelog")
	page.RawQuery = url.Values{"from": {from}, "to": {to}}.Encode()
	return page.String()
}
