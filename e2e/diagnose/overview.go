package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/internal/lookup"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// Overview is a cluster in a few lines, for the top of a bug report. What a capture does not tell is left empty.
type Overview struct {
	Platform string `json:"platform,omitempty"`
	Topology string `json:"topology,omitempty"`
	// Nodes counts them by role and state, as in "3 control plane, 2 worker; 1 not ready".
	Nodes string `json:"nodes,omitempty"`
	// Path lists the releases that the cluster has run or begun, oldest first. On plain Kubernetes they are its kubelets' versions.
	Path []string `json:"path,omitempty"`
	// Update says whether one is under way.
	Update string `json:"update"`
}

func (w *walk) overview() Overview {
	overview := Overview{Nodes: w.countNodes(), Path: w.path(), Update: w.updateState()}
	if infrastructure := snapshot.Get[*configv1.Infrastructure](w.cluster, "", platform.ConfigName); infrastructure != nil {
		if status := infrastructure.Status.PlatformStatus; status != nil {
			overview.Platform = redact.Line(string(status.Type), factLimit)
		}
		overview.Topology = redact.Line(string(infrastructure.Status.ControlPlaneTopology), factLimit)
	}
	if w.cluster.Hosted() {
		overview.Topology = "hosted control plane"
	} else if !isOpenShift(w.cluster) && overview.Nodes != "" {
		overview.Platform = "plain Kubernetes"
	}
	return overview
}

func (w *walk) countNodes() string {
	roles, states := map[string]int{}, map[string]int{}
	for _, node := range snapshot.All[*corev1.Node](w.cluster) {
		switch {
		case platform.IsArbiter(node):
			roles["arbiter"]++
		case lookup.InControlPlane(w.cluster, node):
			roles["control plane"]++
		default:
			roles["worker"]++
		}
		if nodeDown(node) {
			states["not ready"]++
		}
		if node.Spec.Unschedulable {
			states["cordoned"]++
		}
	}
	list := func(counts map[string]int) string {
		var parts []string
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			parts = append(parts, fmt.Sprintf("%d %s", counts[name], name))
		}
		return strings.Join(parts, ", ")
	}
	return strings.Trim(list(roles)+"; "+list(states), "; ")
}

func (w *walk) history() []configv1.UpdateHistory {
	if cv := w.cluster.Version(); cv != nil {
		return cv.Status.History
	}
	if hosted := w.asked.HostedCluster(w.cluster); hosted != nil && hosted.Status.Version != nil {
		return hosted.Status.Version.History
	}
	return nil
}

func (w *walk) path() (path []string) {
	for _, entry := range slices.Backward(w.history()) {
		name := redact.Line(cmp.Or(entry.Version, entry.Image), factLimit)
		if entry.State != configv1.CompletedUpdate {
			name += " (partial)"
		}
		path = append(path, name)
	}
	if isOpenShift(w.cluster) || len(path) > 0 {
		return path
	}
	for _, node := range snapshot.All[*corev1.Node](w.cluster) {
		path = append(path, redact.Line(node.Status.NodeInfo.KubeletVersion, factLimit))
	}
	slices.Sort(path)
	return slices.Compact(path)
}

func (w *walk) updateState() string {
	history := w.history()
	if len(history) == 0 {
		return "not known, since no ClusterVersion with a history was read"
	}
	_, leaving := converge.Underway(w.cluster)
	newest := history[0]
	began := newest.StartedTime.UTC().Format(time.RFC3339)
	name := redact.Line(cmp.Or(newest.Version, newest.Image), factLimit)
	switch {
	case platform.Installing(w.cluster.Version()):
		return "none; the install of " + name + " has been under way since " + began
	case newest.State != configv1.CompletedUpdate:
		return "under way, to " + name + ", since " + began
	case leaving && w.updating():
		return "asked for, to " + redact.Line(platform.ReleaseName(w.target), factLimit) + ", and not accepted yet"
	case leaving:
		return "under way, to " + name + ": the control plane is done, and nodes are still to update"
	}
	return "none is under way"
}
