package invariant

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

func TestOnlyANodeThatFailsUnannouncedMayHaveBeenDownEarlier(t *testing.T) {
	second := func(n int) time.Time { return sample.Now().Add(time.Duration(n) * time.Second) }
	node := func(kind timeline.Kind, name string, from, to int) timeline.Interval {
		return timeline.Interval{Kind: kind, Object: snapshot.Ref{Kind: "Node", Name: name}, From: second(from), To: second(to)}
	}
	link := func(kind timeline.Kind, link timeline.Link, from, to int) timeline.Interval {
		return timeline.Interval{
			Kind: kind, Object: timeline.Backend(timeline.PodNetwork), Detail: link.Detail(), From: second(from), To: second(to),
		}
	}
	there := timeline.Link{Node: "worker-0", From: "10.0.0.1", To: "10.0.1.1"}
	back := timeline.Link{Node: "worker-1", From: "10.0.1.1", To: "10.0.0.1"}

	// In a hop of 300 s, worker-1 does not answer from 80 s on, and is reported unready from 130 s to 140 s.
	for name, test := range map[string]struct {
		update       timeline.Interval
		out, sampled float64
	}{
		"it was cordoned first":      {node(timeline.Cordoned, "worker-1", 120, 140), 40, 270},
		"it updates without a drain": {node(timeline.Updating, "worker-1", 120, 140), 40, 270},
		"it was just uncordoned":     {node(timeline.Cordoned, "worker-1", 120, 125), 40, 270},
		"it was cordoned afterwards": {node(timeline.Cordoned, "worker-1", 131, 140), 0, 220},
		"its update was long over":   {node(timeline.Cordoned, "worker-1", 10, 20), 0, 200},
		"another node was cordoned":  {node(timeline.Cordoned, "master-0", 120, 140), 0, 220},
	} {
		t.Run(name, func(t *testing.T) {
			window := timeline.Window{From: second(0), To: second(300), Intervals: []timeline.Interval{
				link(timeline.Sampled, there, 0, 300),
				link(timeline.Sampled, back, 0, 300),
				link(timeline.Unanswered, there, 80, 140),
				node(timeline.Unready, "worker-1", 130, 140),
				test.update,
			}}
			inside := Hop{Window: window, Cluster: sample.Healthy().Snapshot()}.FromInside(timeline.PodNetwork)

			measured, _ := inside.Disruption(timeline.PodNetwork, timeline.NewConnections, DisruptionLimit{})

			NewWithT(t).Expect(measured).To(And(HaveField("Seconds", test.out), HaveField("SampledSeconds", test.sampled)))
		})
	}
}
