package diagnose

import (
	"cmp"
	"slices"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// longestStandstill is the limit for any state that has no limit of its own. No step of a healthy upgrade takes as long.
const longestStandstill = 12 * time.Hour

// grace gives how long a span of the platform's clocks lasts on this cluster.
func (w *walk) grace(span time.Duration) time.Duration {
	if w.simulated {
		return platform.Simulate(span)
	}
	return span
}

// past reports whether something that began at since has outlasted its grace. An unknown time has not.
func (w *walk) past(since time.Time, grace time.Duration) bool {
	return !since.IsZero() && w.cluster.Time().Sub(since) > w.grace(grace)
}

// grade is a certainty. For a suspect it also has the time at which that becomes overdue.
type grade struct {
	Certainty
	until time.Time
}

// grading is a grade, or a bare Certainty.
type grading interface{ asGrade() grade }

func (g grade) asGrade() grade     { return g }
func (c Certainty) asGrade() grade { return grade{Certainty: c} }

func (c Cause) graded(by grading) Cause {
	g := by.asGrade()
	c.Certainty, c.Until = g.Certainty, time.Time{}
	if g.Certainty == Suspect && !g.until.IsZero() {
		c.Until = g.until.UTC().Truncate(time.Second)
	}
	return c
}

// byClock grades something that might heal: suspect within its grace, and overdue after it.
// If its beginning is unknown, the grace counts from the time of the capture.
func (w *walk) byClock(since time.Time, grace time.Duration) grade {
	since = cmp.Or(since, w.cluster.CapturedAt())
	if since.IsZero() {
		return Suspect.asGrade()
	}
	g := grade{Certainty: Suspect, until: since.Add(w.grace(grace))}
	if w.past(since, grace) {
		g.Certainty = Overdue
	}
	return g
}

// provenOr is Proven if proven, and otherwise goes by the clock.
func (w *walk) provenOr(proven bool, since time.Time, grace time.Duration) grade {
	if proven {
		return Proven.asGrade()
	}
	return w.byClock(since, grace)
}

// faultSince gives when a fault began. If no time was recorded, it uses the last change to any operator, pool or node.
// Do not use it for a normal step of an update, which may be the first change for weeks and would be overdue at once.
func (w *walk) faultSince(recorded time.Time) time.Time {
	if !recorded.IsZero() {
		return recorded
	}
	last := latest(w.lastOperatorChange(), w.updateStarted())
	for _, pool := range snapshot.All[*mcfgv1.MachineConfigPool](w.cluster) {
		for _, condition := range pool.Status.Conditions {
			last = latest(last, condition.LastTransitionTime.Time)
		}
	}
	for _, node := range snapshot.All[*corev1.Node](w.cluster) {
		last = latest(last, platform.NodeCondition(node, "Ready").Since, cordonedSince(node))
	}
	return last
}

// allowForInstall turns overdue causes back into suspects until the installer's own deadline has passed. Operators are
// unavailable, and their pods crash or wait for nodes, for most of a healthy install.
func (w *walk) allowForInstall(causes []Cause) []Cause {
	cv := w.cluster.Version()
	if !platform.Installing(cv) || w.past(cmp.Or(w.updateStarted(), cv.CreationTimestamp.Time), platform.InstallDeadline) {
		return causes
	}
	deadline := w.byClock(cmp.Or(w.updateStarted(), cv.CreationTimestamp.Time), platform.InstallDeadline)
	for i := range causes {
		causes[i].sameError = ""
		if causes[i].Certainty == Overdue {
			causes[i] = causes[i].graded(deadline)
		}
	}
	return causes
}

// judgedLongAfterCapture reports a capture that is judged so long after it was made that any wait in it is overdue.
func (w *walk) judgedLongAfterCapture() bool {
	return w.past(w.cluster.CapturedAt(), longestStandstill)
}

// unexplained blames the first object that holds a goal up, for a standstill that no rule explains.
func (w *walk) unexplained(goals converge.Results) []Cause {
	for _, goal := range goals.In(converge.Unmet) {
		blocker := goal.Blockers[0]
		return w.through(blocker.Object, blocker.Fact, found(ruleGoalUnmet, Overdue, blocker.Object, "%s", blocker.Fact).
			fix("read the object's events, and its controller's log").list())
	}
	return nil
}

// forDuration gives " for 2m10s", or "" for an unknown time.
func (w *walk) forDuration(since time.Time) string {
	if since.IsZero() {
		return ""
	}
	return " for " + max(w.cluster.Time().Sub(since), 0).Truncate(time.Second).String()
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
