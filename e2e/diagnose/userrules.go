package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/rules"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/expression"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// RuleLogs gives the objects whose logs a user's rules, which may be nil, are to be matched against.
func RuleLogs(cluster *snapshot.Snapshot, set *rules.Set) (wanted []snapshot.Ref) {
	for _, rule := range rulesIn(set) {
		if rule.Log == "" {
			continue
		}
		w := newWalk(cluster, converge.Target{}, nil)
		for _, object := range w.meetingCondition(rule) {
			wanted = append(wanted, w.logSources(object)...)
		}
	}
	return wanted
}

func rulesIn(set *rules.Set) []rules.Rule {
	if set == nil {
		return nil
	}
	return set.Rules
}

// matchUserRules gives a cause for each object that matches one of a user's rules of a severity.
func (w *walk) matchUserRules(set *rules.Set, severity rules.Severity) (causes []Cause) {
	for _, rule := range rulesIn(set) {
		if cmp.Or(rule.Severity, rules.Blocker) != severity {
			continue
		}
		for _, object := range w.meetingCondition(rule) {
			ref := snapshot.RefTo(object)
			cause := found(rule.Name, Proven, ref, "%s", rule.Summary).fix("%s", rule.Remedy)
			cause.KnownBug = redact.Text(rule.Link)
			cause.Blocking = severity == rules.Blocker
			cause.fromUserRule = true
			if rule.Log != "" {
				sources := w.logSources(object)
				line, logged := w.lineMatching(rule.Log, sources)
				if !logged {
					continue
				}
				cause = cause.needingLogs(sources...).quote("its log has", line)
			}
			causes = append(causes, w.through(ref, "matches the rule "+rule.Name, cause.list())...)
		}
	}
	return causes
}

// meetingCondition leaves out an object that lacks a field which the condition reads.
func (w *walk) meetingCondition(rule rules.Rule) []snapshot.Object {
	condition, _ := expression.CompileQuery(cmp.Or(rule.Condition, "true")) // loading the file has reported one that does not compile
	return slices.DeleteFunc(w.cluster.OfKind(rule.GroupKind().Kind), func(object snapshot.Object) bool {
		if !rule.Covers(object.GetNamespace(), object.GetName()) {
			return true
		}
		self, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		return err != nil || condition.Holds(self, w.target.Version) != nil
	})
}

// logSources gives the pods, or the node, whose logs are an object's.
func (w *walk) logSources(object snapshot.Object) (sources []snapshot.Ref) {
	ref := snapshot.RefTo(object)
	switch o := object.(type) {
	case *corev1.Pod:
		return []snapshot.Ref{ref}
	case *corev1.Node:
		return append(w.daemonOn(o.Name), ref)
	case *configv1.ClusterVersion:
		return w.versionOperatorPods()
	case *configv1.ClusterOperator:
		return w.operatorPods(o)
	case *olmv1alpha1.ClusterServiceVersion:
		return w.runningPods(o.Namespace, "")
	case *unstructured.Unstructured:
		return w.operatorPodsOf(o)
	}
	for _, pod := range w.cluster.PodsOf(ref) {
		sources = append(sources, snapshot.RefTo(pod))
	}
	return sources
}

func (w *walk) lineMatching(pattern string, sources []snapshot.Ref) (line string, logged bool) {
	for _, source := range sources {
		for _, log := range w.logsOf(source) {
			if i := slices.IndexFunc(log.Errors, func(e snapshot.LoggedError) bool { return e.Pattern == pattern }); i >= 0 {
				return log.Errors[i].Text, true
			}
		}
	}
	return "", false
}

// uncheckedRules says which of a user's rules could not have matched, for lack of their objects or of those objects' logs.
func (w *walk) uncheckedRules(set *rules.Set) (lines []string) {
	for _, rule := range rulesIn(set) {
		kind := rule.GroupKind().Kind
		if coverage := w.cluster.Coverage(kind); !coverage.Seen() && coverage != snapshot.NotServed {
			lines = append(lines, fmt.Sprintf("rule %s: no %s was read (%s)", rule.Name, kind, coverage))
			continue
		}
		if rule.Log == "" {
			continue
		}
		var unread []string
		for _, object := range w.meetingCondition(rule) {
			if !slices.ContainsFunc(w.logSources(object), func(source snapshot.Ref) bool { return len(w.logsOf(source)) > 0 }) {
				unread = append(unread, safeRef(snapshot.RefTo(object)).String())
			}
		}
		if len(unread) > 0 {
			lines = append(lines, fmt.Sprintf("rule %s: no log was read for %s", rule.Name, listFirst(unread, suspectsShown)))
		}
	}
	return lines
}
