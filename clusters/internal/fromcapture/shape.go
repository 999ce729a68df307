// Package fromcapture describes a captured cluster in a scenario's terms.
package fromcapture

import (
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// Shape gives the captured cluster's topology, size and settings, with defaults for what was not captured.
func Shape(capture *snapshot.Snapshot) scenario.Cluster {
	shape := scenario.Cluster{Topology: scenario.Standard}
	masters := 0
	workers := 0
	shared := false
	for _, node := range snapshot.All[*corev1.Node](capture) {
		if _, works := node.Labels[platform.WorkerLabel]; platform.IsMaster(node) && !capture.Hosted() {
			masters, shared = masters+1, shared || works
		} else if !platform.IsArbiter(node) {
			workers++
		}
	}
	infrastructure := snapshot.Get[*configv1.Infrastructure](capture, "", platform.ConfigName)
	switch {
	case capture.Hosted():
		shape.Topology, workers = scenario.Hosted, max(workers, 2)
	case infrastructure != nil && infrastructure.Status.ControlPlaneTopology == configv1.SingleReplicaTopologyMode:
		shape.Topology = scenario.SingleNode
	case slices.ContainsFunc(snapshot.All[*corev1.Node](capture), platform.IsArbiter):
		shape.Topology = scenario.Arbiter
	case shared || (masters > 0 && workers < 2):
		shape.Topology = scenario.Compact
	}
	if workers > 1 || (workers == 1 && shape.Topology != scenario.Standard) {
		shape.Workers = &workers
	}
	if infrastructure != nil {
		//nolint:staticcheck // The deprecated field is all that the oldest clusters have.
		name := cmp.Or(cmp.Or(infrastructure.Status.PlatformStatus, &configv1.PlatformStatus{}).Type, infrastructure.Status.Platform)
		if (scenario.Cluster{Platform: string(name)}).Validate() == nil {
			shape.Platform = string(name)
		}
	}
	if proxy := snapshot.Get[*configv1.Proxy](capture, "", platform.ConfigName); proxy != nil {
		given := &scenario.Proxy{HTTPProxy: proxy.Spec.HTTPProxy, HTTPSProxy: proxy.Spec.HTTPSProxy, NoProxy: proxy.Spec.NoProxy}
		if (scenario.Cluster{Proxy: given}).Validate() == nil {
			shape.Proxy = given
		}
	}
	shape.FIPS = slices.ContainsFunc(snapshot.All[*mcfgv1.MachineConfig](capture),
		func(config *mcfgv1.MachineConfig) bool { return config.Spec.FIPS })
	return shape
}

// Route gives the release to rehearse from, and the hops. Without targets these are the update
// that was under way or about to be, or else the next minor.
func Route(capture *snapshot.Snapshot, targets []string) (from configv1.Release, path []string, err error) {
	from, leaving := converge.Underway(capture)
	version, err := release.Parse(from.Version)
	if err != nil {
		return from, nil, usage.Errorf("the capture holds no ClusterVersion with a version; " +
			"give a must-gather, or add `oc get clusterversion -o yaml`")
	}
	aim, intent := converge.Target{}.Release(capture), diagnose.SavedQuestion(capture).Intent
	if intent != nil {
		wanted, _ := intent.Hop.Release() // one that names no version is passed over
		aim.Version, leaving = wanted.Version.String(), true
	}
	next, unknown := release.Parse(aim.Version)
	switch {
	case len(targets) > 0:
		return from, targets, nil
	case leaving && unknown == nil && (next.Compare(version) > 0 || (!next.Exact() && next.Minor() == version.Minor())):
		// Pools that were paused for two hops still need both.
		for minor := version.Minor(); minor.Skips(next.Minor()); {
			minor = minor.Successors()[0]
			path = append(path, minor.String())
		}
		return from, append(path, next.String()), nil
	}
	return from, []string{version.Minor().Successors()[0].String() + ".0"}, nil
}
