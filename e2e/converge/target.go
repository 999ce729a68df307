package converge

import (
	"path"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/internal/lookup"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/rules"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// Target is what a cluster should converge to. The zero value is whatever the cluster itself aims at.
type Target struct {
	// Version and Image name the release. Either may be empty.
	Version string `json:"version,omitempty"`
	Image   string `json:"image,omitempty"`
	// Masters and Workers name the nodes from before the hop, none of which may be lost. An arbiter is among the Masters.
	Masters []string `json:"masters,omitempty"`
	Workers []string `json:"workers,omitempty"`
	// Include and Exclude are patterns that change which namespaces' workloads are judged.
	Include []string `json:"include,omitempty"`
	Exclude []string `json:"exclude,omitempty"`
	// Hosted is set for a hosted cluster that is upgraded through its management cluster.
	Hosted    *HostedTarget    `json:"hosted,omitempty"`
	Operators []OperatorTarget `json:"operators,omitempty"`
	// WithNodes says that a hosted cluster's nodes must follow, though its NodePools cannot be seen.
	WithNodes bool `json:"withNodes,omitempty"`
	// Paused names the pools that the run has paused, which stay behind.
	Paused []string `json:"paused,omitempty"`
	// Superseded names rendered configs that pools must leave, where the version alone cannot tell.
	Superseded []string `json:"superseded,omitempty"`
	// Steps are the driver's unfinished work. The version goal is unmet while there are any.
	Steps []Step `json:"steps,omitempty"`
	// Rules are a user's own, with the health of their operands. They may be nil.
	Rules *rules.Set `json:"rules,omitempty"`
}

// Step is work on a hop that only its driver can see, and that is not done.
type Step struct {
	Object snapshot.Ref `json:"object"`
	Fact   string       `json:"fact"`
	Failed bool         `json:"failed,omitempty"`
}

// KeepingNodes gives the target with the nodes of a snapshot as those that must not be lost.
func (t Target) KeepingNodes(before *snapshot.Snapshot) Target {
	t.Masters, t.Workers = nil, nil
	for _, node := range snapshot.All[*corev1.Node](before) {
		if lookup.InControlPlane(before, node) {
			t.Masters = append(t.Masters, node.Name)
		} else {
			t.Workers = append(t.Workers, node.Name)
		}
	}
	return t
}

// Release gives the release to converge to, filled in from the cluster where the target leaves it open.
func (t Target) Release(cluster *snapshot.Snapshot) configv1.Release {
	target := configv1.Release{Version: t.Version, Image: t.Image}
	version := cluster.Version()
	if version == nil {
		return target
	}
	if t.Version == "" && t.Image == "" {
		var requested bool
		target, requested = platform.Requested(version)
		if !requested || ignoredRequest(version, target) {
			target = version.Status.Desired
		}
	}
	if target.Version == "" && release.SameImage(target.Image, version.Status.Desired.Image) {
		target.Version = version.Status.Desired.Version
	}
	return target
}

// ignoredRequest reports a request for an earlier release by version alone, which the
// cluster-version operator passes over in silence.
func ignoredRequest(version *configv1.ClusterVersion, request configv1.Release) bool {
	return request.Image == "" && slices.ContainsFunc(version.Status.History, func(entry configv1.UpdateHistory) bool {
		return entry.Version == request.Version
	})
}

// Refused reports whether the cluster, or HyperShift for it, is refusing the target.
func (t Target) Refused(cluster *snapshot.Snapshot) (refused bool) {
	if hosted := t.HostedCluster(cluster); hosted != nil {
		_, refused = platform.HostedRefusal(hosted)
	}
	if version := cluster.Version(); version != nil && !refused {
		_, refused = platform.Refusal(version, t.Release(cluster))
	}
	return refused
}

func (t Target) resolve(cluster *snapshot.Snapshot) Target {
	target := t.Release(cluster)
	t.Version, t.Image = target.Version, target.Image
	return t
}

func (t Target) release() configv1.Release {
	return configv1.Release{Version: t.Version, Image: t.Image}
}

// Scope tells which namespaces' workloads must converge: on OpenShift the platform's and the
// operators', and on plain Kubernetes all of them.
func (t Target) Scope(cluster *snapshot.Snapshot) func(namespace string) bool {
	operators := map[string]bool{}
	for _, subscription := range snapshot.All[*olmv1alpha1.Subscription](cluster) {
		operators[subscription.Namespace] = true
	}
	for _, csv := range snapshot.All[*olmv1alpha1.ClusterServiceVersion](cluster) {
		operators[csv.Namespace] = true
	}
	for _, extension := range snapshot.All[*platform.ClusterExtension](cluster) {
		operators[extension.Spec.Namespace] = true
	}
	everything := cluster.Version() == nil
	return func(namespace string) bool {
		switch {
		case matchesAny(t.Exclude, namespace):
			return false
		case matchesAny(t.Include, namespace):
			return true
		case strings.HasPrefix(namespace, "openshift-must-gather-"), strings.HasPrefix(namespace, "openshift-debug-"):
			return false // oc makes these for a person, and removes them again
		}
		return everything || operators[namespace] || platform.OwnsNamespace(namespace)
	}
}

func matchesAny(patterns []string, namespace string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, namespace) // a malformed pattern matches nothing
		return matched
	})
}
