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

// longestStandstill is the clock of whatever has none of its own. No state of an upgrade lasts as long.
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

// grade is a certainty, and for one that goes by a clock the time at which that runs out.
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

// byClock grades something that might heal. If nothing says when it began, it had begun when it was captured.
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

// faultSince dates a fault that records no time by the last thing that happened to the operators, pools and nodes.
// It does not suit an ordinary step, which may be the first thing to happen for weeks.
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

// allowingForInstall stops the clocks while an install is within the installer's own. Operators are
// unavailable, and their pods crash or wait for nodes, for most of a healthy one.
func (w *walk) allowingForInstall(causes []Cause) []Cause {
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

// standsStill reports a capture that is judged so long after it was made that any wait in it is overdue.
func (w *walk) standsStill() bool { return w.past(w.cluster.CapturedAt(), longestStandstill) }

// unexplained blames the first object that holds a goal up, for a standstill that no rule explains.
func (w *walk) unexplained(goals converge.Results) []Cause {
	for _, goal := range goals.In(converge.Unmet) {
		blocker := goal.Blockers[0]
		return w.through(blocker.Object, blocker.Fact, found(ruleGoalUnmet, Overdue, blocker.Object, "%s", blocker.Fact).
			fix("read the object's events, and its controller's log").list())
	}
	return nil
}

// lasting gives " for 2m10s", or "" for an unknown time.
func (w *walk) lasting(since time.Time) string {
	if since.IsZero() {
		return ""
	}
	return " for " + max(w.cluster.Time().Sub(since), 0).Truncate(time.Second).String()
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
