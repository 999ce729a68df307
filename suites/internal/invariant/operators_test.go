package invariant

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
)

// degradedDuring has an operator degraded for as long as something else takes.
func (h *hop) degradedDuring(operator string, play func()) {
	h.becomes(operator, "Degraded=True", "NodeController_MasterNodesReady")
	play()
	h.becomes(operator, "Degraded=False", "")
	h.lasts(time.Minute)
}

func (h *hop) unavailableDuring(operator string, play func()) {
	h.becomes(operator, "Available=False", "NoPods")
	play()
	h.becomes(operator, "Available=True", "")
	h.lasts(time.Minute)
}

func (h *hop) waits(span time.Duration) func() { return func() { h.lasts(span) } }

func (h *hop) updates(rebootTakes time.Duration, nodes ...string) func() {
	return func() {
		for _, node := range nodes {
			h.update(node, rebootTakes)
		}
	}
}

func TestAnOperatorIsJudgedByEachSpell(t *testing.T) {
	const unavailable, degraded = "operator-unavailable", "operator-degraded"
	expectTrips(t, map[string]trips{
		"a blip":                 {func(h *hop) { h.unavailableDuring("dns", h.waits(time.Second)) }, found{unavailable: "flakes dns"}},
		"unavailable for 10 min": {func(h *hop) { h.unavailableDuring("dns", h.waits(10*time.Minute)) }, found{unavailable: "flakes dns"}},
		"unavailable for 11 min": {func(h *hop) { h.unavailableDuring("dns", h.waits(11*time.Minute)) }, found{unavailable: "fails dns"}},
		"degraded for 11 min":    {func(h *hop) { h.degradedDuring("etcd", h.waits(11*time.Minute)) }, found{degraded: "fails etcd"}},
		"six short spells": {func(h *hop) {
			for range 6 {
				h.degradedDuring("dns", h.waits(8*time.Minute))
			}
		}, found{degraded: "flakes dns"}},
		"a long spell among short ones": {func(h *hop) {
			for _, minutes := range []time.Duration{1, 12, 1} {
				h.degradedDuring("dns", h.waits(minutes*time.Minute))
			}
		}, found{degraded: "fails dns"}},
		"one spell on both sides of a gap": {func(h *hop) {
			h.unavailableDuring("dns", func() {
				h.lasts(4 * time.Minute)
				h.unobserved(h.waits(3 * time.Minute))
				h.lasts(3 * time.Minute)
			})
		}, found{unavailable: "fails dns"}},
	})
}

func TestANodesUpdateAccountsForSomeSpells(t *testing.T) {
	const unavailable, degraded = "operator-unavailable", "operator-degraded"
	masters := []string{"master-0", "master-1", "master-2"}
	expectTrips(t, map[string]trips{
		"three slow reboots": {func(h *hop) {
			for _, master := range masters {
				h.degradedDuring("etcd", h.updates(20*time.Minute, master))
			}
		}, found{degraded: "flakes etcd"}},
		"three slow reboots in one spell": {
			func(h *hop) { h.degradedDuring("etcd", h.updates(20*time.Minute, masters...)) }, found{degraded: "flakes etcd"},
		},
		"machine-config waits for them": {
			func(h *hop) {
				h.degradedDuring("machine-config", h.updates(20*time.Minute, masters...))
			}, found{degraded: "flakes machine-config"},
		},
		"another operator, for one of them": {
			func(h *hop) { h.degradedDuring("ingress", h.updates(20*time.Minute, "master-0")) }, found{degraded: "flakes ingress"},
		},
		"another operator, for all of them": {
			func(h *hop) { h.degradedDuring("ingress", h.updates(20*time.Minute, masters...)) }, found{degraded: "fails ingress"},
		},
		"a spell that outlasts the update": {func(h *hop) {
			h.degradedDuring("etcd", func() { h.update("master-0", 5*time.Minute); h.lasts(11 * time.Minute) })
		}, found{degraded: "fails etcd"}},
		"an arbiter's reboot": {func(h *hop) {
			h.AddNode("arbiter-0", "4.17.5")
			h.degradedDuring("etcd", h.updates(20*time.Minute, "arbiter-0"))
		}, found{degraded: "flakes etcd"}},
		"a worker's reboot, for etcd": {
			func(h *hop) { h.degradedDuring("etcd", h.updates(20*time.Minute, "worker-0")) }, found{degraded: "fails etcd"},
		},
		"a worker's reboot, for a DaemonSet's operator": {
			func(h *hop) { h.degradedDuring("dns", h.updates(20*time.Minute, "worker-0")) }, found{degraded: "flakes dns"},
		},
		"a hosted worker that is labelled as a master": {func(h *hop) {
			h.infrastructure().ControlPlaneTopology = configv1.ExternalTopologyMode
			h.degradedDuring("ingress", h.updates(20*time.Minute, "master-0"))
		}, found{degraded: "fails ingress"}},
		"an outage, which three masters should not have": {
			func(h *hop) { h.unavailableDuring("ingress", h.updates(17*time.Minute, "master-0")) }, found{unavailable: "fails ingress"},
		},
		"the operator that counts the masters": {func(h *hop) {
			h.AddOperator(machineSetOperator)
			h.unavailableDuring(machineSetOperator, h.updates(17*time.Minute, "master-0"))
		}, found{unavailable: "flakes " + machineSetOperator}},
		"a master's update in a gap": {func(h *hop) {
			h.degradedDuring("etcd", func() { h.unobserved(h.updates(20*time.Minute, "master-0")) })
		}, found{degraded: "flakes etcd"}},
	})
}

func TestEachReasonHasAFindingOfItsOwn(t *testing.T) {
	g, h := NewWithT(t), newHop(t)
	h.degradedDuring("etcd", h.updates(20*time.Minute, "master-0"))
	h.becomes("etcd", "Degraded=True", "Defragmenting")
	h.lasts(time.Minute)

	g.Expect(h.seen().degraded().Findings).To(HaveExactElements(
		And(HaveField("Reason", "NodeController_MasterNodesReady"), HaveField("Message", ContainSubstring("update accounts for 22m1s"))),
		And(HaveField("Reason", "Defragmenting"), HaveField("Impaired", time.Minute)),
	))
}
