package programs

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/hopcheck/hopcheck/e2e/release"
)

func program(version string) string { return "#!/bin/sh\necho Kubernetes v" + version + "\n" }

func minor(y int) release.Minor { return release.Minor{X: 1, Y: y} }

func quiet(string) {}

// releaseServer is laid out like the official one, and holds only 1.29.15.
type releaseServer struct {
	corrupt   bool
	downloads atomic.Int32
	// mishap answers in the server's place if it returns true.
	mishap func(response http.ResponseWriter, request *http.Request) bool
}

func (s *releaseServer) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	switch name := request.URL.Path; {
	case s.mishap != nil && s.mishap(response, request):
	case name == "/release/stable-1.29.txt":
		fmt.Fprint(response, "v1.29.15")
	case !strings.HasPrefix(name, "/release/v1.29.15/bin/"):
		http.NotFound(response, request)
	case path.Ext(name) == ".sha256":
		fmt.Fprintf(response, "%x", sha256.Sum256([]byte(program("1.29.15"))))
	case s.corrupt:
		fmt.Fprint(response, program("1.29.15")+"# changed on the way\n")
	default:
		s.downloads.Add(1)
		fmt.Fprint(response, program("1.29.15"))
	}
}

// withoutConda gives a finder whose only source is the server.
func withoutConda(t *testing.T, server *releaseServer) Finder {
	t.Helper()
	t.Setenv("PATH", t.TempDir())
	listening := httptest.NewServer(server)
	t.Cleanup(listening.Close)
	return Finder{Cache: t.TempDir(), DownloadURL: listening.URL, patience: patience{idle: time.Minute, pause: time.Millisecond}}
}

func TestConcurrentRunsDownloadOnce(t *testing.T) {
	g, server := NewWithT(t), &releaseServer{}
	finder := withoutConda(t, server)
	var runs errgroup.Group
	var steps atomic.Int32
	for range 6 {
		runs.Go(func() error {
			set, err := finder.Nearest(t.Context(), minor(29), func(string) { steps.Add(1) })
			if err == nil {
				_, err = inspect(t.Context(), set.Dir)
			}
			return err
		})
	}
	g.Expect(runs.Wait()).To(Succeed())
	g.Expect(server.downloads.Load()).To(BeEquivalentTo(len(names())))
	g.Expect(steps.Load()).To(BeNumerically(">=", len(names())))
}

func TestAWrongChecksumIsRefusedAndNotKept(t *testing.T) {
	finder := withoutConda(t, &releaseServer{corrupt: true})
	_, err := finder.Nearest(t.Context(), minor(29), quiet)
	NewWithT(t).Expect(err).To(MatchError(errCorrupt))
	NewWithT(t).Expect(filepath.Glob(filepath.Join(finder.Cache, "kubernetes", "1.*"))).To(BeEmpty())
}

func TestTheNearestMinorStandsIn(t *testing.T) {
	set, err := withoutConda(t, &releaseServer{}).Nearest(t.Context(), minor(27), quiet)
	NewWithT(t).Expect(set.Version.String(), err).To(Equal("1.29.15"))
}

func TestWithNoSourceItSaysWhatToInstall(t *testing.T) {
	_, err := withoutConda(t, &releaseServer{}).Nearest(t.Context(), minor(20), quiet)
	NewWithT(t).Expect(err).
		To(MatchError(And(ContainSubstring("Kubernetes 1.20"), ContainSubstring("404"), ContainSubstring("Install micromamba"))))
}

func TestTheUsersFolderComesFirst(t *testing.T) {
	g, server := NewWithT(t), &releaseServer{}
	finder := withoutConda(t, server)
	finder.Folder = t.TempDir()
	g.Expect(finder.Nearest(t.Context(), minor(29), quiet)).Error().To(MatchError(ContainSubstring("no kube-apiserver in or under")))

	dir := filepath.Join(finder.Folder, "kubernetes", "server", "bin")
	g.Expect(os.MkdirAll(dir, 0o755)).To(Succeed())
	for _, name := range names() {
		g.Expect(os.WriteFile(filepath.Join(dir, name), []byte(program("1.29.1")), 0o755)).To(Succeed())
	}
	g.Expect(finder.Nearest(t.Context(), minor(29), quiet)).To(HaveField("Dir", dir))
	g.Expect(server.downloads.Load()).To(BeZero())
}
