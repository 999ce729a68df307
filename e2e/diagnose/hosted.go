package diagnose

import (
	"regexp"
	"slices"
	"strings"
	"time"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/internal/lookup"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

var finalReleaseError = regexp.MustCompile(`downgrade|version supported|latest version|minimum version|manifest unknown`)

// inManagement explains an object of the management cluster, and says so in each cause.
func (w *walk) inManagement(ref snapshot.Ref) []Cause {
	var causes []Cause
	switch object := w.cluster.Management().Find(ref).(type) {
	case *hyperv1.HostedCluster:
		causes = w.hostedCluster(object)
	case *hyperv1.NodePool:
		causes = w.nodePool(object)
	default:
		return w.markManagement(w.controlPlaneWalk().explain(ref))
	}
	for i, cause := range causes {
		causes[i].Management = cause.Management || (w.asked.Hosted != nil && w.cluster.Management().Find(cause.Object) != nil)
	}
	return w.through(ref, w.unconverged[ref], causes)
}

func (w *walk) controlPlaneWalk() *walk {
	if w.asked.Hosted == nil {
		return w // the snapshot is the management cluster's own
	}
	if w.controlPlane == nil {
		w.controlPlane = &walk{
			cluster:     w.cluster.Management(),
			simulated:   w.simulated,
			unconverged: w.unconverged,
			explained:   map[snapshot.Ref][]Cause{},
			peers:       map[workloadRevision]peers{},
		}
	}
	return w.controlPlane
}

func (w *walk) markManagement(causes []Cause) []Cause {
	causes = slices.Clone(causes)
	for i := range causes {
		causes[i].Management = w.asked.Hosted != nil
	}
	return causes
}

// controlPlanePods explains the control plane of the hosted cluster that is judged, where most of its operators run.
func (w *walk) controlPlanePods() []Cause {
	if w.asked.Hosted == nil {
		return nil
	}
	return w.markManagement(w.controlPlaneWalk().namespace(platform.ControlPlaneNamespace(w.asked.Hosted.Namespace, w.asked.Hosted.Name)))
}

func (w *walk) hostedCluster(hosted *hyperv1.HostedCluster) []Cause {
	ref := snapshot.RefTo(hosted)
	if until := ptr.Deref(hosted.Spec.PausedUntil, ""); w.paused(until) {
		return found(ruleHostedRefused, w.provenOr(until == "true", time.Time{}, 0), ref,
			"it is paused until %s", until).fix("remove spec.pausedUntil").list()
	}
	if asked := w.asked.Hosted; asked != nil && asked.Requested != "" && hosted.Spec.Release.Image != asked.Requested {
		return found(ruleNotRequested, Proven, ref,
			"its release is now %s, so someone else has changed the request", hosted.Spec.Release.Image).
			fix("find what else manages this HostedCluster, and stop it for the test").list()
	}
	if refusal, refused := platform.HostedRefusal(hosted); refused {
		if cv := w.cluster.Version(); cv != nil && w.asked.Hosted != nil && strings.Contains(refusal.Message, "ClusterVersionUpgradeable") {
			if causes := w.upgradeableBlockers(cv, refusal); len(causes) > 0 {
				return causes
			}
		}
		return found(ruleHostedRefused,
			w.provenOr(finalReleaseError.MatchString(refusal.Message), refusal.Since, platform.ProgressDeadline), ref, "%s", refusal).
			fix("choose a release that this HyperShift supports, or meet the condition that the message names").list()
	}
	causes := w.markManagement(w.controlPlaneWalk().namespace(platform.ControlPlaneNamespace(hosted.Namespace, hosted.Name)))
	if cv := w.cluster.Version(); cv != nil && w.asked.Hosted != nil {
		causes = append(causes, w.explain(snapshot.RefTo(cv))...)
	}
	if len(causes) > 0 {
		return causes
	}
	// A rollout's clock is the guest's, which only its own conditions show.
	since := platform.StandardCondition(hosted.Status.Conditions, "Progressing").Since
	for _, name := range []string{"Available", "Degraded", "ClusterVersionProgressing", "ClusterVersionSucceeding"} {
		since = latest(since, platform.StandardCondition(hosted.Status.Conditions, name).Since)
	}
	return found(ruleHostedUnfinished, w.byClock(since, platform.SlowMachineConfig), ref, "%s", w.unconverged[ref]).
		fix("read its conditions, and diagnose the guest cluster").list()
}

// paused reads a pausedUntil, which is "true" or a time.
func (w *walk) paused(until string) bool {
	end, err := time.Parse(time.RFC3339, until)
	return until == "true" || (err == nil && end.After(w.cluster.Time()))
}

func (w *walk) nodePool(pool *hyperv1.NodePool) []Cause {
	ref := snapshot.RefTo(pool)
	refusal, refused := platform.NodePoolRefusal(pool)
	updating := platform.NodePoolCondition(pool, hyperv1.NodePoolUpdatingVersionConditionType)
	var causes []Cause
	for _, node := range snapshot.All[*corev1.Node](w.cluster) {
		if w.asked.Hosted != nil && node.Labels[hyperv1.NodePoolLabel] == pool.Name && platform.Unavailable(node) {
			causes = append(causes, w.explain(snapshot.RefTo(node))...)
		}
	}
	switch until := ptr.Deref(pool.Spec.PausedUntil, ""); {
	case w.paused(until) && !w.updating():
		return found(rulePaused, w.provenOr(until == "true", time.Time{}, 0), ref, "it is paused until %s", until).
			fix("remove spec.pausedUntil").list()
	case refused:
		return w.refusedNodePool(pool, refusal).list()
	case len(causes) > 0:
		return causes
	case updating.Reason == hyperv1.NodePoolInplaceUpgradeFailedReason:
		return found(ruleNodePool, w.byClock(updating.Since, platform.ProgressDeadline), ref, "%s", updating).
			fix("read the log of the machine-config daemon pod on the node that the message names").list()
	}
	for _, name := range []string{hyperv1.NodePoolAllMachinesReadyConditionType, hyperv1.NodePoolAllNodesHealthyConditionType} {
		if machines := platform.NodePoolCondition(pool, name); machines.False() {
			return found(ruleNodePool, w.byClock(machines.Since, platform.DrainDeadline), ref, "%s", machines).
				fix("for a machine that is stuck deleting, set nodeDrainTimeout and nodeVolumeDetachTimeout; " +
					"for one that will not join, read its console").list()
		}
	}
	if !updating.True() && w.asked.Hosted != nil && converge.NodePoolDone(pool, "") {
		return nil // its turn has not come
	}
	return found(ruleHostedUnfinished, Suspect, ref, "%s", w.unconverged[ref]).
		fix("read its conditions, and its Machines in the control plane's namespace").list()
}

// refusedNodePool mostly goes by the clock: each rollout begins with a payload and configs that are not made yet.
func (w *walk) refusedNodePool(pool *hyperv1.NodePool, refusal platform.Condition) Cause {
	final := false
	remedy := "correct what the message names in the NodePool's spec, or in the ConfigMaps that it refers to"
	switch refusal.Type {
	case hyperv1.NodePoolValidReleaseImageConditionType:
		final = finalReleaseError.MatchString(refusal.Message) && !w.updating()
		remedy = "give the pool a release that is no newer than its control plane's, and no older than its own"
	case hyperv1.NodePoolValidGeneratedPayloadConditionType, string(hyperv1.IgnitionEndpointAvailable):
		remedy = "read the ignition server's log in the control plane's namespace, and check the MachineConfigs in spec.config"
	}
	certainty := w.provenOr(final, refusal.Since, platform.ProgressDeadline)
	return found(ruleHostedRefused, certainty, snapshot.RefTo(pool), "%s", refusal).fix("%s", remedy)
}

// drainIsBounded reports a node whose NodePool gives up on a drain after a time, so that nothing can hold it for good.
func (w *walk) drainIsBounded(node *corev1.Node) bool {
	pool := lookup.NodePoolOf(w.cluster, node)
	return pool != nil && pool.Spec.NodeDrainTimeout != nil && pool.Spec.NodeDrainTimeout.Duration > 0
}
