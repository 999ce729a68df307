package updategraph

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/release"
)

// selection is a plan of the paths to test a release on, as it is made.
type selection struct {
	Plan
	graph    *Graph
	to       *node
	accepted []string
	// open has the ways that need no more risks accepted, and risky has all.
	open, risky map[*node]route
}

// ToTest gives the paths on which a release should be tested.
func (g *Graph) ToTest(toVersion release.Version, accepted []string) Plan {
	to, err := g.findTarget(toVersion)
	if err != nil {
		return refused("%v", err)
	}
	s := selection{
		Plan: Plan{SchemaVersion: 1}, graph: g, to: to, accepted: accepted,
		open: g.shortest(to, accepted), risky: g.leastRisky(to, accepted),
	}
	patches := s.older(0)
	previous := patches[:min(len(patches), 1)]
	hasPrevious := s.want("previous-patch", previous)
	for minorsBack, name := range []string{"this-minor", "previous-minor"} {
		sources := s.older(minorsBack)
		switch found := s.want("newest-in-"+name, sources); {
		case !found:
			s.warnOfMinor(sources)
		case minorsBack == 0 && !hasPrevious:
			s.warnOfEdge(previous[0])
		}
		slices.Reverse(sources)
		s.want("oldest-in-"+name, sources)
	}
	if to.version.Minor().Y%2 == 0 && !s.want(EUS, s.older(2)) {
		s.warnOfEUS(s.older(2))
	}
	if len(s.Paths) > 0 {
		s.Notes = append(g.candidateNotes(s.Paths), s.Notes...)
		return s.Plan
	}
	for _, from := range g.newestFirst() {
		if len(s.risky[from].hops) > 0 {
			plan := g.Between(from.version, to.version, accepted)
			plan.Warnings = s.Warnings
			return plan
		}
	}
	return refused("no edge leads to %s", to.version)
}

// older gives the releases before the target in its own minor or an earlier one, newest first.
func (s *selection) older(minorsBack int) []*node {
	return slices.DeleteFunc(s.graph.newestFirst(), func(n *node) bool {
		reached := n.version.Minor()
		wanted := s.to.version.Minor()
		for range minorsBack {
			reached = reached.Next()
			wanted = wanted.Canonical()
		}
		return reached != wanted || !n.precedes(s.to)
	})
}

// want adds the path from the first of the sources that has one, and reports whether any has.
func (s *selection) want(purpose string, sources []*node) bool {
	i := slices.IndexFunc(sources, func(n *node) bool {
		hops := len(s.open[n].hops)
		return hops == 1 || (purpose == EUS && hops > 0)
	})
	if i < 0 {
		s.Notes = append(s.Notes, "the graph has no recommended path for "+purpose)
		return false
	}
	known := slices.IndexFunc(s.Paths, func(p Path) bool { return p.Hops[0].From == sources[i].version.String() })
	if known >= 0 {
		s.Paths[known].Purposes = append(s.Paths[known].Purposes, purpose)
	} else {
		s.Paths = append(s.Paths, Path{Hops: s.open[sources[i]].hops, Purposes: []string{purpose}})
	}
	return true
}

// blockingRisks gives the risks that close the edge from a release to the target. Without such an edge there are none.
func (s *selection) blockingRisks(from *node) []string {
	return without(from.risks[s.to.version.String()], s.accepted)
}

func (s *selection) warnOfEdge(from *node) {
	if risks := s.blockingRisks(from); len(risks) > 0 {
		s.warn(fmt.Sprintf("the edge from %s", from.version), "from the previous patch", risks)
	}
}

func (s *selection) warnOfMinor(sources []*node) {
	if risks := fewest(sources, s.blockingRisks); len(risks) > 0 {
		minor := sources[0].version.Minor().String()
		s.warn("every edge from "+minor, "from "+minor, risks)
	}
}

func (s *selection) warnOfEUS(sources []*node) {
	risks := fewest(sources, func(from *node) []string { return without(s.risky[from].risks, s.accepted) })
	if len(risks) > 0 {
		s.warn("every path from "+sources[0].version.Minor().String(), "from EUS to EUS", risks)
	}
}

func (s *selection) warn(closed, lost string, risks []string) {
	s.Risks = union(s.Risks, risks)
	s.Warnings = append(s.Warnings, fmt.Sprintf(
		"known risks block %s to %s, so no upgrade %s is tested; to test one, add --accept-risks %s",
		closed, s.to.version, lost, strings.Join(risks, ",")))
}

// fewest gives the shortest list of risks that any of the sources has.
func fewest(sources []*node, risksOf func(*node) []string) (least []string) {
	for _, from := range sources {
		if risks := risksOf(from); len(risks) > 0 && (least == nil || len(risks) < len(least)) {
			least = risks
		}
	}
	return least
}
