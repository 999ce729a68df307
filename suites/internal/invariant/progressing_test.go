package invariant

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

func (h *hop) reports(operator, version string) {
	sample.Get[*configv1.ClusterOperator](h.Cluster, operator).Status.Versions[0].Version = version
}

// finishUpdate takes the operators to a version, and machine-config last. Each gives its version before it stops Progressing.
func (h *hop) finishUpdate(version string, withMachineConfig func()) {
	h.ClusterVersion().Status.Desired.Version = version
	for _, operator := range []string{"etcd", "ingress", "monitoring", "dns", "machine-config"} {
		h.becomes(operator, "Progressing=True", "Updating")
		h.lasts(time.Minute)
		if operator == "machine-config" {
			withMachineConfig()
		}
		h.reports(operator, version)
		h.lasts(time.Second)
		h.becomes(operator, "Progressing=False", "")
	}
	h.lasts(2 * time.Minute)
}

func (h *hop) progressAgain() {
	h.becomes("dns", "Progressing=True", "Reconciling")
	h.lasts(10 * time.Second)
	h.becomes("dns", "Progressing=False", "")
	h.lasts(10 * time.Second)
}

func TestAnOperatorThatProgressesAgain(t *testing.T) {
	fails, flakes := found{"operator-progressing": "fails dns"}, found{"operator-progressing": "flakes dns"}
	after := func(version string, play func(*hop)) func(*hop) {
		return func(h *hop) {
			h.finishUpdate(version, func() {})
			play(h)
		}
	}
	withWorker := func(h *hop) { h.updating("worker-0", h.progressAgain) }
	expectTrips(t, map[string]trips{
		"never":                        {after("4.21.3", func(*hop) {}), nil},
		"after machine-config":         {after("4.18.3", (*hop).progressAgain), fails},
		"with machine-config":          {func(h *hop) { h.finishUpdate("4.21.3", h.progressAgain) }, flakes},
		"with a worker, before 4.21":   {after("4.20.3", withWorker), flakes},
		"with a worker, from 4.21":     {after("4.21.3", withWorker), fails},
		"just after a worker":          {after("4.20.3", func(h *hop) { h.update("worker-0", time.Minute); h.progressAgain() }), flakes},
		"with a node that joins":       {after("4.20.3", func(h *hop) { h.AddNode("worker-2", "4.20.3"); h.progressAgain() }), flakes},
		"before machine-config begins": {func(h *hop) { h.progressAgain(); h.finishUpdate("4.21.3", func() {}) }, nil},
		"long after the last worker": {after("4.20.3", func(h *hop) {
			h.update("worker-0", time.Minute)
			h.lasts(2 * time.Minute)
			h.progressAgain()
		}), fails},
		"for a new target that came while machine-config was updating": {func(h *hop) {
			h.finishUpdate("4.21.3", func() {
				h.ClusterVersion().Status.Desired.Version = "4.21.4"
				h.becomes("dns", "Progressing=True", "Updating")
				h.lasts(time.Minute)
				h.reports("dns", "4.21.4")
				h.lasts(time.Second)
				h.becomes("dns", "Progressing=False", "")
			})
		}, nil},
		"in a gap": {after("4.21.3", func(h *hop) { h.unobserved(h.progressAgain) }), fails},
		"in a gap in which a worker updated": {
			after("4.21.3", func(h *hop) { h.unobserved(func() { h.update("worker-0", time.Minute); h.progressAgain() }) }), flakes,
		},
		"from a gap in which machine-config finished": {func(h *hop) {
			h.ClusterVersion().Status.Desired.Version = "4.21.3"
			h.reports("dns", "4.21.3")
			h.becomes("machine-config", "Progressing=True", "")
			h.lasts(time.Minute)
			h.unobserved(func() {
				h.becomes("dns", "Progressing=True", "Reconciling")
				h.reports("machine-config", "4.21.3")
				h.becomes("machine-config", "Progressing=False", "")
			})
		}, flakes},
	})
}

func TestWhenProgressingIsJudged(t *testing.T) {
	g, h := NewWithT(t), newHop(t)
	h.progressAgain()
	g.Expect(h.seen().progressing().Skipped).To(ContainSubstring("machine-config was not seen to update"))

	h.finishUpdate("4.21.3", func() {})
	h.progressAgain()
	j := h.seen()
	j.Limits.OperatorProgressing = scenario.Limit[time.Duration]{Fail: new(time.Minute)}
	g.Expect(tripped(j)).To(Equal(found{"operator-progressing": "flakes dns"}))

	delete(h.Cluster, snapshot.Ref{Kind: "Node", Name: "master-2"})
	g.Expect(tripped(h.seen())).To(Equal(found{"operator-progressing": "fails dns"}), "two masters are judged like three")
	delete(h.Cluster, snapshot.Ref{Kind: "Node", Name: "master-1"})
	g.Expect(h.seen().progressing().Skipped).To(ContainSubstring("one master"))
}
