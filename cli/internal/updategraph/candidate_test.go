package updategraph

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/testing/corpus"
)

func graphOf(t *testing.T, documents ...string) *Graph {
	graph := &Graph{nodes: map[string]*node{}}
	for _, document := range documents {
		NewWithT(t).Expect(graph.add([]byte(document), "")).To(Succeed())
	}
	return graph
}

func sourcesIn(plan Plan) (sources []string) {
	for _, path := range plan.Paths {
		sources = append(sources, path.Hops[0].From)
	}
	return sources
}

func loaded(t *testing.T, plan Plan) *scenario.Scenario {
	g := NewWithT(t)
	text, err := plan.Scenario()
	g.Expect(err).NotTo(HaveOccurred())
	file := filepath.Join(t.TempDir(), "planned.yaml")
	g.Expect(os.WriteFile(file, text, 0o600)).To(Succeed())
	s, err := scenario.Load(file)
	g.Expect(err).NotTo(HaveOccurred())
	return s
}

func TestACandidateGetsItsNeighboursSources(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("a", 64)
	all := []string{"4.18.2", "4.18.0", "4.17.2", "4.17.1", "4.16.2"}
	for _, c := range []struct {
		to, image string
		force     bool
		sources   []string
	}{
		{"4.18.0-0.nightly-2025-03-04-101530", "registry.ci.openshift.org/ocp/release:4.18.0-0.nightly-2025-03-04-101530", true, all},
		{"a.test/release:4.18.0-0.okd-scos-2025-03-04-101530" + digest, "", true, all},
		{"a.test/release:4.18.3-x86_64", "", true, all},
		{"a.test/release:4.18.3" + digest, "", false, all},
		{"a.test/release:4.18.2" + digest, "", false, []string{"4.18.1", "4.18.0", "4.17.2", "4.17.1", "4.16.2"}},
		{"a.test/release:4.18.0-rc.1" + digest, "", false, []string{"4.17.2", "4.17.1", "4.16.2"}},
		{"a.test/release:4.19.0-ec.0" + digest, "", false, []string{"4.18.2"}},
	} {
		t.Run(c.to, func(t *testing.T) {
			g := NewWithT(t)
			graph := graphOf(t, channel(17), channel(18))
			target, err := release.ParseRelease(c.to)
			g.Expect(err).NotTo(HaveOccurred())
			graph.AddCandidate(target)

			plan := graph.ToTest(target.Version, nil)

			g.Expect(sourcesIn(plan)).To(Equal(c.sources))
			for _, path := range loaded(t, plan).Matrix.Paths {
				g.Expect(path.Path).To(ContainElement(And(
					HaveField("To", target.Image+c.image), HaveField("Version", target.Version.String()), HaveField("Force", c.force))))
			}
		})
	}
}

func TestAPathToACandidateStartsAtARelease(t *testing.T) {
	g := NewWithT(t)
	graph := graphOf(t, channel(17), channel(18))
	graph.AddCandidate(release.Release{Version: version("4.18.3"), Image: "a.test/release:4.18.3"})

	g.Expect(graph.Between(version("4.18"), version("4.18.3"), nil).Text()).To(And(
		HavePrefix("4.18.2 → 4.18.3\n"), ContainSubstring("sources follow those of 4.18.2\n"), ContainSubstring("is forced")))
	g.Expect(graph.Between(version("4.16.1"), version("4.18.3"), nil).Text()).To(HavePrefix("4.16.1 → 4.17.2 → 4.18.3\n"))
}

func TestAMistypedVersionIsNoCandidate(t *testing.T) {
	g := NewWithT(t)
	graph := graphOf(t, channel(18))
	graph.AddCandidate(release.Release{Version: version("4.18.33")})
	g.Expect(graph.ToTest(version("4.18.33"), nil).Reason).To(HaveSuffix("give --to its image"))

	far := version("4.21.0-0.nightly-2025-03-04-101530")
	graph.AddCandidate(release.Release{Version: far})
	g.Expect(graph.ToTest(far, nil).Reason).To(HavePrefix("no edge leads to"))
}

