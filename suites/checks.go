package suites

import (
	"errors"
	"fmt"
	"slices"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"
	configv1 "github.com/openshift/api/config/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/redact"
)

const (
	notRun     = "not run"
	notReached = "not reached: the run ended earlier"
)

// checkName tells hops apart. Sippy takes a name that both passed and failed for a flake.
func (r *run) checkName(s *step, name string) string {
	if s.number > 1 {
		name += fmt.Sprintf(" [hop %d]", s.number)
	}
	return name + r.nameSuffix
}

func (r *run) setCheck(check report.Check) {
	check.Message = redact.Text(check.Message)
	if i := slices.IndexFunc(r.result.Checks, func(known report.Check) bool { return known.Name == check.Name }); i < 0 {
		r.result.Checks = append(r.result.Checks, check)
	} else if r.result.Checks[i].Status != report.CheckFailed { // two specs of one name must not hide a failure
		r.result.Checks[i] = check
	}
}

// expectCheck lists a check as the specs are built, so that the reports show those that never ran.
func (r *run) expectCheck(s *step, name string) {
	r.setCheck(report.Check{Name: r.checkName(s, name), Status: report.CheckSkipped, Message: notRun})
}

// record turns a spec that has just ended into a check.
func (r *run) record(s *step, spec ginkgo.SpecReport) {
	check := report.Check{Name: r.checkName(s, spec.LeafNodeText), Status: report.CheckFailed, Message: spec.Failure.Message, Seconds: since(spec.StartTime)}
	switch judged, ofJourney := s.journey[spec.LeafNodeText]; {
	case s.replayed:
		return
	case ofJourney:
		check.Status, check.Message = judged.Status, judged.Message
	case spec.State.Is(types.SpecStateSkipped):
		check.Status = report.CheckSkipped
	case spec.State.Is(types.SpecStateInterrupted | types.SpecStateAborted | types.SpecStateTimedout | types.SpecStatePanicked):
		r.stop(report.Error, fmt.Errorf("%s: %s %s", spec.State, spec.Failure.Message, spec.Failure.ForwardedPanic))
		r.failureShown, check.Message = true, r.failureText()
	case spec.Failed():
		r.stop(report.Failed, fmt.Errorf("%s: %s", check.Name, spec.Failure.Message))
		r.failureShown = true
	default:
		check.Status = report.CheckPassed
	}
	r.setCheck(check)
	if s.number > 0 && s.hop.OfCluster() && s.opened && spec.LeafNodeText == goalName(s, converge.Operators) {
		r.recordOperators(s)
	}
}

// recordOperators gives each operator the case by which Sippy follows it.
func (r *run) recordOperators(s *step) {
	blockers := s.status.Goals.Of(converge.Operators).Blockers
	for _, operator := range snapshot.All[*configv1.ClusterOperator](s.status.Cluster) {
		ref := snapshot.RefTo(operator)
		check := report.Check{Name: r.checkName(s, "Operator upgrade "+operator.Name), Status: report.CheckPassed}
		if i := slices.IndexFunc(blockers, func(blocker converge.Blocker) bool { return blocker.Object == ref }); i >= 0 {
			// An operator whose turn never came has not failed.
			check.Status, check.Message = report.CheckSkipped, blockers[i].String()
			if slices.ContainsFunc(r.result.Causes, func(cause diagnose.Cause) bool { return involves(cause, ref) }) {
				check.Status, check.Message = report.CheckFailed, r.failureText()+"\n\n"+blockers[i].String()
			}
		}
		r.setCheck(check)
	}
}

func involves(cause diagnose.Cause, ref snapshot.Ref) bool {
	return slices.Contains(cause.Symptoms, ref) || slices.ContainsFunc(cause.Chain, func(link diagnose.Link) bool { return link.Object == ref })
}

// conclude sets the verdict of a run that nothing stopped. Checks may be missing only by a filter.
func (r *run) conclude() {
	r.result.Partial = !r.ended() && slices.ContainsFunc(r.result.Checks, func(check report.Check) bool { return check.Message == notRun })
	if r.result.Partial && !filtered() {
		r.result.Partial = false
		r.stop(report.Error, errInterrupted)
	}
	switch {
	case len(r.broken) == 0 && !r.ended():
		r.result.Verdict = report.Passed
	case len(r.broken) == 0:
	case !r.ended():
		r.stop(report.Failed, errors.New("every hop converged, but not every check on the way passed"))
		r.failedAt = r.live.Snapshot()
	default:
		// Whatever ended the run, that much is known. If no cause stands for the ending, a waiver of the rest must not hide it.
		r.result.Verdict, r.result.Partial = report.Failed, len(r.result.Causes) == 0
	}
	r.result.Causes = append(r.result.Causes, r.broken...)
}

func filtered() bool {
	config, _ := ginkgo.GinkgoConfiguration()
	return config.LabelFilter != "" || len(config.FocusStrings)+len(config.SkipStrings)+len(config.FocusFiles)+len(config.SkipFiles) > 0
}

// recordEnding makes JUnit show every run that did not pass as failing.
func (r *run) recordEnding() {
	check := report.Check{Name: finishedName + r.nameSuffix, Status: report.CheckPassed}
	if r.result.Verdict != report.Passed {
		check.Status, check.Message = report.CheckFailed, r.failureText()
	}
	r.setCheck(check)
}
