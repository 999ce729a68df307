// Package builds reads the builds between two releases from a list, an update graph or a release controller's stream.
package builds

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/cli/internal/download"
	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/cli/internal/updategraph"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/textfile"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// datedBuild matches a nightly or CI build. The group is its stream.
var datedBuild = regexp.MustCompile(`^(.+)-\d{4}-\d\d-\d\d-\d{6}$`)

// Query says which builds to read.
type Query struct {
	// Source is a file or a URL.
	Source    string
	Good, Bad release.Release
	// Channel is what an update service is asked for. The default is each minor's stable channel.
	Channel string
	// Force is true if the hop is forced anyway, so that an image named by tag costs it nothing.
	Force bool
}

// Span is the builds from the good one to the bad one, oldest first.
type Span struct {
	Builds []release.Release
	// GoodUnlisted is true if the source begins after the good build, as a stream does once that has been pruned.
	GoodUnlisted bool
	// controller is the release controller that the builds came from, or nil.
	controller *url.URL
}

// Read gives at least two builds.
func Read(ctx context.Context, q Query) (Span, error) {
	var span Span
	var all []release.Release
	var err error
	if download.IsURL(q.Source) {
		all, span.controller, err = q.fetch(ctx)
	} else {
		all, err = q.readFile()
	}
	if err != nil {
		return span, err
	}
	span.Builds, span.GoodUnlisted, err = q.between(all)
	return span, err
}

func (q Query) readFile() ([]release.Release, error) {
	data, err := download.File(q.Source)
	if err != nil {
		return nil, usage.Errorf("--builds: %w; give a file, or a URL that begins with https://", err)
	}
	all, err := q.decode(data)
	if err != nil {
		return nil, usage.Errorf("%s: %w", q.Source, err)
	}
	return all, nil
}

func (q Query) fetch(ctx context.Context) (all []release.Release, controller *url.URL, err error) {
	address, err := url.Parse(q.Source)
	if err != nil {
		return nil, nil, usage.Errorf(
			"--builds is not a valid URL; write it like https://HOST/releasestream/4.18.0-0.nightly") // it may hold a password
	}
	controller, tags := locateStream(address)
	if controller == nil && (strings.HasSuffix(address.Path, "/graph") || address.Query().Has("channel")) {
		all, err = q.askUpdateService(ctx)
		return all, nil, err
	}
	address = cmp.Or(tags, address)
	data, err := download.URL(ctx, address.String())
	if err != nil {
		return nil, nil, fmt.Errorf("read %s: %w; check the URL and any proxy, or give --builds a file", address.Redacted(), err)
	}
	all, err = q.decode(data)
	if err != nil {
		return nil, nil, usage.Errorf("%s: %w", address.Redacted(), err)
	}
	return all, controller, nil
}

func (q Query) askUpdateService(ctx context.Context) ([]release.Release, error) {
	graph, err := updategraph.Read(ctx, updategraph.Query{
		Sources: []string{q.Source}, Channel: cmp.Or(q.Channel, "stable"), Architecture: "amd64",
		From: q.Good.Version, To: q.Bad.Version,
	})
	if err != nil {
		return nil, err
	}
	return q.inOrder(graph.Releases()), nil
}

// decode tells the kind of a document by its content.
func (q Query) decode(data []byte) ([]release.Release, error) {
	const advice = "give a list with a build on each line, an update graph, or a release controller's tags"
	data, err := textfile.Normalize(data)
	if err != nil {
		return nil, err
	}
	switch text := bytes.TrimSpace(data); {
	case bytes.HasPrefix(text, []byte("<")):
		return nil, errors.New("it is a web page; " + advice)
	case !bytes.HasPrefix(text, []byte("{")):
		return parseList(string(data))
	}
	var keys struct{ Tags, Nodes json.RawMessage }
	// The graph's parser says where JSON is broken.
	if err := json.Unmarshal(data, &keys); err == nil && keys.Nodes == nil {
		if keys.Tags == nil {
			return nil, errors.New(`it has neither "tags" nor "nodes"; ` + advice)
		}
		all, err := parseTags(keys.Tags, q.Force)
		return q.inOrder(all), err
	}
	graph, err := updategraph.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, advice)
	}
	return q.inOrder(graph.Releases()), nil
}

// inOrder sorts a service's builds. A release controller's graph holds every stream, so it keeps only those of the two ends.
func (q Query) inOrder(all []release.Release) []release.Release {
	var streams []string
	for _, end := range []release.Release{q.Good, q.Bad} {
		if i := indexOf(all, end); i >= 0 {
			end = all[i]
		}
		streams = append(streams, streamOf(end))
	}
	all = slices.DeleteFunc(all, func(build release.Release) bool {
		return streamOf(build) != "" && !slices.Contains(streams, streamOf(build))
	})
	slices.SortFunc(all, func(a, b release.Release) int { return results.CompareVersions(a.Version, b.Version) })
	return all
}

func streamOf(build release.Release) string {
	if match := datedBuild.FindStringSubmatch(build.Version.String()); match != nil {
		return match[1]
	}
	return ""
}

func indexOf(all []release.Release, wanted release.Release) int {
	return slices.IndexFunc(all, func(build release.Release) bool { return results.SameBuild(build, wanted) })
}

func (q Query) between(all []release.Release) (span []release.Release, goodUnlisted bool, err error) {
	if len(all) == 0 {
		return nil, false, usage.Errorf("--builds holds no build; check the file, or the stream's or the channel's name")
	}
	const unlisted = "%s %s is not among the %d builds, which run from %s to %s; check it, and --builds"
	oldest, newest := all[0], all[len(all)-1]
	good, bad := indexOf(all, q.Good), indexOf(all, q.Bad)
	switch {
	case bad < 0:
		return nil, false, usage.Errorf(unlisted, "--bad", q.Bad, len(all), oldest, newest)
	case good < 0 && !slices.ContainsFunc(all, q.mayPrecedeGood):
		return append([]release.Release{q.Good}, all[:bad+1]...), true, nil
	case good < 0:
		return nil, false, usage.Errorf(unlisted, "--good", q.Good, len(all), oldest, newest)
	case good == bad:
		return nil, false, usage.Errorf("--good and --bad are both %s; give two builds", all[bad])
	case good > bad:
		return nil, false, usage.Errorf("--good %s comes after --bad %s; "+
			"the good build must be the older one, and a list oldest first", q.Good, q.Bad)
	}
	return all[good : bad+1], false, nil
}

func (q Query) mayPrecedeGood(build release.Release) bool {
	return build.Version.IsZero() || q.Good.Version.IsZero() || results.CompareVersions(build.Version, q.Good.Version) < 0
}
