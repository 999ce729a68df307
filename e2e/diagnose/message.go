package diagnose

import (
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

var (
	wordInMessage     = regexp.MustCompile(`[a-z0-9][a-z0-9.-]*[a-z0-9]`)
	unreadyNode       = regexp.MustCompile(`node "([^"]+)" not ready.*|\d+ of \d+ members are available, (\S+) is unhealthy`)
	workloadInMessage = regexp.MustCompile(`(?i)(deployment|daemonset|statefulset) \\?"?/?([a-z0-9-]+)/([a-z0-9.-]+)`)
	invalidObject     = regexp.MustCompile(`\b([A-Z]\w+)(?:\.[a-z0-9.]+)? "([^"]+)" is invalid`)
	monitoringConfig  = regexp.MustCompile(`(?:cluster|user-workload)-monitoring-config`)
	unparsable        = regexp.MustCompile(`(?i)pars(e|ing)|unmarshal|unknown field|invalid|not supported`)
)

// fromMessage follows the names in a condition's or an event's message.
func (w *walk) fromMessage(message string, since time.Time) []Cause {
	causes := slices.Concat(w.webhook(message, since), w.denied(message, since), w.rejectedConfig(message, since), w.unseenNodes(message, since))
	for _, word := range wordInMessage.FindAllString(message, -1) {
		if node := snapshot.Get[*corev1.Node](w.cluster, "", word); node != nil && platform.Unavailable(node) {
			causes = append(causes, w.explain(snapshot.RefTo(node))...)
		}
	}
	for _, match := range workloadInMessage.FindAllStringSubmatch(message, -1) {
		causes = append(causes, w.explain(snapshot.Ref{Kind: workloadKind(match[1]), Namespace: match[2], Name: match[3]})...)
	}
	return causes
}

// unseenNodes lets a message speak for a node that the snapshot lacks.
func (w *walk) unseenNodes(message string, since time.Time) []Cause {
	var causes []Cause
	for _, match := range unreadyNode.FindAllStringSubmatch(message, -1) {
		node := snapshot.Ref{Kind: "Node", Name: match[1] + match[2]}
		switch {
		case w.cluster.Find(node) != nil:
		case w.complete("Node"):
			causes = append(causes, w.explain(node)...)
		default:
			causes = append(causes, found(ruleNodeDown, w.byClock(since, rebootGrace), node, "operators report: %s", match[0]).
				fix(nodeDownRemedy).wanting(getCommand(node)))
		}
	}
	return causes
}

func (w *walk) rejectedConfig(message string, since time.Time) []Cause {
	if name := monitoringConfig.FindString(message); name != "" && unparsable.MatchString(message) {
		config := snapshot.Ref{Kind: "ConfigMap", Namespace: "openshift-monitoring", Name: name}
		if strings.HasPrefix(name, "user") {
			config.Namespace = "openshift-user-workload-monitoring"
		}
		return found(ruleRejectedConfig, Proven, config, "%s", message).fix("correct the ConfigMap; this release checks it more strictly").list()
	}
	if match := invalidObject.FindStringSubmatch(message); match != nil {
		object := snapshot.Ref{Kind: match[1], Name: match[2]}
		if named := regexp.MustCompile(`([a-z0-9-]+)/` + regexp.QuoteMeta(object.Name)).FindStringSubmatch(message); named != nil {
			object.Namespace = named[1]
		}
		return found(ruleRejectedConfig, w.byClock(since, platform.ProgressDeadline), object, "%s", message).
			fix("correct the object, or delete it so that its operator makes it anew").list()
	}
	return nil
}
