package invariant

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

func (h *hop) isOn(platform configv1.PlatformType, topology configv1.TopologyMode) {
	h.infrastructure().PlatformStatus.Type = platform
	h.infrastructure().ControlPlaneTopology = topology
}

// outage judges an hour in which a backend was out for so long.
func (h *hop) outage(backend string, out time.Duration, limit DisruptionLimit) Verdict {
	j := h.seen()
	j.To = j.From.Add(time.Hour)
	object := timeline.Backend(backend)
	j.Intervals = append(j.Intervals,
		timeline.Interval{Kind: timeline.Sampled, Object: object, Detail: timeline.NewConnections, From: j.From},
		timeline.Interval{Kind: timeline.Outage, Object: object, Detail: timeline.NewConnections, From: j.From, To: j.From.Add(out)})
	_, verdict := j.Disruption(backend, timeline.NewConnections, limit)
	return verdict
}

func finding(fails bool, text string) OmegaMatcher {
	return HaveField("Findings", ConsistOf(And(HaveField("Fails", fails), HaveField("Message", ContainSubstring(text)))))
}

func TestAnOutageFlakesAboveOriginsLine(t *testing.T) {
	const threeMasters = configv1.HighlyAvailableTopologyMode
	for _, c := range []struct {
		backend     string
		platform    configv1.PlatformType
		topology    configv1.TopologyMode
		flake, fail time.Duration
		source      string
	}{
		{"api", "Azure", threeMasters, 8, 60, "origin's limit for Azure"},
		{"api", "GCP", threeMasters, 10, 60, "origin's limit for GCP"},
		{"api", "AWS", threeMasters, 14, 60, "origin's limit for AWS, where kube-api had a P99 of 9.2s in 69 hops from 4.19 to 4.20"},
		{"api", "VSphere", threeMasters, 15, 60, "origin's limit for vSphere"},
		{"api", "BareMetal", threeMasters, 37, 74, "origin's limit for bare metal"},
		{"api", "BareMetal", "", 37, 74, "origin's limit for bare metal"},
		{"api", "None", configv1.HighlyAvailableArbiterMode, 12, 60, "two nodes with an arbiter"},
		{"api", "BareMetal", configv1.DualReplicaTopologyMode, 863, 1726, "two nodes with fencing"},
		{"api", "OpenStack", threeMasters, 5, 60, "origin has not measured"},
		{"api", "AWS", configv1.ExternalTopologyMode, 5, 60, "origin has not measured"},
		{"oauth-api", "BareMetal", threeMasters, 37, 74, "kube-api"},
		{"console", "GCP", threeMasters, 20, 60, "ingress-to-console"},
		{"workload", "GCP", threeMasters, 5, 60, "origin has not measured"},
		{"workload", "None", configv1.DualReplicaTopologyMode, 144, 288, "ingress-to-console"},
		{"load-balancer", "Azure", threeMasters, 11, 60, "service-load-balancer"},
		{"pod-network", "AWS", threeMasters, 6, 60, "pod-to-pod"},
		{"shop", "BareMetal", threeMasters, 5, 60, "origin has not measured"},
	} {
		t.Run(fmt.Sprint(c.backend, " ", c.platform, " ", c.topology), func(t *testing.T) {
			g, h := NewWithT(t), newHop(t)
			h.isOn(c.platform, c.topology)
			out := func(seconds time.Duration) Verdict {
				return h.outage(c.backend, seconds*time.Second, DisruptionLimit{})
			}

			g.Expect(out(c.flake)).To(And(HaveField("Findings", BeEmpty()), HaveField("Note", ContainSubstring(c.source))))
			g.Expect(out(c.flake + 1)).To(finding(false, c.source))
			g.Expect(out(c.fail)).To(finding(false, c.source))
			g.Expect(out(c.fail + 1)).To(finding(true, c.source))
		})
	}
}

func TestASingleNodesOutageFailsOnlyByALimitThatIsSet(t *testing.T) {
	g, h := NewWithT(t), newHop(t)
	h.isOn("None", configv1.SingleReplicaTopologyMode)
	limit := DisruptionLimit{Excuse: "the cluster has one API server"}

	g.Expect(h.outage("api", 40*time.Minute, limit)).To(And(HaveField("Findings", BeEmpty()), HaveField("Skipped", "")))
	g.Expect(h.outage("api", time.Hour, limit)).To(finding(false, "40m33s, origin's limit for a single node"))
	g.Expect(h.outage("workload", time.Hour, limit).Skipped).To(ContainSubstring("no default limit"))
	limit.Fail = new(10 * time.Minute)
	g.Expect(h.outage("api", 11*time.Minute, limit)).To(finding(true, "limit 10m0s"))
}

func TestTheScenariosLineReplacesOrigins(t *testing.T) {
	g, h := NewWithT(t), newHop(t)
	limit := DisruptionLimit{Limit: scenario.Limit[time.Duration]{Flake: new(2 * time.Second)}}

	g.Expect(h.outage("api", 3*time.Second, limit)).To(finding(false, "2s, the scenario's limit"))
}

func TestAHopFlakesAboveOriginsLimit(t *testing.T) {
	on := func(platform configv1.PlatformType) func(*hop) {
		return func(h *hop) { h.isOn(platform, configv1.HighlyAvailableTopologyMode) }
	}
	single := func(h *hop) { h.isOn("AWS", configv1.SingleReplicaTopologyMode) }
	for source, c := range map[string]struct {
		shape   func(*hop)
		minutes time.Duration
	}{
		"AWS":             {on("AWS"), 85},
		"bare metal":      {on("BareMetal"), 80},
		"GCP":             {on("GCP"), 90},
		"Azure":           {on("Azure"), 100},
		"vSphere":         {on("VSphere"), 95},
		"other platforms": {on("Nutanix"), 100},
		"a single node":   {single, 65},
		"a single node on an AWS metal instance": {func(h *hop) {
			single(h)
			h.Node("master-0").Labels[corev1.LabelInstanceTypeStable] = "m5.metal"
		}, 95},
		"s390x":                 {func(h *hop) { h.Node("master-2").Status.NodeInfo.Architecture = "s390x" }, 130},
		"AWS with OpenShiftSDN": {func(h *hop) { h.Add(&appsv1.DaemonSet{ObjectMeta: sample.Meta("openshift-sdn", "sdn")}) }, 95},
		"AWS, with 10m0s for each node past 6": {func(h *hop) {
			for i := range 3 {
				h.AddNode(fmt.Sprint("worker-new-", i), sample.Version)
			}
		}, 105},
	} {
		t.Run(source, func(t *testing.T) {
			g, h := NewWithT(t), newHop(t)
			c.shape(h)
			j := h.seen()

			j.To = j.From.Add(c.minutes * time.Minute)
			g.Expect(j.duration()).To(And(HaveField("Findings", BeEmpty()), HaveField("Note", HaveSuffix("origin's limit for "+source))))
			j.To = j.To.Add(time.Second)
			g.Expect(j.duration()).To(finding(false, "origin's limit for "+source))
			j.Redirected = true
			g.Expect(j.duration().Findings).To(BeEmpty())
		})
	}
}
