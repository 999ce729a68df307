package diagnose

import (
	"regexp"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/hopcheck/hopcheck/e2e/internal/lookup"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

var transientError = regexp.MustCompile(`rpc error|etcdserver|connection (refused|reset)|the server is currently unable`)

// complaints gives an operator's conditions that are not as they should be, the gravest first.
func complaints(operator *configv1.ClusterOperator) []platform.Condition {
	var bad []platform.Condition
	if available := platform.OperatorCondition(operator, "Available"); !available.True() {
		bad = append(bad, available)
	}
	for _, name := range []string{"Degraded", "Progressing"} {
		if condition := platform.OperatorCondition(operator, name); condition.Present() && !condition.False() {
			bad = append(bad, condition)
		}
	}
	return bad
}

func (w *walk) operator(operator *configv1.ClusterOperator) []Cause {
	ref, bad := snapshot.RefTo(operator), complaints(operator)
	if w.unconverged[ref] == "" {
		return nil
	}
	// The operator of a new release, or of a capability that it enables, is created at once and says nothing until it runs.
	if len(operator.Status.Conditions) == 0 {
		bad = nil
	}
	if len(bad) == 0 && w.updating() && !slices.Contains(w.awaited, operator.Name) {
		return nil // its runlevel has not come
	}
	var causes []Cause
	for _, condition := range bad {
		causes = append(causes, w.fromMessage(w.complaintBy(operator, condition))...)
	}
	if operator.Name == platform.MachineConfigName {
		causes = slices.Concat(causes, w.leakedConfigs(operator), w.requiredPools(operator))
	}
	causes = append(causes, w.related(operator)...)
	return firstOf(
		func() []Cause { return causes },
		func() []Cause { return w.indirectCauses(operator, bad) },
		w.controlPlanePods,
		func() []Cause { return w.unfinishedOperator(operator, bad) },
	)
}

func namespacesOf(operator *configv1.ClusterOperator) (namespaces []string) {
	for _, related := range operator.Status.RelatedObjects {
		if related.Resource == "namespaces" && !slices.Contains(namespaces, related.Name) {
			namespaces = append(namespaces, related.Name)
		}
	}
	return namespaces
}

func (w *walk) related(operator *configv1.ClusterOperator) []Cause {
	var causes []Cause
	for _, related := range operator.Status.RelatedObjects {
		switch related.Resource {
		case "namespaces":
			causes = slices.Concat(causes, w.namespace(related.Name), w.stoppedOperators(related.Name))
		case "deployments", "daemonsets", "statefulsets":
			causes = append(causes,
				w.explain(snapshot.Ref{Kind: workloadKind(related.Resource), Namespace: related.Namespace, Name: related.Name})...)
		}
	}
	return causes
}

// stoppedOperators finds operators that were scaled to zero, as people do to hold a hand-made change.
func (w *walk) stoppedOperators(namespace string) []Cause {
	var causes []Cause
	for _, deployment := range snapshot.In[*appsv1.Deployment](w.cluster, namespace) {
		if strings.HasSuffix(deployment.Name, "-operator") && ptr.Deref(deployment.Spec.Replicas, 1) == 0 {
			causes = append(causes, w.stoppedOperator(snapshot.RefTo(deployment)))
		}
	}
	return causes
}

func (w *walk) stoppedOperator(ref snapshot.Ref) Cause {
	// The cluster-version operator scales the others up again, and nothing scales it.
	certainty := w.provenOr(ref.Namespace == platform.VersionNamespace, w.lastOperatorChange(), platform.ProgressDeadline)
	return found(ruleRolloutUnfinished, certainty, ref, "the operator is scaled to zero").fix("scale it to one")
}

// indirectCauses explains an operator that only reflects trouble elsewhere, without naming it.
func (w *walk) indirectCauses(operator *configv1.ClusterOperator, bad []platform.Condition) []Cause {
	if len(bad) == 0 {
		return nil
	}
	if ingress := (snapshot.Ref{Kind: "ClusterOperator", Name: "ingress"}); operator.Name != ingress.Name &&
		strings.Contains(strings.ToLower(bad[0].Reason+bad[0].Message), "route") {
		if causes := w.explain(ingress); len(causes) > 0 {
			return causes
		}
	}
	onMasters := []string{
		"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler",
		"openshift-apiserver", "authentication", "control-plane-machine-set",
	}
	// Whoever runs a DaemonSet is Progressing for as long as any node is away, which can be many hours.
	justProgressing := bad[0].Type == "Progressing" && operator.Name != platform.MachineConfigName &&
		platform.ReportedVersion(operator) == w.target.Version
	if !justProgressing && !slices.Contains(onMasters, operator.Name) {
		return nil
	}
	var causes []Cause
	for _, node := range snapshot.All[*corev1.Node](w.cluster) {
		if (justProgressing || lookup.InControlPlane(w.cluster, node)) && (nodeDown(node) || node.Spec.Unschedulable) {
			causes = append(causes, w.explain(snapshot.RefTo(node))...)
		}
	}
	for _, other := range snapshot.All[*configv1.ClusterOperator](w.cluster) {
		if degraded := platform.OperatorCondition(other, "Degraded"); degraded.True() && slices.Contains(onMasters, other.Name) {
			causes = append(causes, w.unseenNodes(degraded.Message, degraded.Since)...)
		}
	}
	return causes
}

func (w *walk) unfinishedOperator(operator *configv1.ClusterOperator, bad []platform.Condition) []Cause {
	ref := snapshot.RefTo(operator)
	slow := platform.SlowOperator
	if operator.Name == platform.MachineConfigName {
		slow = platform.SlowMachineConfig
	}
	// An awaited operator's turn began when the last other one changed.
	certainty := w.byClock(latest(w.lastOperatorChange(), w.updateStarted()), slow)
	summary := w.unconverged[ref]
	var gravest platform.Condition
	for i, condition := range bad {
		since, grace := condition.Since, platform.UnavailableOperator
		switch {
		case condition.Type == "Degraded":
			grace = platform.DegradedOperator
		case condition.Type == "Progressing" && !since.IsZero():
			since = latest(since, w.lastRevision(operator))
			grace = graceForCount(slow, condition.Message)
		case condition.Type == "Progressing":
			grace = slow
		}
		if i == 0 || (certainty.Certainty == Suspect && w.past(since, grace)) {
			gravest, certainty, summary = condition, w.byClock(since, grace), condition.String()
		}
	}
	general := found(ruleOperatorUnfinished, certainty, ref, "%s", summary).fix("act on the operator's message, and read its log")
	if gravest.Type == "Degraded" && transientError.MatchString(gravest.Message) {
		general = general.fix("if the operator's log no longer has this error, the condition is stale: restart the operator's pod, " +
			"and if the condition stays, remove it from the status of the operator's own resource")
	}
	if !w.sawAll("Pod") && len(w.operatorPods(operator)) == 0 {
		general = general.withCollect(oc("", "adm", "inspect", "clusteroperator/"+operator.Name))
	}
	if general.Certainty == Suspect && (len(bad) == 0 || bad[0].Type == "Progressing") {
		return general.list() // an operator at work is no reason to read logs
	}
	return w.byItsLogs(general, w.complaintBy(operator, gravest), w.operatorPods(operator))
}

// lastRevision gives when one of an operator's static pods was last replaced. Each revision takes
// minutes on each master, and the operator is Progressing through all of them.
func (w *walk) lastRevision(operator *configv1.ClusterOperator) time.Time {
	var last time.Time
	for _, pod := range snapshot.In[*corev1.Pod](w.cluster, "openshift-"+operator.Name) {
		if platform.RevisionOf(pod) != "" {
			last = latest(last, pod.CreationTimestamp.Time)
		}
	}
	return last
}
