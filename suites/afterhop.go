package suites

import (
	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/suites/internal/invariant"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
)

// describeAfterHop adds the user's own specs, and files each one's outcome as a Test's is.
func (s *specs) describeAfterHop(number int) {
	ginkgo.Context("once converged", func() {
		ginkgo.BeforeEach(func() {
			s.run.tests.specAbout = snapshot.Ref{}
			switch {
			case s.run.JudgedEarlier(number):
				ginkgo.Skip("judged before the run was resumed")
			case s.ending != nil:
				ginkgo.Skip("not reached: the run ended earlier")
			}
		})
		ginkgo.ReportAfterEach(func(spec ginkgo.SpecReport) { s.recordSpec(number, spec) })
		// One level deeper, the user's BeforeAll comes after the hop, and after the BeforeEach above.
		ginkgo.Context("", func() { s.run.options.AfterHop(Hop{number: number, tests: s.run.tests}) })
	})
}

func (s *specs) recordSpec(number int, spec ginkgo.SpecReport) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.run.JudgedEarlier(number) || wasInterrupted(spec) {
		return
	}
	about := s.run.tests.specAbout
	if about == (snapshot.Ref{}) {
		about = runner.TestRef(spec.LeafNodeText)
	}
	outcome := runner.TestOutcome{Seconds: spec.RunTime.Seconds()}
	switch {
	case spec.Failed():
		outcome.Verdict.Fail(about, "%s", redact.Secrets(failureMessage(spec.Failure)))
	case spec.State.Is(types.SpecStatePending):
		outcome.Verdict = invariant.Skip("the spec is pending")
	case spec.State.Is(types.SpecStateSkipped) && spec.Failure.Message == "":
		outcome.Verdict, outcome.Incomplete = invariant.Skip("left out"), s.ending == nil
	case spec.State.Is(types.SpecStateSkipped):
		outcome.Verdict = invariant.Skip("%s", spec.Failure.Message)
	default:
		// A spec that passed only when it was retried is a flake.
		for _, attempt := range spec.AdditionalFailures {
			flake := invariant.Finding{Object: about, Message: redact.Secrets(failureMessage(attempt.Failure))}
			outcome.Verdict.Findings = append(outcome.Verdict.Findings, flake)
		}
	}
	s.run.tests.record(testInHop{listUserTest(Test{Name: spec.LeafNodeText}), number}, outcome)
}
