package invariant

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

func TestDefaultsForRealClusters(t *testing.T) {
	operator := func(name, state string, span time.Duration) func(*hop) {
		return func(h *hop) {
			h.BeginUpdate("nothing")
			h.SetOperatorCondition(name, state, "", "", 0)
			h.lasts(span)
		}
	}
	expectTrips(t, map[string]trips{
		"two workers are down": {
			func(h *hop) { h.Drain("worker-1", 0); h.update("worker-0", 5*time.Minute) }, found{"nodes-down": "fails worker"},
		},
		"a node joins while another updates": {func(h *hop) {
			h.AddNode("worker-2", sample.Version)
			h.Down("worker-2", 0)
			h.update("worker-0", 5*time.Minute)
		}, nil},
		"machine-config takes its time": {operator("machine-config", "Progressing=True", 80*time.Minute), nil},
		"slow is no failure": {
			operator("dns", "Progressing=True", 5*time.Hour), found{"operator-slow": "flakes dns", "duration": "flakes version"},
		},
		"a container exits four times": {
			func(h *hop) { h.crash(2, "Error"); h.crash(2, "Error") }, found{"container-crashes": "flakes dns"},
		},
		"a container exits five times": {
			func(h *hop) { h.crash(2, "Error"); h.crash(3, "Error") }, found{"container-crashes": "fails dns"},
		},
		"two pods of one name exit three times each": {func(h *hop) {
			h.crash(3, "Error")
			h.addDNSPod(0).UID = "successor"
			h.crash(3, "Error")
		}, found{"container-crashes": "flakes dns"}},
		"a container goes with its node": {func(h *hop) { h.crash(5, "Unknown") }, nil},
	})
}

func TestWhatCouldNotBeReadCountsAgainstNothing(t *testing.T) {
	g, h, api := NewWithT(t), newHop(t), httptest.NewServer(http.NotFoundHandler())
	api.Close()
	unreadable, err := snapshot.Watch(t.Context(), &rest.Config{Host: api.URL}, "Node")
	g.Expect(err).NotTo(HaveOccurred())
	h.SetOperatorCondition("dns", "Available=False", "", "", 0)
	h.lasts(time.Minute)
	h.recorder.Observe(unreadable.Snapshot(), h.now)
	h.now = h.now.Add(25 * time.Minute)
	h.lasts(time.Minute)
	g.Expect(h.seen().unavailable().Findings).
		To(ConsistOf(And(HaveField("Fails", false), HaveField("Message", HavePrefix("was unavailable for 2m0s")))))
}

func TestLimitsAndAllowances(t *testing.T) {
	g, h := NewWithT(t), newHop(t)
	h.update("worker-0", time.Minute)
	g.Expect(h.seen().RebootedOnce("worker")).
		To(ConsistOf(And(HaveField("Object.Name", "worker-1"), HaveField("Message", HavePrefix("rebooted 0 times")))))
	h.update("worker-0", time.Minute)
	j := h.seen()
	g.Expect(j.RebootedOnce("worker")).To(HaveLen(2))
	j.Limits.NodeUnready = scenario.Limit[int]{Fail: new(2)}
	g.Expect(tripped(j)).To(Equal(found{"node-unready": "flakes worker-0"}))
	j.Limits.NodeUnready = scenario.Limit[int]{Skip: true}
	g.Expect(j.unready().Skipped).NotTo(BeEmpty())
	j.Limits, j.Redirected = scenario.Invariants{}, true
	g.Expect(tripped(j)).To(BeEmpty())
}
