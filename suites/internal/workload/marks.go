package workload

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/invariant"
)

// platformKey matches the labels and taints that follow a release, the hardware's drivers or a node's health.
var platformKey = regexp.MustCompile(`^(UpdateInProgress|\w+ClusterAutoscaler|node-role\.kubernetes\.io/master|` +
	`([^/]*\.)?(node\.kubernetes\.io|beta\.kubernetes\.io|openshift\.io|kubevirt\.io|nvidia\.com|k8s\.ovn\.org)/.*)$`)

const taintMark = "taint "

// Marks holds each node's labels and taints, in words.
type Marks map[string][]string

// MarksOf leaves out those that the platform changes by itself.
func MarksOf(cluster *snapshot.Snapshot) Marks {
	marks := Marks{}
	for _, node := range snapshot.All[*corev1.Node](cluster) {
		found := []string{}
		for key, value := range node.Labels {
			if !platformKey.MatchString(key) {
				found = append(found, "label "+key+"="+value)
			}
		}
		for _, taint := range node.Spec.Taints {
			// kubeadm swaps the master taint for the control-plane one in 1.24 and 1.25.
			if !platformKey.MatchString(taint.Key) && taint.Key != "node-role.kubernetes.io/control-plane" {
				found = append(found, taintMark+taint.ToString())
			}
		}
		slices.Sort(found)
		marks[node.Name] = found
	}
	return marks
}

// Kept judges the nodes that were there before and still are. A new label is no fault: releases add them.
func (before Marks) Kept(cluster *snapshot.Snapshot) (verdict invariant.Verdict) {
	after, compared := MarksOf(cluster), false
	for _, node := range snapshot.All[*corev1.Node](cluster) {
		had, existed := before[node.Name]
		if !existed {
			continue
		}
		compared = true
		for _, mark := range had {
			if !slices.Contains(after[node.Name], mark) {
				verdict.Fail(snapshot.RefTo(node), "lost its %s", mark)
			}
		}
		for _, mark := range after[node.Name] {
			if strings.HasPrefix(mark, taintMark) && !slices.Contains(had, mark) {
				verdict.Fail(snapshot.RefTo(node), "gained the %s", mark)
			}
		}
	}
	if !compared {
		return invariant.Skip("no node was seen both before and after")
	}
	return verdict
}
