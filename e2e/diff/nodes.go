package diff

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hopcheck/hopcheck/internal/platform"
)

// Nodes have names of their own in each cluster, so they are compared as two groups.
const (
	controlPlane = "(control plane)"
	workers      = "(workers)"

	nodeVersions = "kubeletVersion osImage kernelVersion containerRuntimeVersion architecture"
)

func isNode(kind schema.GroupKind) bool { return kind == schema.GroupKind{Kind: "Node"} }

func (c *Cluster) nodes() []*unstructured.Unstructured {
	var nodes []*unstructured.Unstructured
	for name, object := range c.objects {
		if isNode(name.kind()) {
			nodes = append(nodes, object)
		}
	}
	return nodes
}

// nodeGroups sums up each group of nodes as the fields of one object.
func (c *Cluster) nodeGroups() map[string]map[string]any {
	members := map[string][]*unstructured.Unstructured{}
	for _, node := range c.nodes() {
		labels := sets.KeySet(node.GetLabels())
		group := workers
		if labels.HasAny(platform.RolePrefix+platform.Master, platform.RolePrefix+"control-plane") {
			group = controlPlane
		}
		members[group] = append(members[group], node)
	}
	groups := map[string]map[string]any{}
	for group, nodes := range members {
		groups[group] = summaryOf(nodes)
	}
	return groups
}

// summaryOf gives how many nodes there are, every version that one runs, and the names of the labels that all have.
func summaryOf(nodes []*unstructured.Unstructured) map[string]any {
	info := map[string]any{}
	for field := range strings.FieldsSeq(nodeVersions) {
		values := sets.New[string]()
		for _, node := range nodes {
			values.Insert(text(node.Object, "status", "nodeInfo", field))
		}
		info[field] = strings.Join(sets.List(values.Delete("")), ", ")
	}
	shared := sets.KeySet(nodes[0].GetLabels())
	for _, node := range nodes {
		shared = shared.Intersection(sets.KeySet(node.GetLabels()))
	}
	var labels []any
	for _, label := range slices.Sorted(maps.Keys(shared)) {
		labels = append(labels, label)
	}
	return map[string]any{"count": int64(len(nodes)), "nodeInfo": info, "labels": labels}
}
