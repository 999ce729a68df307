package updategraph

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/hopcheck/hopcheck/cli/internal/download"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/usage"
)

const (
	// Official is Red Hat's update service.
	Official = "https://api.openshift.com/api/upgrades_info/v1/graph"

	maxChannels = 50
)

// ErrNoChannel means that a query has no version by which to choose the channels.
var ErrNoChannel = errors.New("the newest release depends on the channel; give one, as in --channel stable-4.18")

// Query says which graphs to read.
type Query struct {
	// Sources are files and URLs. A URL that names no channel is asked for each that the path may need.
	Sources []string
	// Channel is a family, such as "stable", or one channel, which is then the last to be asked for.
	Channel, Architecture string
	// From may be zero, for the paths to test on. To may be zero, for the newest release.
	From, To release.Version
}

// channels gives the family, and its channels between the two versions.
func (q Query) channels() (family string, names []string) {
	family, numbered, _ := strings.Cut(q.Channel, "-")
	last, err := release.Parse(numbered)
	if err != nil {
		last = q.To
		if numbered != "" {
			return family, []string{q.Channel}
		}
	}
	if last.IsZero() {
		return family, nil
	}
	first := q.From.Minor()
	if q.From.IsZero() {
		first = release.Minor{X: last.Minor().X, Y: max(last.Minor().Y-1, 0)} // each channel also holds the minor before it
	}
	for minor := first; minor.Compare(last.Minor()) < 0 && len(names) < maxChannels; minor = minor.Next() {
		names = append(names, family+"-"+minor.String())
	}
	names = append(names, family+"-"+last.Minor().String())
	if family == "eus" && last.Minor().Y%2 == 1 {
		names = append(names, family+"-"+last.Minor().Next().String()) // only even minors have one
	}
	return family, names
}

// Read fetches and merges the graphs.
func Read(ctx context.Context, q Query) (*Graph, error) {
	family, channels := q.channels()
	g := &Graph{nodes: map[string]*node{}, family: family}
	for _, source := range q.Sources {
		var err error
		if download.IsURL(source) {
			err = g.fetch(ctx, source, channels, q.Architecture)
		} else {
			err = g.readFile(source)
		}
		if err != nil {
			return nil, err
		}
	}
	return g, nil
}

func (g *Graph) readFile(name string) error {
	data, err := download.File(name)
	if err != nil {
		return usage.Errorf("%w; give --graph a file or a URL", err)
	}
	if err := g.add(data, ""); err != nil {
		return usage.Errorf("%s: %w; give --graph an update service's whole answer", name, err)
	}
	return nil
}

func (g *Graph) fetch(ctx context.Context, source string, channels []string, architecture string) error {
	address, err := url.Parse(source)
	if err != nil {
		return usage.Errorf("--graph is not a valid URL; write it like %s", Official) // it may hold a password
	}
	query := address.Query()
	if query.Has("channel") || strings.HasSuffix(address.Path, ".json") {
		channels = []string{query.Get("channel")}
	} else if len(channels) == 0 {
		return usage.Mark(ErrNoChannel)
	}
	for _, channel := range channels {
		if channel != "" {
			query.Set("channel", channel)
			query.Set("arch", cmp.Or(query.Get("arch"), architecture))
			address.RawQuery = query.Encode()
		}
		data, err := download.URL(ctx, address.String())
		if err == nil {
			err = g.add(data, channel)
		}
		if err != nil {
			return fmt.Errorf("read %s: %w; check the URL and any proxy, or give --graph a file", address.Redacted(), err)
		}
	}
	return nil
}
