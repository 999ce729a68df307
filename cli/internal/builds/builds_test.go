package builds

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/internal/testing/corpus"
	"github.com/hopcheck/hopcheck/internal/usage"
)

func query(t *testing.T, source, good, bad string) (q Query) {
	var err error
	q.Source = source
	q.Good, err = Parse(good)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	q.Bad, err = Parse(bad)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return q
}

func file(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "builds.txt")
	NewWithT(t).Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return path
}

// listed gives each build as its version and its image.
func listed(span Span, err error) (lines []string, _ error) {
	for _, build := range span.Builds {
		lines = append(lines, strings.TrimSpace(build.Version.String()+" "+build.Image))
	}
	return lines, err
}

func nightly(day int) string { return fmt.Sprintf("4.18.0-0.nightly-2025-03-%02d-101530", day) }

func TestAListKeepsItsOrder(t *testing.T) {
	g := NewWithT(t)
	text := "\ufeff# ours\r\n4.17.1\r\n v4.17.2 # good\r\n\r\n4.17.10\ta.test/r:ten\r\n" +
		nightly(1) + "\r\na.test/r:mine\r\n4.17.3\r\n4.17.4"
	g.Expect(listed(Read(t.Context(), query(t, file(t, text), "4.17.2", "4.17.3")))).To(Equal([]string{
		"4.17.2", "4.17.10 a.test/r:ten", nightly(1) + " registry.ci.openshift.org/ocp/release:" + nightly(1), "a.test/r:mine", "4.17.3",
	}))
	g.Expect(listed(Read(t.Context(), query(t, file(t, text), "a.test/r:mine", "4.17.3")))).To(HaveLen(2))
}

func TestTheGoodBuildMayBeOlderThanTheList(t *testing.T) {
	span, err := Read(t.Context(), query(t, file(t, "4.17.2\n4.17.3\n4.17.4\n"), "4.17.1", "4.17.3"))
	NewWithT(t).Expect(listed(span, err)).To(Equal([]string{"4.17.1", "4.17.2", "4.17.3"}))
	NewWithT(t).Expect(span.GoodUnlisted).To(BeTrue())
}

func TestBadInputNamesItsPlace(t *testing.T) {
	for text, want := range map[string]string{
		"4.17.2\nnext\n":            `builds.txt: line 2: "next" is not a version`,
		"4.17.2\n4.18\n":            "line 2: 4.18 is a whole minor",
		"4.17.2 4.17.5\n":           "line 1: it holds more than one build",
		"4.17.2\n\nv4.17.2\n":       "line 3: 4.17.2 is on line 1 too",
		"4.17.5\n4.17.2\n":          "--good 4.17.2 comes after --bad 4.17.5",
		"4.17.2\n4.17.4\n":          "--bad 4.17.5 is not among the 2 builds, which run from 4.17.2 to 4.17.4",
		"4.17.1\n4.17.5\n":          "--good 4.17.2 is not among",
		"# none\n":                  "holds no build",
		`{"name":"a","tags":null}`:  "holds no build",
		`{"tags":["4.17.2"]}`:       "is not a list of builds",
		`{"name":"4.17.2"}`:         `neither "tags" nor "nodes"`,
		"{\n\"nodes\": [,":          "line 2: not JSON",
		"<!DOCTYPE html>\n<html>\n": "it is a web page",
	} {
		_, err := Read(t.Context(), query(t, file(t, text), "4.17.2", "4.17.5"))
		NewWithT(t).Expect(err).To(And(MatchError(ContainSubstring(want)), Satisfy(usage.Is)), text)
	}
	NewWithT(t).Expect(Read(t.Context(), query(t, file(t, "4.17.2"), "4.17.2", "4.17.2"))).
		Error().To(MatchError(ContainSubstring("are both")))
}

func TestARealGraphGivesItsReleasesInOrder(t *testing.T) {
	lines, err := listed(Read(t.Context(), query(t, corpus.Path(t, "graphs", "oc-mirror_amd64-stable-4.13.json"), "4.13.8", "4.13.11")))
	NewWithT(t).Expect(lines, err).To(HaveExactElements(
		HavePrefix("4.13.8 quay.io/"), HavePrefix("4.13.9 quay.io/"), HavePrefix("4.13.10 quay.io/"), HavePrefix("4.13.11 quay.io/")))
}

