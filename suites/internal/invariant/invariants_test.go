package invariant

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

// hop plays states of a real-time cluster with three masters, and judges them with the defaults.
type hop struct {
	sample.Cluster
	recorder *timeline.Recorder
	now      time.Time
}

func newHop(t *testing.T) *hop {
	everything := func(*snapshot.Snapshot) func(string) bool { return func(string) bool { return true } }
	recorder, err := timeline.Record(filepath.Join(t.TempDir(), "timeline"), timeline.Journal{}, time.Now, everything)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { NewWithT(t).Expect(recorder.Close()).To(Succeed()) })
	h := &hop{Cluster: sample.Healthy(), recorder: recorder, now: sample.Now()}
	h.AddNode("master-1", sample.Version)
	h.AddNode("master-2", sample.Version)
	h.AddPod("openshift-dns", "dns", "worker-0").Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "dns", RestartCount: 40}}
	h.lasts(time.Minute)
	return h
}

func (h *hop) lasts(span time.Duration) {
	for _, object := range h.Cluster {
		object.SetUID(types.UID(object.GetName()))
	}
	h.recorder.Observe(h.Snapshot(), h.now)
	h.now = h.now.Add(span)
}

func (h *hop) reboot(name string, takes time.Duration) {
	ready := h.Node(name).Status.Conditions
	h.Down(name, 0)
	h.lasts(takes)
	h.Node(name).Status.Conditions, h.Node(name).Status.NodeInfo.BootID = ready, h.now.String()
	h.lasts(time.Minute)
}

func (h *hop) crash(times int32, reason string) {
	status := &sample.Get[*corev1.Pod](h.Cluster, "dns").Status.ContainerStatuses[0]
	status.RestartCount += times
	status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 255, Reason: reason}
	h.lasts(time.Minute)
}

func (h *hop) seen() Hop {
	window := h.recorder.Since(sample.Now().Add(time.Second))
	window.To = h.now
	return Hop{Window: window, Cluster: h.Snapshot()}
}

func tripped(j Hop) map[string]string {
	found := map[string]string{}
	for _, invariant := range Invariants() {
		if verdict := invariant.Judge(j); verdict.Fails() {
			found[invariant.Name] = "fails " + verdict.Findings[0].Object.Name
		} else if len(verdict.Findings) > 0 {
			found[invariant.Name] = "flakes " + verdict.Findings[0].Object.Name
		}
	}
	return found
}

func TestDefaultsForRealClusters(t *testing.T) {
	operator := func(name, state string, span time.Duration) func(*hop) {
		return func(h *hop) {
			h.BeginUpdate("nothing")
			h.SetOperator(name, state, "", "", 0)
			h.lasts(span)
		}
	}
	for name, c := range map[string]struct {
		play func(*hop)
		want map[string]string
	}{
		"each node reboots, slowly": {func(h *hop) { h.reboot("worker-0", 25*time.Minute); h.reboot("worker-1", 25*time.Minute) }, nil},
		"a node reboots twice":      {func(h *hop) { h.reboot("worker-0", time.Minute); h.reboot("worker-0", time.Minute) }, map[string]string{"node-unready": "fails worker-0"}},
		"reboots that only boot IDs show": {func(h *hop) {
			for _, id := range []string{"a", "b"} {
				h.Node("worker-1").Status.NodeInfo.BootID = id
				h.lasts(time.Minute)
			}
		}, map[string]string{"node-unready": "fails worker-1"}},
		"a node joins while another reboots": {func(h *hop) {
			h.AddNode("worker-2", sample.Version)
			h.Down("worker-2", 0)
			h.reboot("worker-0", 5*time.Minute)
		}, nil},
		"two workers are down":           {func(h *hop) { h.Drain("worker-1", 0); h.reboot("worker-0", 5*time.Minute) }, map[string]string{"nodes-down": "fails worker"}},
		"an operator blips":              {operator("dns", "Available=False", time.Second), map[string]string{"operator-unavailable": "flakes dns"}},
		"an operator is out":             {operator("dns", "Available=False", 21*time.Minute), map[string]string{"operator-unavailable": "fails dns"}},
		"degraded by a slow reboot":      {operator("etcd", "Degraded=True", 25*time.Minute), map[string]string{"operator-degraded": "flakes etcd"}},
		"degraded for long":              {operator("etcd", "Degraded=True", 41*time.Minute), map[string]string{"operator-degraded": "fails etcd"}},
		"machine-config takes its time":  {operator("machine-config", "Progressing=True", 80*time.Minute), nil},
		"slow is no failure":             {operator("dns", "Progressing=True", 5*time.Hour), map[string]string{"operator-slow": "flakes dns", "duration": "flakes version"}},
		"a container crashes":            {func(h *hop) { h.crash(2, "Error"); h.crash(2, "Error") }, map[string]string{"container-crashes": "fails dns"}},
		"a container goes with its node": {func(h *hop) { h.crash(4, "Unknown") }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHop(t)
			if c.play(h); c.want == nil {
				c.want = map[string]string{}
			}
			NewWithT(t).Expect(tripped(h.seen())).To(Equal(c.want))
		})
	}
}

func TestWhatCouldNotBeReadCountsAgainstNothing(t *testing.T) {
	g, h, api := NewWithT(t), newHop(t), httptest.NewServer(http.NotFoundHandler())
	api.Close()
	unreadable, err := snapshot.Watch(t.Context(), &rest.Config{Host: api.URL}, "Node")
	g.Expect(err).NotTo(HaveOccurred())
	h.SetOperator("dns", "Available=False", "", "", 0)
	h.lasts(time.Minute)
	h.recorder.Observe(unreadable.Snapshot(), h.now)
	h.now = h.now.Add(25 * time.Minute)
	h.lasts(time.Minute)
	g.Expect(h.seen().unavailable().Findings).To(ConsistOf(And(HaveField("Fails", false), HaveField("Message", HavePrefix("was unavailable for 2m0s")))))
}

func TestLimitsAndAllowances(t *testing.T) {
	g, h := NewWithT(t), newHop(t)
	h.reboot("worker-0", time.Minute)
	g.Expect(h.seen().RebootedOnce("worker")).To(ConsistOf(And(HaveField("Object.Name", "worker-1"), HaveField("Message", HavePrefix("rebooted 0 times")))))
	h.reboot("worker-0", time.Minute)
	j := h.seen()
	g.Expect(j.RebootedOnce("worker")).To(HaveLen(2))
	j.Limits.NodeUnready = scenario.Limit[int]{Fail: new(2)}
	g.Expect(tripped(j)).To(Equal(map[string]string{"node-unready": "flakes worker-0"}))
	j.Limits.NodeUnready = scenario.Limit[int]{Skip: true}
	g.Expect(j.unready().Skipped).NotTo(BeEmpty())
	j.Limits, j.Redirected = scenario.Invariants{}, true
	g.Expect(tripped(j)).To(BeEmpty())
}
