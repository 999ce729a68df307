package probe

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/suites/internal/invariant"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

type switchable struct {
	*httptest.Server
	status, requests, connections atomic.Int32
}

func serve(t *testing.T) *switchable {
	s := &switchable{}
	s.status.Store(http.StatusOK)
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
		s.requests.Add(1)
		response.WriteHeader(int(s.status.Load()))
	}))
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}
	s.Start()
	t.Cleanup(s.Close)
	return s
}

func TestOutagesAreToldFromOurOwn(t *testing.T) {
	g, began := NewWithT(t), time.Now()
	recorder, shop, control := newTimeline(t), serve(t), serve(t)
	var running sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	defer running.Wait()
	defer stop()
	open := func() (kinds []timeline.Kind) {
		for _, interval := range recorder.Since(began).Intervals {
			if interval.To.IsZero() && interval.Kind != timeline.Sampled {
				kinds = append(kinds, interval.Kind)
			}
		}
		return kinds
	}
	shop.status.Store(http.StatusServiceUnavailable)
	control.status.Store(http.StatusBadGateway)
	g.Expect(startSampling(ctx, recorder, &running, "shop", urlBackend(shop.URL, false), urlBackend(control.URL, false))).To(Succeed())
	g.Eventually(open, time.Minute).Should(Equal([]timeline.Kind{timeline.Unsampled, timeline.Unsampled}))
	strict := invariant.DisruptionLimit{Limit: scenario.Limit[time.Duration]{Fail: new(time.Duration(0))}}
	judged := func() invariant.Verdict {
		_, verdict := invariant.Hop{
			Window: recorder.Since(began), Cluster: sample.Healthy().Snapshot(),
		}.Disruption("shop", timeline.ReusedConnections, strict)
		return verdict
	}
	g.Expect(judged().Skipped).To(ContainSubstring("control URL"))

	control.status.Store(http.StatusOK)
	g.Eventually(open, time.Minute).Should(Equal([]timeline.Kind{timeline.Outage, timeline.Outage}))
	shop.status.Store(http.StatusFound)
	g.Eventually(open, time.Minute).Should(BeEmpty())
	g.Expect(judged().Findings).To(ConsistOf(And(HaveField("Fails", true), HaveField("Message", ContainSubstring("503")))))
	g.Expect(shop.connections.Load()).To(And(BeNumerically(">", 2), BeNumerically("<", shop.requests.Load())))
}

func TestWhoseErrorItIs(t *testing.T) {
	dial := func(err error) error { return &net.OpError{Op: "dial", Err: os.NewSyscallError("connect", err)} }
	NewWithT(t).Expect([]bool{
		isLocal(dial(syscall.ENETUNREACH)), isLocal(&net.OpError{Op: "dial", Err: &net.DNSError{}}),
		isLocal(&net.OpError{Op: "proxyconnect", Err: dial(syscall.ECONNREFUSED)}),
		isLocal(dial(syscall.ECONNREFUSED)), isLocal(context.DeadlineExceeded),
	}).To(Equal([]bool{true, true, true, false, false}))
}

func newTimeline(t *testing.T) *timeline.Recorder {
	recorder, err := timeline.Record(filepath.Join(t.TempDir(), "timeline"), timeline.Journal{}, time.Now, nil)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { NewWithT(t).Expect(recorder.Close()).To(Succeed()) })
	return recorder
}