// controller answers as a release controller does: the newest build first, and a graph that holds every stream.
func controller(t *testing.T) string {
	type tag struct {
		Name     string `json:"name"`
		Phase    string `json:"phase"`
		PullSpec string `json:"pullSpec"`
	}
	built := func(name, phase string) tag { return tag{name, phase, "a.test/release:" + name} }
	streams := map[string][]tag{
		"4.18.0-0.nightly": {
			built(nightly(7), "Ready"), {nightly(6), "Pending", ""}, built(nightly(5), "Rejected"), built(nightly(4), "Failed"),
			built(nightly(3), "Accepted"), built(nightly(2), "Accepted"),
		},
		"4.18.0-0.ci": {built("4.18.0-0.ci-2025-03-04-000000", "Accepted")},
		"4-stable":    {built("4.17.10", "Accepted"), built("4.17.9", "Accepted"), built("latest", "Accepted")},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/api/v1/releasestream/{name}/tags", func(w http.ResponseWriter, r *http.Request) {
		tags, found := streams[r.PathValue("name")]
		if !found {
			http.NotFound(w, r)
			return
		}
		_ = json.NewEncoder(w).Encode(struct {
			Tags []tag `json:"tags"`
		}{tags})
	})
	mux.HandleFunc("/graph", func(w http.ResponseWriter, r *http.Request) {
		var nodes []string
		for _, tags := range [][]tag{streams["4.18.0-0.nightly"][4:], streams["4.18.0-0.ci"], streams["4.18.0-0.nightly"][:1]} {
			for _, tag := range tags {
				nodes = append(nodes, fmt.Sprintf(`{"version":%q,"payload":%q}`, tag.Name, tag.PullSpec))
			}
		}
		if r.URL.Query().Get("channel") != "stable-4.18" {
			nodes = nil
		}
		fmt.Fprintf(w, `{"nodes":[%s],"edges":[]}`, strings.Join(nodes, ","))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func withImages(versions ...string) (lines []string) {
	for _, version := range versions {
		lines = append(lines, version+" a.test/release:"+version)
	}
	return lines
}

func TestAStreamGivesTheBuildsThatHaveImages(t *testing.T) {
	g, server := NewWithT(t), controller(t)
	withPassword := strings.Replace(server, "//", "//me:hunter2@", 1)
	for _, path := range []string{
		"/api/v1/releasestream/4.18.0-0.nightly/tags", "/releasestream/4.18.0-0.nightly/", "/#4.18.0-0.nightly",
		"/releasestream/4.18.0-0.nightly/release/" + nightly(7),
	} {
		span, err := Read(t.Context(), query(t, withPassword+path, nightly(3), nightly(7)))
		g.Expect(listed(span, err)).To(Equal(withImages(nightly(3), nightly(5), nightly(7))), path)
		g.Expect(span.Changelog("a", "b")).To(Equal(server + "/changelog?from=a&to=b"))
	}
	g.Expect(Read(t.Context(), query(t, withPassword+"/releasestream/gone", nightly(3), nightly(7)))).Error().To(MatchError(And(
		ContainSubstring("/api/v1/releasestream/gone/tags: 404"), Not(ContainSubstring("hunter2")))))
}

func TestAPublishedReleaseIsNotForcedForItsTag(t *testing.T) {
	g, q := NewWithT(t), query(t, controller(t)+"/releasestream/4-stable", "4.17.9", "4.17.10")
	g.Expect(listed(Read(t.Context(), q))).To(Equal([]string{"4.17.9", "4.17.10"}))
	q.Force = true
	g.Expect(listed(Read(t.Context(), q))).To(Equal(withImages("4.17.9", "4.17.10")))
}

func TestAServedGraphGivesOnlyTheStreamOfTheEnds(t *testing.T) {
	span, err := Read(t.Context(), query(t, controller(t)+"/graph", nightly(2), nightly(7)))
	NewWithT(t).Expect(listed(span, err)).To(Equal(withImages(nightly(2), nightly(3), nightly(7))))
	NewWithT(t).Expect(span.Changelog("a", "b")).To(BeEmpty())
}
