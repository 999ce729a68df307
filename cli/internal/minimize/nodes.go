package minimize

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// groupLabel marks the nodes that a step has chosen, for the steps after it.
const groupLabel = "hopcheck.io/node-group"

// nodeGroup is nodes that a workload cannot tell apart.
type nodeGroup struct {
	role   string
	labels map[string]string
	taints []corev1.Taint
	count  int
}

// nodesWith names nodes by a selector, since no two clusters have the same names.
func nodesWith(selector string) scenario.Objects {
	return scenario.Objects{APIVersion: "v1", Kind: "Node", Selector: new(scenario.Selector(selector))}
}

// roleOf gives the selector for nodes like this one.
func (d *draft) roleOf(node *corev1.Node) string {
	switch {
	case platform.IsArbiter(node):
		return platform.ArbiterLabel
	case platform.IsMaster(node) && !d.Capture.Hosted():
		return platform.MasterLabel
	}
	return workersOnly
}

const workersOnly = platform.WorkerLabel + ",!" + platform.MasterLabel

// lastingTaints gives those that keep pods off a node, and that no controller takes off again.
func lastingTaints(node *corev1.Node) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(taint corev1.Taint) bool {
		passing := strings.HasPrefix(taint.Key, "node.kubernetes.io/") || strings.HasSuffix(taint.Key, "ClusterAutoscaler")
		return passing || taint.Effect == corev1.TaintEffectPreferNoSchedule
	})
}

func hasOwnTaints(node *corev1.Node) bool {
	return slices.ContainsFunc(lastingTaints(node), func(taint corev1.Taint) bool { return !isRole(taint.Key) })
}

func (p *placement) groupOf(node *corev1.Node, tainted bool) nodeGroup {
	group := nodeGroup{role: p.roleOf(node), labels: map[string]string{}}
	for _, key := range slices.Sorted(maps.Keys(p.read)) {
		value, labelled := node.Labels[key]
		if labelled && (key != corev1.LabelHostname || slices.Contains(p.hosts, value)) {
			group.labels[p.nodeKey(key)] = p.names.value(key, value)
		}
	}
	if !tainted || !hasOwnTaints(node) {
		return group
	}
	// NoExecute would also throw out the pods of whoever else uses the cluster.
	for _, taint := range lastingTaints(node) {
		copied := corev1.Taint{
			Key:    p.names.key(taint.Key),
			Value:  p.names.value(taint.Key, taint.Value),
			Effect: corev1.TaintEffectNoSchedule,
		}
		if !slices.ContainsFunc(group.taints, func(other corev1.Taint) bool { return other.Key == copied.Key }) {
			group.taints = append(group.taints, copied)
		}
	}
	return group
}

// shapeNodes gives the cluster the captured groups of nodes, each no larger than the workload could fill.
func (p *placement) shapeNodes() {
	tainted := slices.ContainsFunc(p.nodes, hasOwnTaints) && p.needs("the nodes' taints")
	byTraits := map[string]*nodeGroup{}
	for _, node := range p.nodes {
		group := p.groupOf(node, tainted)
		traits := fmt.Sprint(group)
		if byTraits[traits] == nil {
			byTraits[traits] = &group
		}
		if group.role != workersOnly || byTraits[traits].count <= int(p.placeholder.replicas) {
			byTraits[traits].count++
		}
	}
	workers := 0
	for i, group := range sortedValues(byTraits) {
		if group.role == workersOnly {
			workers += group.count
		}
		p.markNodes(strconv.Itoa(i+1), group)
	}
	p.takeTopology()
	if p.topology() == "" || p.topology() == scenario.Hosted {
		workers = max(workers, 2) // the least that such a cluster has
	}
	p.scenario.Cluster.Workers = &workers
}

func (p *placement) markNodes(number string, group *nodeGroup) {
	if len(group.labels)+len(group.taints) == 0 {
		return
	}
	group.labels[groupLabel] = number
	chosen := scenario.Patch{Objects: nodesWith(group.role + ",!" + groupLabel), Limit: group.count}
	p.patch(preparing, "", chosen, `{"metadata":{"labels":%s}}`, group.labels)
	if len(group.taints) == 0 {
		return
	}
	when := preparing
	if p.placeholder.starts {
		when = restricting
	}
	p.patch(when, "", scenario.Patch{Objects: nodesWith(groupLabel + "=" + number)}, `{"spec":{"taints":%s}}`, group.taints)
}

func (d *draft) cordon() {
	node, known := d.Capture.Find(d.cause.Object).(*corev1.Node)
	if !known {
		d.obstacle = notCaptured
		return
	}
	d.root.Kind = "Node"
	if platform.IsArbiter(node) {
		d.takeTopology()
	}
	chosen := scenario.Patch{Objects: nodesWith(d.roleOf(node)), Limit: 1}
	d.patch(restricting, "The cause: a node that someone has cordoned.", chosen, `{"spec":{"unschedulable":true}}`)
}
