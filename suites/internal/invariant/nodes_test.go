package invariant

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

const outsideUpdate = "node-unready-outside-update"

func TestANodeMayFlapOnlyInsideItsUpdate(t *testing.T) {
	const once = "node-unready"
	worker := snapshot.Ref{Kind: "Node", Name: "worker-0"}
	oneMaster := func(h *hop) {
		delete(h.Cluster, snapshot.Ref{Kind: "Node", Name: "master-1"})
		delete(h.Cluster, snapshot.Ref{Kind: "Node", Name: "master-2"})
	}
	expectTrips(t, map[string]trips{
		"each node reboots, slowly": {func(h *hop) { h.updates(25*time.Minute, "worker-0", "worker-1")() }, nil},
		"a second flap inside it": {func(h *hop) {
			h.updating("worker-0", func() { h.reboot("worker-0", time.Minute); h.flap(); h.flap() })
		}, found{once: "flakes worker-0"}},
		"a second boot inside it": {func(h *hop) {
			h.updating("worker-0", func() { h.reboot("worker-0", time.Minute); h.reboot("worker-0", time.Minute) })
		}, found{once: "fails worker-0"}},
		"a second boot of the only master": {func(h *hop) {
			oneMaster(h)
			h.updates(time.Minute, "master-0", "master-0")()
		}, found{once: "fails master-0"}},
		"boots that only their IDs show": {func(h *hop) {
			for _, id := range []string{"a", "b"} {
				h.Node("worker-1").Status.NodeInfo.BootID = id
				h.lasts(time.Minute)
			}
		}, found{once: "fails worker-1"}},
		"a boot ID that is missing for a while": {func(h *hop) {
			for _, id := range []string{"a", "", "a"} {
				h.Node("worker-1").Status.NodeInfo.BootID = id
				h.lasts(time.Minute)
			}
		}, nil},
		"a flap between the uncordon and currentConfig": {func(h *hop) {
			h.Node("worker-0").Annotations[platform.DesiredConfigAnnotation] = "next"
			h.flap()
		}, nil},
		"a flap of a node that someone has cordoned": {func(h *hop) {
			h.Node("worker-0").Spec.Unschedulable = true
			h.flap()
		}, nil},
		"a flap with no update": {func(h *hop) { h.flap() }, found{outsideUpdate: "fails worker-0"}},
		"a flap after it": {
			func(h *hop) { h.update("worker-0", time.Minute); h.flap() }, found{once: "flakes worker-0", outsideUpdate: "fails worker-0"},
		},
		"a flap in another node's update": {
			func(h *hop) { h.updating("master-0", func() { h.flap() }) }, found{outsideUpdate: "fails worker-0"},
		},
		"a flap of a node that is then removed": {func(h *hop) {
			h.flap()
			delete(h.Cluster, worker)
		}, found{outsideUpdate: "flakes worker-0"}},
		"the reboot that hopcheck asked for": {func(h *hop) {
			h.recorder.Add(timeline.Interval{Kind: timeline.Action, Object: worker, Detail: timeline.Reboot, From: h.now, To: h.now})
			h.reboot("worker-0", time.Minute)
			h.update("worker-0", time.Minute)
		}, nil},
		"a flap as the only API server comes back": {func(h *hop) {
			oneMaster(h)
			h.recorder.Add(timeline.Interval{Kind: timeline.Blind, From: h.now.Add(-time.Minute), To: h.now})
			h.flap()
		}, found{outsideUpdate: "flakes worker-0"}},
		"a flap while the only API server is up": {func(h *hop) { oneMaster(h); h.flap() }, found{outsideUpdate: "fails worker-0"}},
		"a flap on plain Kubernetes": {func(h *hop) {
			delete(h.Cluster, snapshot.RefTo(h.ClusterVersion()))
			h.flap()
		}, found{outsideUpdate: "flakes worker-0"}},

		"a flap in a gap":         {func(h *hop) { h.unobserved(func() { h.flap() }) }, found{outsideUpdate: "fails worker-0"}},
		"a whole update in a gap": {func(h *hop) { h.unobserved(h.updates(time.Minute, "worker-0")) }, nil},
		"the end of an update in a gap": {func(h *hop) {
			node := h.Node("worker-0")
			node.Spec.Unschedulable = true
			h.lasts(time.Minute)
			h.unobserved(func() { h.flap(); node.Spec.Unschedulable = false })
		}, nil},
		"a node that is joining after a gap": {func(h *hop) {
			h.unobserved(func() { h.AddNode("worker-2", "4.17.5"); h.setReady("worker-2", corev1.ConditionFalse) })
		}, nil},
	})
}

func TestTheLimitOnFlapsOutsideAnUpdate(t *testing.T) {
	g, h := NewWithT(t), newHop(t)
	h.flap()
	j := h.seen()

	j.Limits.NodeUnreadyOutsideUpdate = scenario.Limit[int]{Fail: new(1)}

	g.Expect(tripped(j)).To(Equal(found{outsideUpdate: "flakes worker-0"}))
}

func TestTheNewerChecksDoNotPassWhatWasNotSeen(t *testing.T) {
	g, h := NewWithT(t), newHop(t)
	h.finishUpdate("4.21.3", func() {})
	names := []string{outsideUpdate, "operator-progressing", "installer-failures"}
	for _, name := range names {
		g.Expect(verdictOf(name, h.seen())).To(HaveField("Note", ContainSubstring("were watched")), name)
	}

	h.unobserved(h.waits(time.Minute))

	for _, name := range names {
		g.Expect(verdictOf(name, h.seen())).To(HaveField("Skipped", HavePrefix("incomplete")), name)
	}
}
