package updategraph

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/testing/corpus"
)

func version(text string) release.Version {
	parsed, _ := release.Parse(text)
	return parsed
}

// bruteForce reads a graph by itself, and gives the fewest hops between every pair by Floyd and Warshall.
func bruteForce(t *testing.T, file string, accepted []string) (names []string, open map[[2]string]bool, distance map[[2]string]int) {
	var raw document
	data, err := os.ReadFile(file)
	NewWithT(t).Expect(json.Unmarshal(data, &raw), err).To(Succeed())
	open, distance = map[[2]string]bool{}, map[[2]string]int{}
	for _, edge := range raw.Edges {
		open[[2]string{raw.Nodes[edge[0]].Version, raw.Nodes[edge[1]].Version}] = true
	}
	closed := map[[2]string]bool{}
	for _, group := range raw.ConditionalEdges {
		for _, edge := range group.Edges {
			pair := [2]string{edge.From, edge.To}
			closed[pair] = closed[pair] || slices.ContainsFunc(group.Risks, func(r struct{ Name string }) bool {
				return !slices.Contains(accepted, r.Name)
			})
			open[pair] = !closed[pair]
		}
	}
	for pair, usable := range open {
		if usable {
			distance[pair] = 1
		}
	}
	for _, n := range raw.Nodes {
		names = append(names, n.Version)
	}
	for _, via := range names {
		for _, from := range names {
			for _, to := range names {
				first, second, pair := distance[[2]string{from, via}], distance[[2]string{via, to}], [2]string{from, to}
				if first > 0 && second > 0 && (distance[pair] == 0 || first+second < distance[pair]) {
					distance[pair] = first + second
				}
			}
		}
	}
	return names, open, distance
}

func TestEveryPairAgreesWithBruteForce(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(corpus.Path(t, "graphs"), "*.json"))
	g := NewWithT(t)
	g.Expect(files).NotTo(BeEmpty())
	for _, file := range files {
		graph, err := Read(t.Context(), Query{Sources: []string{file}})
		g.Expect(err).NotTo(HaveOccurred())
		for _, accepted := range [][]string{nil, {"CephCapDropPanic", "HighNodeStatusReportFrequency"}} {
			names, open, distance := bruteForce(t, file, accepted)
			for _, to := range names {
				ways := graph.shortest(graph.nodes[to], accepted)
				for _, from := range names {
					at, hops := from, ways[graph.nodes[from]].hops
					for _, hop := range hops {
						if open[[2]string{at, hop.To}] {
							at = hop.To
						}
					}
					if want := distance[[2]string{from, to}]; len(hops) != want || (want > 0 && at != to) {
						t.Fatalf("%s to %s in %s: want %d hops, got %v", from, to, file, want, hops)
					}
				}
			}
		}
	}
}

func TestTheNamedRisksOpenAPath(t *testing.T) {
	g := NewWithT(t)
	graph, err := Read(t.Context(), Query{Sources: []string{corpus.Path(t, "graphs", "oc-mirror_amd64-stable-4.13.json")}})
	g.Expect(err).NotTo(HaveOccurred())
	opened := 0
	for _, to := range graph.newestFirst() {
		if plan := graph.Between(version("4.12.1"), to.version, nil); len(plan.Risks) > 0 {
			g.Expect(plan.Paths).To(BeEmpty())
			g.Expect(graph.Between(version("4.12.1"), to.version, plan.Risks).Paths).To(HaveLen(1))
			opened++
		}
	}
	g.Expect(opened).NotTo(BeZero())
	g.Expect(graph.Between(version("4.13"), version("4.12"), nil).Reason).To(HavePrefix("4.12.58 is older than 4.13.43"))
	g.Expect(graph.Between(version("4.11"), version("4.13"), nil).Reason).To(ContainSubstring("runs from 4.12.0 to 4.13.43"))
}

// channel holds three releases of a minor and of the one before. Each leads to all later ones but from the very first.
func channel(y int) string {
	var nodes, edges string
	for i := range 6 {
		nodes += fmt.Sprintf(`,{"version":"4.%d.%d","payload":"image-%[1]d-%[2]d"}`, y-1+i/3, i%3)
		for from := min(i/3, 1); from < i; from++ {
			edges += fmt.Sprintf(",[%d,%d]", from, i)
		}
	}
	return fmt.Sprintf(`{"nodes":[%s],"edges":[%s]}`, nodes[1:], edges[1:])
}

func TestPlansAcrossChannels(t *testing.T) {
	g, failed := NewWithT(t), false
	service := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		var y int
		_, err := fmt.Sscanf(request.FormValue("channel"), "fast-4.%d", &y)
		switch {
		case err != nil || request.FormValue("arch") != "multi" || request.Header.Get("Accept") != "application/json":
			response.WriteHeader(http.StatusBadRequest)
		case !failed:
			failed = true
			response.WriteHeader(http.StatusBadGateway)
		default:
			fmt.Fprint(response, channel(y))
		}
	}))
	defer service.Close()
	query := Query{Sources: []string{service.URL}, Channel: "fast", Architecture: "multi", From: version("4.15.0"), To: version("4.18")}
	graph, err := Read(t.Context(), query)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(graph.Between(query.From, query.To, nil).Text()).
		To(And(HavePrefix("4.15.0 → 4.15.2 → 4.16.2 → 4.17.2 → 4.18.2\n"), ContainSubstring("4.17.2  fast-4.17  image-17-2")))

	query.From = release.Version{}
	graph, err = Read(t.Context(), query)
	g.Expect(err).NotTo(HaveOccurred())
	var paths []string
	for _, path := range graph.ToTest(query.To, nil).Paths {
		paths = append(paths, fmt.Sprint(path.Hops[0].From, path.Purposes))
	}
	g.Expect(paths).To(Equal([]string{"4.18.1[previous-patch newest-in-this-minor]", "4.18.0[oldest-in-this-minor]",
		"4.17.2[newest-in-previous-minor]", "4.17.1[oldest-in-previous-minor]", "4.16.2[eus-to-eus]"}))
	query.Architecture = "vax"
	g.Expect(Read(t.Context(), query)).Error().To(MatchError(ContainSubstring("400 Bad Request")))
}

func FuzzGraph(f *testing.F) {
	for _, seed := range []string{
		channel(17), `{"nodes":[],"edges":[[0,1]]}`, `{"nodes":[{"version":"4.1.0","payload":"a"}],"edges":[[0,0]]}`, "<html>",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		graph := &Graph{nodes: map[string]*node{}}
		if graph.add([]byte(text), "") == nil {
			plan := graph.ToTest(release.Version{}, nil)
			NewWithT(t).Expect(len(plan.Paths) == 0).To(Equal(plan.Reason != ""))
		}
	})
}
