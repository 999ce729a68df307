package programs

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// failing has a server mishandle so many of the requests for paths that end alike.
func failing(times int32, suffix string, answer http.HandlerFunc) *releaseServer {
	var seen atomic.Int32
	return &releaseServer{mishap: func(response http.ResponseWriter, request *http.Request) bool {
		if !strings.HasSuffix(request.URL.Path, suffix) || seen.Add(1) > times {
			return false
		}
		answer(response, request)
		return true
	}}
}

func status(code int) http.HandlerFunc {
	return func(response http.ResponseWriter, _ *http.Request) { response.WriteHeader(code) }
}

func cutShort(response http.ResponseWriter, _ *http.Request) {
	response.Header().Set("Content-Length", "1000")
	fmt.Fprint(response, "#!/bin/sh\n")
}

func stalled(response http.ResponseWriter, request *http.Request) {
	cutShort(response, request)
	_ = http.NewResponseController(response).Flush()
	<-request.Context().Done()
}

// withNeighbour puts 1.30 into the cache, where it would be the first substitute for 1.29.
func withNeighbour(t *testing.T, finder Finder) Finder {
	g, entry := NewWithT(t), filepath.Join(finder.Cache, "kubernetes", "1.30")
	g.Expect(os.MkdirAll(filepath.Join(entry, "bin"), 0o755)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(entry, versionFile), []byte("1.30.3"), 0o644)).To(Succeed())
	for _, name := range names() {
		g.Expect(os.WriteFile(filepath.Join(entry, "bin", name), []byte(program("1.30.3")), 0o755)).To(Succeed())
	}
	return finder
}

func TestADownloadThatFailsOnceIsMadeAgain(t *testing.T) {
	for name, server := range map[string]*releaseServer{
		"a 503 for the version":  failing(1, ".txt", status(http.StatusServiceUnavailable)),
		"a 429 for a checksum":   failing(1, ".sha256", status(http.StatusTooManyRequests)),
		"a program is cut short": failing(1, Scheduler, cutShort),
	} {
		t.Run(name, func(t *testing.T) {
			set, err := withNeighbour(t, withoutConda(t, server)).Nearest(t.Context(), minor(29), quiet)
			NewWithT(t).Expect(set.Version.String(), err).To(Equal("1.29.15"))
		})
	}
}

func TestAFailingServerIsNoReasonForAnotherMinor(t *testing.T) {
	for want, server := range map[string]*releaseServer{
		"503":            failing(100, ".txt", status(http.StatusServiceUnavailable)),
		"403":            failing(100, Scheduler, status(http.StatusForbidden)),
		"unexpected EOF": failing(100, Scheduler, cutShort),
	} {
		t.Run(want, func(t *testing.T) {
			_, err := withNeighbour(t, withoutConda(t, server)).Nearest(t.Context(), minor(29), quiet)
			NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring("Kubernetes 1.29"), ContainSubstring(want))))
		})
	}
}

func TestWithoutAReleaseServerCondaDecides(t *testing.T) {
	const lacksIt, isDown = "nothing provides requested kubernetes-server", "Download error (7)"
	for name, test := range map[string]struct {
		conda, url             string
		lackedIt, isSubstitute bool
	}{
		"conda-forge lacks it":            {conda: lacksIt, isSubstitute: true},
		"conda-forge is down too":         {conda: isDown},
		"it is down, but lacked it":       {conda: isDown, lackedIt: true, isSubstitute: true},
		"it is down, and downloads off":   {conda: isDown, url: "off"},
		"there is no conda":               {},
		"there is none and downloads off": {url: "off", isSubstitute: true},
	} {
		t.Run(name, func(t *testing.T) {
			g, finder := NewWithT(t), withNeighbour(t, withoutConda(t, &releaseServer{}))
			gone := httptest.NewServer(nil)
			gone.Close()
			finder.DownloadURL = cmp.Or(test.url, gone.URL)
			if test.conda != "" {
				script := "#!/bin/sh\necho '" + test.conda + "'; exit 1\n"
				g.Expect(os.WriteFile(filepath.Join(os.Getenv("PATH"), "micromamba"), []byte(script), 0o755)).To(Succeed())
			}
			if test.lackedIt {
				marker := filepath.Join(finder.Cache, "kubernetes", "1.29.not-on-conda-forge")
				g.Expect(os.WriteFile(marker, nil, 0o644)).To(Succeed())
				g.Expect(os.Chtimes(marker, time.Time{}, time.Now().Add(-2*missLasts))).To(Succeed())
			}

			set, err := finder.Nearest(t.Context(), minor(29), quiet)

			if test.isSubstitute {
				g.Expect(set.Version.String(), err).To(Equal("1.30.3"))
			} else {
				g.Expect(err).To(MatchError(ContainSubstring("cannot get Kubernetes 1.29")))
			}
		})
	}
}

func TestASilentServerIsGivenUpAndTriedAgain(t *testing.T) {
	var asked atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		asked.Add(1)
		stalled(response, request)
	}))
	defer server.Close()
	impatient := fetcher{patience: patience{idle: 200 * time.Millisecond}}

	_, err := impatient.fetchText(t.Context(), server.URL)

	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("no data for 200ms")))
	NewWithT(t).Expect(asked.Load()).To(BeNumerically(">", retries))
}

func TestMacOSHearsAtOnceThatThereAreNoBuilds(t *testing.T) {
	finder := withoutConda(t, &releaseServer{mishap: func(http.ResponseWriter, *http.Request) bool {
		t.Error("the server was asked")
		return false
	}})
	finder.system = "darwin"

	_, err := finder.Nearest(t.Context(), minor(29), quiet)

	NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring("not for macOS"), ContainSubstring("--provider kind"))))
}
