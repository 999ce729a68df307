// Package updategraph reads Cincinnati update graphs, and plans paths through them.
package updategraph

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/textfile"
)

// Hop is one edge.
type Hop struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Image string `json:"image"`
	// Risks is empty unless the edge is conditional.
	Risks []string `json:"risks"`
	// Channel offers the edge, if one is known to.
	Channel string `json:"channel,omitempty"`
	// ByImage is true if the cluster must be given the image, since its update service may not know it.
	ByImage bool `json:"byImage,omitempty"`
	// Force is true if the cluster cannot verify that image.
	Force bool `json:"force,omitempty"`
}

type node struct {
	version  release.Version
	image    string
	channels []string
	// risks holds an entry for each release that this one can update to.
	risks map[string][]string
}

// Graph is one or more update graphs, merged.
type Graph struct {
	nodes map[string]*node
	// family is the kind of channel to name in hops, such as "stable".
	family string
	// candidate is zero unless Admit has made one.
	candidate candidate
}

type document struct {
	Nodes []struct {
		Version, Payload string
		Metadata         map[string]string
	}
	Edges            [][]int
	ConditionalEdges []struct {
		Edges []struct{ From, To string }
		Risks []struct{ Name string }
	}
}

func decode(data []byte) (doc document, err error) {
	if data, err = textfile.Normalize(data); err != nil {
		return doc, err
	}
	err = json.Unmarshal(data, &doc)
	line := func(offset int64) int { return 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return doc, fmt.Errorf("line %d: not JSON (%w)", line(syntax.Offset), err)
	} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return doc, fmt.Errorf("line %d: unexpected %s at %q", line(mismatch.Offset), mismatch.Value, mismatch.Field)
	}
	if err == nil && (doc.Nodes == nil || (doc.Edges == nil && doc.ConditionalEdges == nil)) {
		err = errors.New(`it lacks "nodes" or "edges"`)
	}
	return doc, err
}

// Parse reads one graph.
func Parse(data []byte) (*Graph, error) {
	g := &Graph{nodes: map[string]*node{}}
	return g, g.add(data, "")
}

// Releases lists the releases, newest first.
func (g *Graph) Releases() (releases []release.Release) {
	for _, n := range g.newestFirst() {
		releases = append(releases, release.Release{Version: n.version, Image: n.image})
	}
	return releases
}

// add merges a graph in. Channel is the one that it was asked for, or "".
func (g *Graph) add(data []byte, channel string) error {
	doc, err := decode(data)
	if err != nil {
		return err
	}
	listed, byName := make([]*node, len(doc.Nodes)), map[string]*node{}
	for i, given := range doc.Nodes {
		// Early graphs have versions such as 4.2.10+amd64.
		version, err := release.Parse(strings.TrimSuffix(given.Version, "+amd64"))
		if err != nil || !version.Exact() || given.Payload == "" {
			return fmt.Errorf("nodes[%d]: it needs a version and a payload", i)
		}
		if g.nodes[version.String()] == nil {
			g.nodes[version.String()] = &node{version: version, image: given.Payload, risks: map[string][]string{}}
		}
		listed[i] = g.nodes[version.String()]
		if byName[given.Version] = listed[i]; !release.SameImage(listed[i].image, given.Payload) {
			return fmt.Errorf("nodes[%d]: %s has two images, as in graphs of different architectures", i, version)
		}
		listed[i].channels = append(append(listed[i].channels, channel), strings.Split(given.Metadata["io.openshift.upgrades.graph.release.channels"], ",")...)
	}
	for i, edge := range doc.Edges {
		if len(edge) != 2 || slices.Min(edge) < 0 || slices.Max(edge) >= len(listed) {
			return fmt.Errorf("edges[%d]: %v is not a pair of indexes into the %d nodes", i, edge, len(listed))
		}
		listed[edge[0]].link(listed[edge[1]], nil)
	}
	for i, group := range doc.ConditionalEdges {
		var risks []string
		for _, risk := range group.Risks {
			risks = append(risks, risk.Name)
		}
		if len(risks) == 0 || slices.Contains(risks, "") {
			return fmt.Errorf("conditionalEdges[%d]: it needs risks, each with a name", i)
		}
		for _, edge := range group.Edges {
			// A channel's conditional edges can name releases outside it.
			if from, to := byName[edge.From], byName[edge.To]; from != nil && to != nil {
				from.link(to, risks)
			}
		}
	}
	return nil
}

// link only ever adds risks, so an edge that is listed both ways is conditional.
func (n *node) link(to *node, risks []string) {
	n.risks[to.version.String()] = union(n.risks[to.version.String()], risks)
}

func union(a, b []string) []string {
	all := append(append([]string{}, a...), b...)
	slices.Sort(all)
	return slices.Compact(all)
}

func without(names, accepted []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(accepted, name) })
}

// newestFirst lists the releases.
func (g *Graph) newestFirst() []*node {
	return slices.SortedFunc(maps.Values(g.nodes), func(a, b *node) int { return b.version.Compare(a.version) })
}

func (g *Graph) hop(from, to *node) Hop {
	hop := Hop{From: from.version.String(), To: to.version.String(), Image: to.image, Risks: from.risks[to.version.String()]}
	if to == g.candidate.node {
		hop.ByImage = true
		hop.Force = NeedsForce(release.Release{Version: to.version, Image: to.image})
		return hop
	}
	minor := to.version.Minor()
	for _, channel := range []string{g.family + "-" + minor.String(), g.family + "-" + minor.Next().String()} {
		if hop.Channel == "" && slices.Contains(from.channels, channel) && slices.Contains(to.channels, channel) {
			hop.Channel = channel
		}
	}
	return hop
}
