package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

var (
	wordInMessage     = regexp.MustCompile(`[a-z0-9][a-z0-9.-]*[a-z0-9]`)
	unreadyNode       = regexp.MustCompile(`node "([^"]+)" not ready.*|\d+ of \d+ members are available, (\S+) is unhealthy`)
	workloadInMessage = regexp.MustCompile(`(?i)(deployment|daemonset|statefulset) \\?"?/?([a-z0-9-]+)/([a-z0-9.-]+)`)
)

// complaint is an error that a condition, an event or a log reports.
type complaint struct {
	text  string
	since time.Time
	// final is true if the error has repeated, and nothing still to come in the update could change the answer.
	// A refusal that the objects alone decide is then proven.
	final bool
	// namespaces are where the reporter works, and so where a name without one is looked for.
	namespaces []string
}

// complaintOf makes a complaint of a condition. Settled is true if the update will change nothing more in its reporter.
func (w *walk) complaintOf(condition platform.Condition, settled bool, namespaces ...string) complaint {
	return complaint{
		text:       condition.Message,
		since:      condition.Since,
		final:      settled && w.admissionSettled() && w.past(condition.Since, repeatSpan),
		namespaces: namespaces,
	}
}

// admissionSettled is false while API servers are being replaced, since the next one may answer otherwise.
func (w *walk) admissionSettled() bool {
	for _, name := range []string{"kube-apiserver", "openshift-apiserver"} {
		operator := snapshot.Get[*configv1.ClusterOperator](w.cluster, "", name)
		if operator != nil && platform.OperatorCondition(operator, "Progressing").
			True() && !platform.OperatorCondition(operator, "Degraded").True() {
			return false
		}
	}
	return len(w.asked.Steps) == 0 && !platform.Installing(w.cluster.Version())
}

// gradeRefusal grades a refusal by admission or validation. It is proven once the complaint is final.
func (w *walk) gradeRefusal(c complaint) grade {
	return w.provenOr(c.final, c.since, platform.ProgressDeadline)
}

// fromMessage follows the names in a complaint.
func (w *walk) fromMessage(c complaint) []Cause {
	causes := slices.Concat(w.refusalIn(c), w.denied(c.text, c.since), w.unseenNodes(c.text, c.since))
	for _, word := range wordInMessage.FindAllString(c.text, -1) {
		if node := snapshot.Get[*corev1.Node](w.cluster, "", word); node != nil && platform.Unavailable(node) {
			causes = append(causes, w.explain(snapshot.RefTo(node))...)
		}
	}
	for _, match := range workloadInMessage.FindAllStringSubmatch(c.text, -1) {
		causes = append(causes, w.explain(snapshot.Ref{Kind: workloadKind(match[1]), Namespace: match[2], Name: match[3]})...)
	}
	return causes
}

// refusalIn explains a complaint that quotes a refusal by admission, by validation or by an operator's own parser.
func (w *walk) refusalIn(c complaint) []Cause {
	return firstOf(
		func() []Cause { return w.webhook(c) },
		func() []Cause { return w.admissionPolicy(c) },
		func() []Cause { return w.rejectedConfig(c) },
		func() []Cause { return w.invalidObject(c) },
	)
}

// refusalInLogs explains a complaint that says little by a refusal that its reporter's log has repeated ever since.
func (w *walk) refusalInLogs(c complaint, relevant func(sourcedError) bool, pods ...snapshot.Ref) []Cause {
	for _, e := range w.repeatedErrors(c.text, pods...) {
		if !relevant(e) || !w.loggedWithin(e, retryGap) {
			continue
		}
		inLog := complaint{text: e.Text, since: cmp.Or(e.First, c.since), final: c.final, namespaces: c.namespaces}
		causes := w.refusalIn(inLog)
		for i := range causes {
			causes[i] = causes[i].needingLogs(pods...).quote("the first attempt failed with", e.Origin)
		}
		if len(causes) > 0 {
			return w.through(e.source, fmt.Sprintf("has logged it %d times", e.Count), causes)
		}
	}
	return nil
}

// unseenNodes explains the nodes that a message calls not ready, and that the snapshot lacks.
func (w *walk) unseenNodes(message string, since time.Time) []Cause {
	var causes []Cause
	for _, match := range unreadyNode.FindAllStringSubmatch(message, -1) {
		node := snapshot.Ref{Kind: "Node", Name: match[1] + match[2]}
		switch {
		case w.cluster.Find(node) != nil:
		case w.sawAll("Node"):
			causes = append(causes, w.explain(node)...)
		default:
			causes = append(causes, found(ruleNodeDown, w.byClock(since, rebootGrace), node, "operators report: %s", match[0]).
				fix(nodeDownRemedy).withCollect(getCommand(node)))
		}
	}
	return causes
}
