package knownissue

import (
	"slices"
	"strings"
	"sync"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/exception"
	"github.com/hopcheck/hopcheck/suites/internal/baseline"
	"github.com/hopcheck/hopcheck/suites/internal/invariant"
)

// Blip is a known issue that ships with hopcheck: something that healthy upgrades do, and that origin lets through.
type Blip struct {
	Check  string `json:"check"`
	Object string `json:"object"`
	// Reasons are patterns for the condition's reason, and Message is a part of the finding's text.
	Reasons []string `json:"reasons"`
	Message string   `json:"message"`
	// TwoNodes narrows it to clusters with two masters, and OneReplica to those on which a Deployment has one pod.
	TwoNodes   bool          `json:"twoNodes"`
	OneReplica *snapshot.Ref `json:"oneReplica"`
	// Through is the last minor that has it, or "".
	Through string `json:"through"`
	Link    string `json:"link"`
	Reason  string `json:"reason"`
}

var blips = sync.OnceValue(func() []Blip { return baseline.Embedded[Blip]("known-issues") })

// BuiltIn gives the blip that accounts for a check's finding, in a hop that has left the cluster in this state.
// None accounts for a long time of being unavailable or degraded.
func BuiltIn(check string, finding invariant.Finding, cluster *snapshot.Snapshot) (Blip, bool) {
	if finding.Impaired > invariant.LongBlip(cluster) {
		return Blip{}, false
	}
	for _, blip := range blips() {
		if blip.Check == check && blip.describes(finding) && blip.holdsOn(cluster) {
			return blip, true
		}
	}
	return Blip{}, false
}

func (b Blip) describes(finding invariant.Finding) bool {
	hasReason := slices.ContainsFunc(b.Reasons, func(pattern string) bool {
		return pattern == finding.Reason || (pattern != "" && exception.Matches(pattern, finding.Reason))
	})
	hasMessage := strings.Contains(finding.Message, b.Message)
	return exception.Matches(b.Object, finding.Object.String()) && (b.Reasons == nil || hasReason) && hasMessage
}

func (b Blip) holdsOn(cluster *snapshot.Snapshot) bool {
	if cluster.Version() == nil {
		return false
	}
	topology := baseline.ShapeOf(cluster).Topology
	if b.TwoNodes && topology != configv1.HighlyAvailableArbiterMode && topology != configv1.DualReplicaTopologyMode {
		return false
	}
	if b.OneReplica != nil {
		deployment := snapshot.Get[*appsv1.Deployment](cluster, b.OneReplica.Namespace, b.OneReplica.Name)
		if deployment == nil || ptr.Deref(deployment.Spec.Replicas, 1) != 1 {
			return false
		}
	}
	return within(cluster.Version().Status.Desired.Version, "", b.Through)
}
