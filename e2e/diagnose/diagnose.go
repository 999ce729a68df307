// Package diagnose follows what has not converged down to the objects that someone must change.
// Like convergence, a diagnosis is a pure function of a snapshot.
package diagnose

import (
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/rules"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// Verdict is how a cluster stands.
type Verdict string

// The verdicts.
const (
	Converged   Verdict = "converged"
	Progressing Verdict = "progressing"
	Stuck       Verdict = "stuck"
	Unknown     Verdict = "unknown"
)

// Question is what a diagnosis is about. The zero value asks about the release that the cluster aims at.
type Question struct {
	Target converge.Target `json:"target"`
	// Stalled says that a wait has seen no progress for too long, so whatever blocks is overdue.
	Stalled bool `json:"stalled,omitempty"`
	// Intent is set if the cluster is stuck before a hop, on what a preflight finds.
	Intent *Intent `json:"intent,omitempty"`
}

// Diagnosis is the answer.
type Diagnosis struct {
	SchemaVersion int     `json:"schemaVersion"`
	Verdict       Verdict `json:"verdict"`
	// Causes are most likely first.
	Causes []Cause `json:"causes"`
	// OtherFaults block nothing. When the verdict is Stuck they end Causes instead.
	OtherFaults []Cause `json:"otherFaults,omitempty"`
	// Reason says why the verdict is Unknown.
	Reason string `json:"reason,omitempty"`
	// Time is the instant that was judged, and Version the release that the cluster aims at.
	Time    time.Time        `json:"time"`
	Version string           `json:"version,omitempty"`
	Cluster Overview         `json:"cluster"`
	Goals   converge.Results `json:"goals"`
	// Unreadable lists the files of a capture that could not be read.
	Unreadable []snapshot.Damage `json:"unreadable,omitempty"`
	Notes      []string          `json:"notes,omitempty"`
}

// StuckOn gives the causes that make the verdict Stuck, most likely first, and none for any other verdict.
func (d Diagnosis) StuckOn() []Cause {
	if d.Verdict != Stuck {
		return nil
	}
	return slices.DeleteFunc(withoutSuspects(d.Causes), func(cause Cause) bool { return !cause.Blocking })
}

// Causes explains the goals that are unmet, most likely cause first.
func Causes(cluster *snapshot.Snapshot, target converge.Target, goals converge.Results) []Cause {
	return mergeCauses(newWalk(cluster, target, goals).blocking(goals))
}

func (w *walk) blocking(goals converge.Results) []Cause {
	causes := w.matchUserRules(w.asked.Rules, rules.Blocker)
	for _, step := range w.asked.Steps {
		causes = append(causes, w.step(step)...)
	}
	for _, goal := range goals {
		for _, blocker := range goal.Blockers {
			if goal.Goal == converge.Hosted {
				causes = append(causes, w.inManagement(blocker.Object)...)
			} else {
				causes = append(causes, w.explain(blocker.Object)...)
			}
		}
	}
	return w.allowForInstall(causes)
}

// Diagnose judges a cluster and explains it.
func Diagnose(cluster *snapshot.Snapshot, question Question) Diagnosis {
	goals := converge.Judge(cluster, question.Target)
	w := newWalk(cluster, question.Target, goals)
	d := Diagnosis{
		SchemaVersion: 1,
		Time:          cluster.Time().UTC().Truncate(time.Second),
		Version:       platform.ReleaseName(w.target),
		Cluster:       w.overview(),
		Goals:         goals,
		Unreadable:    cluster.Damage(),
		Notes:         slices.Concat(cluster.Notes(), goals.Notes(), w.alertNotes()),
	}
	for _, line := range w.uncheckedRules(question.Target.Rules) {
		d.Notes = append(d.Notes, "not checked: "+line)
	}
	if question.Intent != nil {
		if blockers := Preflight(cluster, *question.Intent).Causes; len(blockers) > 0 {
			d.Verdict, d.Causes = Stuck, blockers
			return d
		}
	}
	blocking := w.blocking(goals)
	stalled := question.Stalled || w.judgedLongAfterCapture()
	if len(blocking) == 0 && w.judgedLongAfterCapture() {
		blocking = w.unexplained(goals)
	}
	// A user's warning may be about the very object that blocks, so it is not merged with the rest.
	warnings := mergeCauses(w.matchUserRules(question.Target.Rules, rules.Warning))
	if len(withoutSuspects(blocking)) > 0 || (stalled && len(blocking) > 0) {
		causes := mergeCauses(slices.Concat(blocking, w.unrelated()))
		for i, cause := range causes {
			if stalled && cause.Certainty == Suspect {
				causes[i] = cause.graded(Overdue)
			}
		}
		d.Verdict, d.Causes = Stuck, append(w.adviseWaiting(w.quoteAlerts(causes)), warnings...)
		return d
	}
	d.Causes = w.adviseWaiting(w.quoteAlerts(mergeCauses(blocking)))
	d.OtherFaults = append(mergeCauses(w.unrelated()), warnings...)
	switch lacking := lackingData(cluster, goals); {
	case len(goals.In(converge.Unmet)) > 0:
		d.Verdict = Progressing
	case lacking != "":
		d.Verdict, d.Reason = Unknown, lacking
	default:
		d.Verdict = Converged
	}
	return d
}

func isOpenShift(cluster *snapshot.Snapshot) bool {
	return cluster.Version() != nil || len(snapshot.All[*configv1.ClusterOperator](cluster)) > 0 ||
		len(snapshot.All[*mcfgv1.MachineConfigPool](cluster)) > 0 ||
		slices.ContainsFunc(snapshot.All[*corev1.Node](cluster), func(node *corev1.Node) bool {
			return platform.ConfigOf(node).Current != "" || node.Labels["node.openshift.io/os_id"] != ""
		}) ||
		slices.ContainsFunc(snapshot.All[*corev1.Pod](cluster), func(pod *corev1.Pod) bool {
			return strings.HasPrefix(pod.Namespace, "openshift-")
		})
}
