package diagnose

import (
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/hopcheck/hopcheck/e2e/internal/logline"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

func (w *walk) operatorPods(operator *configv1.ClusterOperator) (pods []snapshot.Ref) {
	for _, namespace := range namespacesOf(operator) {
		pods = append(pods, w.runningPods(namespace, "operator")...)
	}
	return pods
}

// complaintBy makes a complaint of an operator's condition. It is final only if it comes from the operator's new version,
// which may accept what the old one refused.
func (w *walk) complaintBy(operator *configv1.ClusterOperator, condition platform.Condition) complaint {
	pods := w.operatorPods(operator)
	settled := w.ranAWhile(pods)
	if w.updating() && platform.ReportedVersion(operator) != w.target.Version {
		awaited := slices.Contains(w.awaited, operator.Name)
		settled = settled && awaited && (condition.Since.After(w.updateStarted()) || w.bornInUpdate(pods))
	}
	return w.complaintOf(condition, settled, namespacesOf(operator)...)
}

// ranAWhile is false while one of an operator's pods is so new that the complaint may still be its predecessor's.
func (w *walk) ranAWhile(pods []snapshot.Ref) bool {
	return !slices.ContainsFunc(pods, func(pod snapshot.Ref) bool {
		return !w.past(w.cluster.Find(pod).GetCreationTimestamp().Time, repeatSpan)
	})
}

func (w *walk) bornInUpdate(pods []snapshot.Ref) bool {
	return len(pods) > 0 && !slices.ContainsFunc(pods, func(pod snapshot.Ref) bool {
		return w.cluster.Find(pod).GetCreationTimestamp().Time.Before(w.updateStarted())
	})
}

// byItsLogs looks in an operator's logs and its message for a cause that is more specific than the general one.
func (w *walk) byItsLogs(general Cause, c complaint, pods []snapshot.Ref) []Cause {
	// Operators log refusals for months without harm. One that began with the complaint is another matter.
	beganWithIt := func(e sourcedError) bool {
		return logline.Alike(e.Text, c.text) || e.First.IsZero() || e.First.After(c.since.Add(-w.grace(platform.SlowOperator)))
	}
	if causes := w.refusalInLogs(c, beganWithIt, pods...); len(causes) > 0 {
		return causes
	}
	general = w.quoteLogs(general, time.Time{}, pods...).needingLogs(outlinesFor(c)...)
	if repeated := w.repeatedErrors(c.text, pods...); len(repeated) > 0 && anyFailure.MatchString(c.text) {
		if e := repeated[0]; logline.Alike(e.Text, c.text) && w.loggedWithin(e, retryGap) {
			general = general.repeating(e.Text)
		}
	}
	if denial := w.orDenied(general, pods); denial.Rule == ruleDenied {
		return denial.list()
	}
	return w.followNamedObject(general, c)
}
