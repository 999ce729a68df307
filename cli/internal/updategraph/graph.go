// Package updategraph reads Cincinnati update graphs, and plans paths through them.
package updategraph

import (
	"maps"
	"slices"

	"github.com/hopcheck/hopcheck/e2e/release"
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
	// candidate is zero unless AddCandidate has made one.
	candidate candidate
}

// Releases lists the releases, newest first.
func (g *Graph) Releases() (releases []release.Release) {
	for _, n := range g.newestFirst() {
		releases = append(releases, release.Release{Version: n.version, Image: n.image})
	}
	return releases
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
