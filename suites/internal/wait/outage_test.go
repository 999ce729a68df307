package wait

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// flakyAPI serves nodes in two pages, and does on cue what a real API server cannot be made to.
type flakyAPI struct {
	expire chan struct{}
	status atomic.Int32
	lists  atomic.Int32
}

func (a *flakyAPI) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	switch query := request.URL.Query(); {
	case a.status.Load() != 0:
		response.WriteHeader(int(a.status.Load()))
	case query.Has("watch"):
		_ = http.NewResponseController(response).Flush()
		select {
		case <-a.expire:
			fmt.Fprint(response, `{"type":"ERROR","object":{"kind":"Status","code":410,"reason":"Expired"}}`)
		case <-request.Context().Done():
		}
	case query.Has("continue"):
		fmt.Fprintf(response, `{"metadata":{"resourceVersion":"1"},"items":[{"metadata":{"name":"list-%d"}}]}`, a.lists.Add(1))
	default:
		fmt.Fprint(response, `{"metadata":{"continue":"more"},"items":[{"metadata":{"name":"first-page"}}]}`)
	}
}

func TestStaleStateIsNeverJudged(t *testing.T) {
	g, api := NewWithT(t), &flakyAPI{expire: make(chan struct{})}
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	live, err := snapshot.Watch(t.Context(), &rest.Config{Host: server.URL}, "Node")
	g.Expect(err).NotTo(HaveOccurred())
	current := func() ([]*corev1.Node, error) {
		cluster := live.Snapshot()
		return snapshot.All[*corev1.Node](cluster), cluster.Stale()
	}
	g.Eventually(current, time.Minute).Should(HaveExactElements(HaveField("Name", "first-page"), HaveField("Name", "list-1")))

	// A starting API server answers 404 for what it served a moment ago.
	api.status.Store(http.StatusNotFound)
	api.expire <- struct{}{}
	g.Eventually(func() error { return live.Snapshot().Stale() }, time.Minute).Should(MatchError(ContainSubstring("could not find")))
	stale, waiter := live.Snapshot(), NewWaiter(converge.Target{}, scenario.Timings{Stall: time.Second})
	g.Expect(stale.Coverage("Node")).To(Equal(snapshot.Complete))
	g.Expect(waiter.Observe(stale).Ending).To(BeEmpty())
	g.Expect(waiter.Observe(stale.At(stale.Time().Add(20 * time.Minute))).Ending).To(BeEmpty())
	g.Expect(waiter.Observe(stale.At(stale.Time().Add(time.Hour)))).
		To(And(HaveField("Ending", report.Blind), HaveField("Causes", BeEmpty())))

	// A simulated cluster's API server is real, and on a busy machine it restarts slowly.
	simulated := sample.Healthy()
	simulated.ClusterVersion().Annotations = map[string]string{platform.SimulatedAnnotation: "true"}
	waiter = NewWaiter(converge.Target{}, scenario.Timings{Stall: time.Second})
	waiter.Observe(simulated.Snapshot().At(stale.Time()))
	waiter.Observe(stale)
	g.Expect(waiter.Observe(stale.At(stale.Time().Add(2 * time.Minute))).Ending).To(BeEmpty())
	g.Expect(waiter.Observe(stale.At(stale.Time().Add(4 * time.Minute))).Ending).To(Equal(report.Blind))

	api.status.Store(0)
	g.Eventually(current, time.Minute).Should(HaveExactElements(HaveField("Name", "first-page"), HaveField("Name", "list-2")))
}
