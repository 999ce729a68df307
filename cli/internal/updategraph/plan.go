package updategraph

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/release"
)

// EUS is the purpose of the path from one even minor to the next.
const EUS = "eus-to-eus"

// Path is one way to a release.
type Path struct {
	Hops []Hop `json:"hops"`
	// Purposes say why a release should be tested on it.
	Purposes []string `json:"purposes,omitempty"`
}

// Plan is the answer. Without Paths it has a Reason.
type Plan struct {
	SchemaVersion int    `json:"schemaVersion"`
	Paths         []Path `json:"paths"`
	Reason        string `json:"reason,omitempty"`
	// Risks would open a path if they were accepted.
	Risks []string `json:"risks,omitempty"`
	Notes []string `json:"notes,omitempty"`
	// Warnings name the kinds of upgrade that risks keep out of the paths.
	Warnings []string `json:"warnings,omitempty"`
}

func refused(format string, args ...any) Plan {
	return Plan{SchemaVersion: 1, Paths: []Path{}, Reason: fmt.Sprintf(format, args...)}
}

// find gives the newest release that a version covers. The zero version covers all, and only its own the candidate.
func (g *Graph) find(version release.Version) (*node, error) {
	if listed := g.nodes[version.String()]; listed != nil {
		return listed, nil
	}
	all := slices.DeleteFunc(g.newestFirst(), func(n *node) bool { return n == g.candidate.node })
	if i := slices.IndexFunc(all, func(n *node) bool { return version.IsZero() || version.Covers(n.version) }); i >= 0 {
		return all[i], nil
	} else if len(all) == 0 {
		return nil, fmt.Errorf("the graph holds no release; check the channel and the architecture")
	}
	return nil, fmt.Errorf("%s is not in the graph, which runs from %s to %s; check the version and the channel",
		version, all[len(all)-1].version, all[0].version)
}

func (g *Graph) findTarget(version release.Version) (*node, error) {
	to, err := g.find(version)
	if err != nil && version.Exact() {
		return nil, fmt.Errorf("%w; for a release that is not out yet, give --to its image", err)
	}
	return to, err
}

// route is the rest of a way to the target.
type route struct {
	hops  []Hop
	risks []string
}

// routes gives the best way from each release to a target. Each round finds those one hop longer,
// and of equally long ones keeps the least risky, and then that through the newest release.
func (g *Graph) routes(to *node, open func(risks []string) bool, better func(a, b route) int) map[*node]route {
	best, all := map[*node]route{to: {hops: []Hop{}}}, g.newestFirst()
	for changed := []*node{to}; len(changed) > 0; {
		var next []*node
		for _, from := range all {
			improved := false
			for _, via := range changed {
				risks, linked := from.risks[via.version.String()]
				if !linked || !open(risks) {
					continue
				}
				candidate := route{append([]Hop{g.hop(from, via)}, best[via].hops...), union(risks, best[via].risks)}
				if known, reached := best[from]; !reached || better(candidate, known) < 0 {
					best[from], improved = candidate, true
				}
			}
			if improved {
				next = append(next, from)
			}
		}
		changed = next
	}
	return best
}

func (g *Graph) shortest(to *node, accepted []string) map[*node]route {
	return g.routes(to, func(risks []string) bool { return len(without(risks, accepted)) == 0 },
		func(a, b route) int { return cmp.Or(len(a.hops)-len(b.hops), len(a.risks)-len(b.risks)) })
}

// leastRisky looks for ways that need few more risks accepted, however long they are.
func (g *Graph) leastRisky(to *node, accepted []string) map[*node]route {
	return g.routes(to, func([]string) bool { return true }, func(a, b route) int {
		return cmp.Or(len(without(a.risks, accepted))-len(without(b.risks, accepted)), len(a.hops)-len(b.hops))
	})
}

// Between gives the path with the fewest hops.
func (g *Graph) Between(fromVersion, toVersion release.Version, accepted []string) Plan {
	from, fromErr := g.find(fromVersion)
	to, err := g.findTarget(toVersion)
	err = cmp.Or(fromErr, err)
	if err != nil {
		return refused("%v", err)
	}
	if way, found := g.shortest(to, accepted)[from]; found {
		paths := []Path{{Hops: way.hops}}
		return Plan{SchemaVersion: 1, Paths: paths, Notes: g.candidateNotes(paths)}
	}
	if way, found := g.leastRisky(to, accepted)[from]; found {
		risks := without(way.risks, accepted)
		plan := refused("every path from %s to %s has a conditional edge; --accept-risks %s would open one",
			from.version, to.version, strings.Join(risks, ","))
		plan.Risks = risks
		return plan
	}
	if to.precedes(from) {
		return refused("%s is older than %s, and no graph offers a downgrade", to.version, from.version)
	}
	return refused("no edges lead from %s to %s, whatever risks are accepted; "+
		"try a later target, or add the graphs of the channels between them", from.version, to.version)
}
