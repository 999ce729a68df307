package updategraph

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/release"
)

var (
	// A release controller names a build of a branch X.Y.0-0.STREAM-DATE, however many patches the minor has had.
	branchBuild = regexp.MustCompile(`^\d+\.\d+\.0-0\.[a-z]`)
	// These are the streams whose images have a fixed place. The group is the architecture, unless that is amd64.
	openShiftCIBuild = regexp.MustCompile(`^\d+\.\d+\.0-0\.(?:ci|nightly)(-arm64|-ppc64le|-s390x)?-\d{4}-\d\d-\d\d-\d{6}$`)
)

// NeedsForce reports whether a cluster cannot verify a release's image: it is named by tag, or is a nightly or CI build.
func NeedsForce(target release.Release) bool {
	return target.Image != "" && (release.Digest(target.Image) == "" || branchBuild.MatchString(target.Version.String()))
}

// NightlyImage gives where OpenShift CI keeps a nightly or CI build, or "" for any other version.
func NightlyImage(version release.Version) string {
	match := openShiftCIBuild.FindStringSubmatch(version.String())
	switch major := version.Minor().X; {
	case match != nil && major == 4:
		return fmt.Sprintf("registry.ci.openshift.org/ocp%[1]s/release%[1]s:%s", match[1], version)
	case match != nil && match[1] == "":
		return fmt.Sprintf("registry.ci.openshift.org/ocp/release-%d:%s", major, version)
	}
	return ""
}

// candidate is a target that the user named by its image, or that the graph has no edge to.
type candidate struct {
	*node
	// neighbours are the releases whose sources it was given. It has none if the graph has edges to it.
	neighbours []*node
}

// VersionOf gives the version of an image, or the zero one if the graph does not hold it.
func (g *Graph) VersionOf(image string) release.Version {
	for _, n := range g.newestFirst() {
		if release.SameImage(n.image, image) {
			return n.version
		}
	}
	return release.Version{}
}

// AddCandidate lets plans end at a target that has an image, or is a nightly. If no edge leads to it, it gets the
// sources of its neighbours. Any other target is left for the plan to find in the graph.
func (g *Graph) AddCandidate(target release.Release) {
	listed := g.nodes[target.Version.String()]
	if target.Image == "" && listed == nil {
		target.Image = NightlyImage(target.Version)
	}
	if target.Image == "" && listed != nil && branchBuild.MatchString(target.Version.String()) {
		target.Image = listed.image
	}
	if target.Image == "" {
		return
	}
	if listed == nil {
		listed = &node{version: target.Version, risks: map[string][]string{}}
	}
	listed.image = target.Image
	g.candidate = candidate{node: listed}
	if len(g.sourcesOf(listed)) == 0 {
		g.inheritSources()
	}
	g.nodes[target.Version.String()] = listed
}

// inheritSources leaves the risks behind, since nobody has declared any for the candidate, and it may hold their fixes.
func (g *Graph) inheritSources() {
	c := &g.candidate
	minor := c.version.Minor()
	var before, after, lastMinor *node
	for _, n := range g.newestFirst() {
		switch {
		case n == c.node:
		case n.version.Minor() == minor && !n.precedes(c.node):
			after = n
		case n.version.Minor() == minor && before == nil:
			before = n
		case slices.Contains(n.version.Minor().Successors(), minor) && lastMinor == nil:
			lastMinor = n
		}
	}
	var sources []*node
	for _, neighbour := range []*node{before, after} {
		if neighbour != nil {
			c.neighbours = append(c.neighbours, neighbour)
			sources = append(append(sources, neighbour), g.sourcesOf(neighbour)...)
		}
	}
	// The first release of a minor takes only the latest releases of the one before.
	if len(sources) == 0 && lastMinor != nil {
		c.neighbours = []*node{lastMinor}
		sources = c.neighbours
	}
	for _, source := range sources {
		if source.precedes(c.node) {
			source.link(c.node, nil)
		}
	}
}

// precedes takes the build of a branch for later than every release of its minor, though its version sorts before them.
func (n *node) precedes(other *node) bool {
	isBuild := branchBuild.MatchString(n.version.String())
	otherIsBuild := branchBuild.MatchString(other.version.String())
	if n.version.Minor() == other.version.Minor() && isBuild != otherIsBuild {
		return otherIsBuild
	}
	return n.version.Compare(other.version) < 0
}

// sourcesOf gives the releases that have an edge to one, newest first.
func (g *Graph) sourcesOf(to *node) []*node {
	return slices.DeleteFunc(g.newestFirst(), func(from *node) bool {
		_, linked := from.risks[to.version.String()]
		return !linked
	})
}

// candidateNotes say what about the paths' last hops does not come from the graph.
func (g *Graph) candidateNotes(paths []Path) (notes []string) {
	var names, risks []string
	forced := false
	for _, neighbour := range g.candidate.neighbours {
		names = append(names, neighbour.version.String())
	}
	for _, path := range paths {
		if len(path.Hops) == 0 {
			continue
		}
		last := path.Hops[len(path.Hops)-1]
		forced = forced || last.Force
		for _, name := range names {
			risks = union(risks, g.nodes[last.From].risks[name])
		}
	}
	if len(names) > 0 {
		notes = append(notes, fmt.Sprintf("the graph has no edge to %s, so its sources follow those of %s",
			g.candidate.version, strings.Join(names, " and ")))
	}
	if len(risks) > 0 {
		notes = append(notes, "those edges carry risks, which it may share: "+strings.Join(risks, ", "))
	}
	if forced {
		notes = append(notes, "a cluster cannot verify a nightly, or an image named by tag, so the last hop is forced")
	}
	return notes
}
