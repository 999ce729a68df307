package snapshot

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
)

// restartingAPI answers in memory, so that minutes of outage can pass on synctest's clock.
type restartingAPI struct {
	// status is 0 while nothing listens.
	status atomic.Int32
	// ready makes /readyz pass whatever the status.
	ready atomic.Bool
}

func (a *restartingAPI) RoundTrip(request *http.Request) (*http.Response, error) {
	status := int(a.status.Load())
	if status == 0 {
		return nil, syscall.ECONNREFUSED
	}
	if request.URL.Path == "/readyz" && a.ready.Load() {
		status = http.StatusOK
	}
	body := `{"metadata":{"resourceVersion":"1"},"items":[{"metadata":{"name":"only"}}]}`
	if request.URL.Query().Has("watch") {
		body = "" // it ends at once, in good order
	}
	return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func TestARefusalIsDoubtedHoweverLongTheServerWasAway(t *testing.T) {
	for status, coverage := range map[int32]Coverage{http.StatusForbidden: Forbidden, http.StatusNotFound: NotServed} {
		synctest.Test(t, func(t *testing.T) {
			g, api := NewWithT(t), &restartingAPI{}
			live, err := Watch(t.Context(), &rest.Config{Host: "http://localhost", Transport: api}, "Node")
			g.Expect(err).NotTo(HaveOccurred())
			after := func(status int32, span time.Duration) *Snapshot {
				api.status.Store(status)
				time.Sleep(span)
				return live.Snapshot()
			}
			g.Expect(after(http.StatusOK, time.Minute).Stale()).To(Succeed())

			for range 2 { // a server may fail its first start
				after(0, 10*time.Minute)
				starting := after(status, 45*time.Second)
				g.Expect(starting.Coverage("Node")).To(Equal(Complete))
				g.Expect(starting.Stale()).To(HaveOccurred())
			}

			refused := after(status, time.Minute)
			g.Expect(refused.Coverage("Node")).To(Equal(coverage))
			g.Expect(refused.Stale()).To(Succeed())
			g.Expect(after(http.StatusOK, time.Minute).Coverage("Node")).To(Equal(Complete))
		})
	}
}

func TestAFirstRefusalIsDoubtedOnlyWhileTheServerMayBeStarting(t *testing.T) {
	for name, server := range map[string]struct {
		away, refusing time.Duration
		ready          bool
		want           Coverage
	}{
		"it was never away":   {refusing: time.Millisecond, want: Forbidden},
		"it is starting":      {away: 10 * time.Second, refusing: 45 * time.Second, want: NotCaptured},
		"it has started":      {away: 10 * time.Second, refusing: 5 * time.Second, ready: true, want: Forbidden},
		"it never gets ready": {away: 10 * time.Second, refusing: 2 * time.Minute, want: Forbidden},
	} {
		synctest.Test(t, func(t *testing.T) {
			g, api := NewWithT(t), &restartingAPI{}
			api.ready.Store(server.ready)
			if server.away == 0 {
				api.status.Store(http.StatusForbidden)
			}
			live, err := Watch(t.Context(), &rest.Config{Host: "http://localhost", Transport: api}, "Node")
			g.Expect(err).NotTo(HaveOccurred())
			time.Sleep(server.away)
			api.status.Store(http.StatusForbidden)
			time.Sleep(server.refusing)

			g.Expect(live.Snapshot().Coverage("Node")).To(Equal(server.want), name)
			g.Expect(live.Snapshot().Stale() != nil).To(Equal(server.want == NotCaptured), name)
		})
	}
}
