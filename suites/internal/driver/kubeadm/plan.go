package kubeadm

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/change"
)

// Plan lists the changes of a hop in the order in which they are made. What runs on a node needs no permission in the cluster.
func (d *kubeadm) Plan(hop scenario.Hop, cluster *snapshot.Snapshot) []change.Change {
	parsed, _ := release.Parse(hop.To) // the path has been checked
	version := parsed.String()
	target := converge.Target{}.KeepingNodes(cluster)
	all := slices.Concat(target.Masters, target.Workers)
	nodes := unfinished(cluster, all, version)

	var changes []change.Change
	add := func(description string, needs ...change.Permission) {
		changes = append(changes, change.Change{Description: description, Needs: needs})
	}
	for _, node := range nodes {
		add(fmt.Sprintf("copy the programs and images of Kubernetes %s to node %s", version, node))
	}
	for _, node := range nodes {
		patchNode := change.Permission{Verb: "patch", Resource: corev1.Resource("nodes"), Name: node}
		add(fmt.Sprintf("run `kubeadm %s` on node %s", strings.Join(upgradeArgs(version, node == all[0]), " "), node))
		add(fmt.Sprintf("cordon node %s, and annotate it with %s", node, cordonAnnotation), patchNode)
		add(fmt.Sprintf("drain node %s, which also evicts pods without a controller and loses emptyDir data", node),
			change.Permission{Verb: "list", Resource: corev1.Resource("pods")},
			change.Permission{Verb: "get", Resource: corev1.Resource("pods")},
			change.Permission{Verb: "get", Resource: appsv1.Resource("daemonsets")},
			change.Permission{Verb: "create", Resource: corev1.Resource("pods"), Subresource: "eviction"})
		add(fmt.Sprintf("replace kubeadm, kubectl and the kubelet on node %s, and restart the kubelet", node))
		add(fmt.Sprintf("uncordon node %s, and remove the annotation", node), patchNode)
	}
	return changes
}
