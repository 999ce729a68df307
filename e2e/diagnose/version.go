package diagnose

import (
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/internal/lookup"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

func (w *walk) version(cv *configv1.ClusterVersion) []Cause {
	ref := snapshot.RefTo(cv)
	if w.unconverged[ref] == "" {
		return nil
	}
	if refusal, refused := platform.Refusal(cv, w.target); refused && !platform.Accepted(cv, w.target) {
		return w.refusal(cv, refusal)
	}
	if w.asked.Refused(w.cluster) {
		return nil // the HostedCluster says why
	}
	if len(cv.Status.History) == 0 && !platform.VersionCondition(cv, "Invalid").True() {
		return w.unreported(cv)
	}
	if causes := w.notRequested(cv); len(causes) > 0 {
		return causes
	}
	failing := platform.VersionCondition(cv, "Failing")
	progressing := platform.VersionCondition(cv, "Progressing")
	var causes []Cause
	for _, name := range platform.AwaitedOperators(cv) {
		causes = append(causes, w.awaitedOperator(name, failing)...)
	}
	if failing.True() {
		causes = append(causes, w.unapplied(cv, failing)...)
	}
	causes = slices.Concat(causes, w.namespace(platform.VersionNamespace),
		w.stoppedOperators(platform.VersionNamespace), w.controlPlanePods())
	if !platform.Accepted(cv, w.target) {
		causes = append(causes, w.download()...)
	}
	// A drain that evicts the cluster-version operator starts its count again, and for a while it names nothing.
	if len(causes) == 0 && progressing.True() {
		causes = w.updatingControlPlane()
	}
	// An operator's own pod is replaced before the operator has anything to say.
	if len(causes) > 0 || w.anyUnconverged("Deployment", "DaemonSet") {
		return causes
	}
	return w.unfinishedVersion(cv)
}

// unreported explains a ClusterVersion that has no status, as in an install's first minutes.
func (w *walk) unreported(cv *configv1.ClusterVersion) []Cause {
	if causes := w.namespace(platform.VersionNamespace); len(causes) > 0 {
		return causes
	}
	ref := snapshot.RefTo(cv)
	return found(ruleVersionUnfinished, w.byClock(cv.CreationTimestamp.Time, platform.SlowOperator), ref, "%s", w.unconverged[ref]).
		fix("check that the cluster-version operator is running, and read its log").list()
}

// updatingControlPlane explains the masters and the arbiter that are in the middle of their update.
func (w *walk) updatingControlPlane() []Cause {
	var causes []Cause
	for _, node := range snapshot.All[*corev1.Node](w.cluster) {
		if lookup.InControlPlane(w.cluster, node) && platform.ConfigOf(node).Updating() {
			causes = append(causes, w.explain(snapshot.RefTo(node))...)
		}
	}
	return causes
}

func (w *walk) anyUnconverged(kinds ...string) bool {
	for ref := range w.unconverged {
		if slices.Contains(kinds, ref.Kind) {
			return true
		}
	}
	return false
}

// awaitedOperator explains an operator that the update waits for. If a capture lacks it, the ClusterVersion's message is used.
func (w *walk) awaitedOperator(name string, failing platform.Condition) []Cause {
	ref := snapshot.Ref{Kind: "ClusterOperator", Name: name}
	if w.cluster.Find(ref) != nil || w.sawAll(ref.Kind) {
		return w.explain(ref)
	}
	cause := found(ruleOperatorUnfinished, Suspect, ref, "the update waits for this operator, which was not captured")
	if failing.True() && strings.Contains(failing.Message, name) {
		// Outside an update nothing is expected to disturb an operator.
		certainty := Overdue.asGrade()
		if w.updating() {
			certainty = w.byClock(failing.Since, platform.UnavailableOperator)
		}
		cause = found(ruleOperatorUnfinished, certainty, ref, "the ClusterVersion says: %s", failing.Message)
	}
	return cause.fix("collect the operator and its namespaces, and diagnose again").
		withCollect(oc("", "adm", "inspect", "clusteroperator/"+name)).list()
}

// lastOperatorChange gives when any operator last began or finished something.
func (w *walk) lastOperatorChange() time.Time {
	var last time.Time
	for _, operator := range snapshot.All[*configv1.ClusterOperator](w.cluster) {
		for _, name := range []string{"Progressing", "Available", "Degraded"} {
			last = latest(last, platform.OperatorCondition(operator, name).Since)
		}
	}
	return last
}

func (w *walk) notRequested(cv *configv1.ClusterVersion) []Cause {
	ref, name := snapshot.RefTo(cv), platform.ReleaseName(w.target)
	aim := converge.Target{}.Release(w.cluster)
	newest, completed := platform.Newest(cv)
	switch invalid := platform.VersionCondition(cv, "Invalid"); {
	case invalid.True():
		return found(ruleNotRequested, Proven, ref, "%s", invalid).
			fix("correct spec, or clear the request with `oc adm upgrade --clear`").list()
	case w.asked.Hosted != nil, w.cluster.Hosted():
		return nil // the request is on the HostedCluster, and reaches the guest only after the new API servers
	case platform.SameRelease(aim, w.target):
		if completed && platform.SameRelease(newest, w.target) && w.target.Version != "" && newest.Version != w.target.Version {
			return found(ruleNotRequested, Proven, ref, "the image is version %s, not %s", newest.Version, w.target.Version).
				fix("correct the image or the version in the scenario").list()
		}
		return nil
	case w.target.Image == "" && !platform.SameRelease(cv.Status.Desired, w.target):
		return found(ruleNotRequested, Proven, ref, "%s is not among the recommended updates in channel %q", name, cv.Spec.Channel).
			fix("choose a version that `oc adm upgrade` lists, switch the channel, or name the release by its image").list()
	}
	return found(ruleNotRequested, Proven, ref,
		"the cluster now aims at %s, not %s, so someone else has changed or cleared the request", platform.ReleaseName(aim), name).
		fix("find what else manages this cluster's version, and stop it for the test").list()
}

func (w *walk) updateStarted() time.Time {
	if cv := w.cluster.Version(); cv != nil && len(cv.Status.History) > 0 {
		return cv.Status.History[0].StartedTime.Time
	}
	return time.Time{}
}