func TestANightlyIsFoundWhereOpenShiftCIKeepsIt(t *testing.T) {
	for name, repository := range map[string]string{
		"4.18.0-0.ci": "ocp/release", "4.18.0-0.nightly-arm64": "ocp-arm64/release-arm64", "5.0.0-0.nightly": "ocp/release-5",
	} {
		name += "-2025-03-04-101530"
		NewWithT(t).Expect(NightlyImage(version(name))).To(Equal("registry.ci.openshift.org/" + repository + ":" + name))
	}
	NewWithT(t).Expect(NightlyImage(version("4.18.0-0.nightly-multi-2025-03-04-101530"))).To(BeEmpty())
}

func TestRisksThatCloseAMinorAreNamed(t *testing.T) {
	g := NewWithT(t)
	graph, err := Read(t.Context(), Query{Sources: []string{corpus.Path(t, "graphs", "oc-mirror_amd64-stable-4.13.json")}})
	g.Expect(err).NotTo(HaveOccurred())
	fromLastMinor := ContainElement(HavePrefix("4.12."))
	warned := 0
	for _, to := range graph.newestFirst() {
		plan := graph.ToTest(to.version, nil)
		if to.version.Minor().Y != 13 {
			continue
		}
		if open, _ := fromLastMinor.Match(sourcesIn(plan)); open {
			g.Expect(plan.Remarks()).NotTo(ContainSubstring("every edge from 4.12"))
			continue
		}
		warned++
		warning := plan.Warnings[len(plan.Warnings)-1]
		g.Expect(warning).To(HavePrefix("known risks block every edge from 4.12 to %s,", to.version))
		_, risks, _ := strings.Cut(warning, "--accept-risks ")
		g.Expect(sourcesIn(graph.ToTest(to.version, strings.Split(risks, ",")))).To(fromLastMinor)
	}
	g.Expect(warned).NotTo(BeZero())
}

// conditional holds only conditional edges, each with a risk of its own.
func conditional(edges ...[3]string) string {
	var nodes, groups []string
	for _, edge := range edges {
		nodes = append(nodes, fmt.Sprintf(`{"version":%[1]q,"payload":%[1]q},{"version":%[2]q,"payload":%[2]q}`, edge[0], edge[1]))
		groups = append(groups, fmt.Sprintf(`{"edges":[{"from":%q,"to":%q}],"risks":[{"name":%q}]}`, edge[0], edge[1], edge[2]))
	}
	return fmt.Sprintf(`{"nodes":[%s],"conditionalEdges":[%s]}`, strings.Join(nodes, ","), strings.Join(groups, ","))
}

func TestAGraphMayHaveOnlyConditionalEdges(t *testing.T) {
	g := NewWithT(t)
	graph := graphOf(t, conditional(
		[3]string{"4.16.9", "4.17.9", "Disk"}, [3]string{"4.17.9", "4.18.2", "Net"},
		[3]string{"4.18.1", "4.18.2", "Clock"}, [3]string{"4.18.0", "4.18.2", "Fan"},
	))
	g.Expect(graph.ToTest(version("4.18.2"), nil).Reason).To(HaveSuffix("--accept-risks Clock would open one"))
	g.Expect(graph.ToTest(version("4.18.2"), []string{"Fan"}).Warnings).To(HaveExactElements(
		MatchRegexp(`the edge from 4.18.1 .* --accept-risks Clock$`),
		MatchRegexp(`every edge from 4.17 .* --accept-risks Net$`),
		MatchRegexp(`every path from 4.16 .* --accept-risks Disk,Net$`),
	))
	g.Expect(graph.ToTest(version("4.18.2"), []string{"Clock", "Disk", "Net"}).Warnings).To(BeEmpty())

	graph.AddCandidate(release.Release{Version: version("4.18.3"), Image: "a.test/release:4.18.3"})
	plan := graph.ToTest(version("4.18.3"), nil)
	g.Expect(sourcesIn(plan)).To(Equal([]string{"4.18.2", "4.18.0", "4.17.9"}))
	g.Expect(plan.Notes).To(ContainElement(HaveSuffix("which it may share: Fan, Net")))

	g.Expect(graph.add([]byte(`{"nodes":[]}`), "")).To(MatchError(ContainSubstring("lacks")))
}
