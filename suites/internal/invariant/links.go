package invariant

import (
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

const (
	// readinessLag is how long a node may have been down before it is reported unready.
	readinessLag = time.Minute
	// returnLag lets the network and the Services take up a node that is back.
	returnLag = 10 * time.Second
	// watchLag is how much later than its first eviction a cordon may be seen, since nodes and pods have a watch each.
	watchLag = 5 * time.Second
	// replacementLag is how long evicted pods may go unreplaced. The new kubelet restarts a lone control plane
	// just after its drain, and the controller manager must then be elected again.
	replacementLag = 3 * time.Minute
)

// FromInside gives the hop with the agents' samples of a backend in the form that Disruption judges. A sample counts
// only while the agents at both of its ends were running, on nodes that were not down. The outages are those of the
// node that had most, so that their length does not grow with the cluster.
func (h Hop) FromInside(backend string) Hop {
	inService := h.agentsInService()
	drained := h.dnsDrained()
	var sampled timeline.Spans
	outages, reasons := map[string]timeline.Spans{}, map[string]string{}
	for _, interval := range only(slices.Concat(h.Of(timeline.Sampled), h.Of(timeline.Unanswered)), timeline.Backend(backend)) {
		link, isLink := timeline.LinkOf(interval)
		if !isLink {
			continue
		}
		counted := h.Spans(interval).Within(inService[link.From][link.Node])
		targets := map[string]timeline.Spans{"DNS": counted.Without(drained)}
		if link.To != "" {
			targets = map[string]timeline.Spans{}
			for peer, running := range inService[link.To] {
				targets["the agent on "+peer] = counted.Within(running)
			}
		}
		for target, spans := range targets {
			if interval.Kind == timeline.Sampled {
				sampled = sampled.Union(spans)
			} else if len(spans) > 0 {
				outages[link.Node] = outages[link.Node].Union(spans)
				reasons[link.Node] = "the agent on " + link.Node + " got no answer from " + target
			}
		}
	}
	worst := ""
	for _, node := range slices.Sorted(maps.Keys(outages)) {
		if outages[node].Length() > outages[worst].Length() {
			worst = node
		}
	}
	h.Intervals = slices.Concat(
		h.Intervals, asIntervals(timeline.Sampled, backend, sampled, ""),
		asIntervals(timeline.Outage, backend, outages[worst], reasons[worst]))
	return h
}

// asIntervals marks them as inferred, since the agents went on sampling while hopcheck was stopped.
func asIntervals(kind timeline.Kind, backend string, spans timeline.Spans, message string) (intervals []timeline.Interval) {
	for _, span := range spans {
		intervals = append(intervals, timeline.Interval{
			Kind: kind, Object: timeline.Backend(backend), Detail: timeline.NewConnections, Message: message,
			Inferred: true, From: span.From, To: span.To,
		})
	}
	return intervals
}

// agentsInService says, by address and then by node, when an agent was running on a node that was not down.
func (h Hop) agentsInService() map[string]map[string]timeline.Spans {
	down := h.nodesDown()
	inService := map[string]map[string]timeline.Spans{}
	for _, interval := range h.Of(timeline.Sampled) {
		link, isLink := timeline.LinkOf(interval)
		if !isLink {
			continue
		}
		if inService[link.From] == nil {
			inService[link.From] = map[string]timeline.Spans{}
		}
		inService[link.From][link.Node] = inService[link.From][link.Node].Union(h.Spans(interval).Without(down[link.Node]))
	}
	return inService
}

// nodesDown says when each node was being updated, or was unready. Whether it should have been is for other checks to say.
func (h Hop) nodesDown() map[string]timeline.Spans {
	updated := h.nodesUpdated()
	down := maps.Clone(updated)
	for _, unready := range h.Of(timeline.Unready) {
		if unready.Object.Kind != "Node" {
			continue
		}
		node := unready.Object.Name
		// An update is announced before it takes a node down, so an outage that came earlier is not its doing.
		if !updated[node].Contains(unready.From) {
			unready.From = unready.From.Add(-readinessLag)
		}
		down[node] = down[node].Union(h.untilBack(unready))
	}
	return down
}

func (h Hop) nodesUpdated() map[string]timeline.Spans {
	updated := map[string]timeline.Spans{}
	for _, update := range slices.Concat(h.Of(timeline.Cordoned), h.Of(timeline.Updating)) {
		if update.Object.Kind == "Node" {
			updated[update.Object.Name] = updated[update.Object.Name].Union(h.untilBack(update))
		}
	}
	return updated
}

func (h Hop) untilBack(interval timeline.Interval) timeline.Spans {
	if !interval.To.IsZero() {
		interval.To = interval.To.Add(returnLag)
	}
	return h.Spans(interval)
}

// dnsDrained says when a drain was moving CoreDNS. kubeadm gives it no PDB, so one drain may evict all of its pods.
// OpenShift's DNS is a DaemonSet, which is not drained.
func (h Hop) dnsDrained() (drained timeline.Spans) {
	for _, unready := range slices.Concat(h.Of(timeline.Unready), h.Of(timeline.Troubled)) {
		pod := unready.Object
		began := timeline.Window{From: unready.From, To: unready.From.Add(watchLag), Intervals: h.Intervals}
		if pod.Namespace == metav1.NamespaceSystem && strings.HasPrefix(pod.Name, "coredns-") && len(began.Of(timeline.Cordoned)) > 0 {
			drained = drained.Union(h.untilBack(unready))
		}
	}
	return drained.Union(h.dnsUnreplaced(drained))
}

// dnsUnreplaced says how long the outages went on that began while CoreDNS was being drained.
func (h Hop) dnsUnreplaced(drained timeline.Spans) (unreplaced timeline.Spans) {
	for _, outage := range only(h.Of(timeline.Unanswered), timeline.Backend(timeline.DNS)) {
		allowed := timeline.Spans{{From: outage.From, To: outage.From.Add(replacementLag)}}
		beginning := timeline.Spans{{From: outage.From, To: outage.From.Add(watchLag)}}
		if len(beginning.Within(drained)) > 0 {
			unreplaced = unreplaced.Union(h.Spans(outage).Within(allowed))
		}
	}
	return unreplaced
}
