package suites

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/hopcheck/hopcheck/e2e/render"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
)

// After an interrupt Ginkgo would give the clean-up 30 s, and destroying a cluster takes far longer.
const cleanupGrace = ginkgo.GracePeriod(3 * time.Hour)

// Describe adds a scenario's specs to the Ginkgo suite: in order, one for each check and test of each hop.
// They carry the labels "start" or "hop-N", and the check's or the test's own. A spec carries out
// whatever earlier hops a focus has left out. Write `var _ = suites.Describe(...)`.
func Describe(s *scenario.Scenario, options Options) bool {
	describeInOrder(context.Background(), newLiveRuns(s.Cells(), options))
	return true
}

// describeInOrder puts the runs in one container, since Ginkgo shuffles those at the top.
func describeInOrder(ctx context.Context, runs []*liveRun) []*specs {
	var all []*specs
	for _, run := range runs {
		all = append(all, &specs{run: run, outer: ctx, asserted: map[checkInStep]bool{}})
	}
	ginkgo.Describe("", ginkgo.Ordered, ginkgo.ContinueOnFailure, func() {
		for _, s := range all {
			s.describe()
		}
	})
	return all
}

// specs shows one run to Ginkgo. The run does its work once, in setup nodes, and each spec reads one
// check of its result. So a retry or a filter cannot change what a check says.
type specs struct {
	run *liveRun
	// outer ends the run as an interrupt does.
	outer context.Context

	// mutex keeps a node that Ginkgo has given up on from sharing the run with the next.
	mutex sync.Mutex
	// next is the first step that has not been carried out.
	next int
	// ending is the error that has ended the run early.
	ending error
	// reachedEnd is true once the last spec has begun.
	reachedEnd, stopped bool
	// failureShown is true once any spec has failed.
	failureShown bool
	asserted     map[checkInStep]bool
	// outcome is nil until the run has ended.
	outcome *runner.Outcome
}

type checkInStep struct {
	step int
	name string
}

func (s *specs) describe() {
	name := s.run.scenario.Name
	s.run.tests.selected = s.selected
	s.run.tests.cleanups.failed = s.run.tests.recordCleanupFailure
	ginkgo.Describe(name, ginkgo.Label(name), func() {
		ginkgo.BeforeAll(func(ctx ginkgo.SpecContext) { s.advance(ctx, 0) }, cleanupGrace)
		ginkgo.AfterAll(func(ginkgo.SpecContext) { s.stop(true) }, cleanupGrace)
		ginkgo.ReportAfterEach(s.noteSpec)
		for number := range len(s.run.scenario.Path) + 1 {
			s.describeStep(number)
		}
	})
}

func stepLabel(number int) string {
	if number == 0 {
		return "start"
	}
	return fmt.Sprintf("hop-%d", number)
}

func (s *specs) stepText(number int) string {
	if number == 0 {
		return "before the first hop"
	}
	switch hop := s.run.scenario.Path[number-1]; {
	case hop.Operator != "":
		return fmt.Sprintf("hop %d to %s of %s", number, hop.To, hop.Operator)
	case len(hop.Unpause) > 0:
		return fmt.Sprintf("hop %d, %s", number, hop)
	default:
		return fmt.Sprintf("hop %d to %s", number, hop.To)
	}
}

func (s *specs) describeStep(number int) {
	ginkgo.Context(s.stepText(number), ginkgo.Label(stepLabel(number)), func() {
		ginkgo.BeforeEach(func(ctx ginkgo.SpecContext) { s.advance(ctx, number) }, cleanupGrace)
		for _, check := range s.run.Cases(number) {
			ginkgo.It(check.Name, ginkgo.Label(check.Labels...), func() { s.assert(number, check.Name) })
		}
		if number > 0 && s.run.options.AfterHop != nil {
			s.describeAfterHop(number)
		}
		if number == len(s.run.scenario.Path) {
			s.describeEnd()
		}
	})
}

// describeEnd adds the last spec. Ginkgo reports on it even if a filter leaves it out, and never
// retries the report, so that is where the run ends and where Ginkgo is made to agree with the result.
func (s *specs) describeEnd() {
	ginkgo.Context("", func() {
		ginkgo.It(runner.FinishedName, func(ginkgo.SpecContext) {
			s.reachedEnd = true
			s.stop(true)
			if s.ending != nil && !s.failureShown {
				ginkgo.Fail(s.ending.Error())
			}
		}, cleanupGrace)
		ginkgo.ReportAfterEach(func(_ ginkgo.SpecContext, last ginkgo.SpecReport) {
			if !s.begun() {
				return
			}
			s.noteSpec(last)
			if result := s.close().Result; result.Verdict != report.Passed && !s.failureShown {
				ginkgo.Fail(render.ResultText(&result))
			}
		}, cleanupGrace)
	})
}

func (s *specs) begun() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.next > 0
}

// advance runs every step up to and including this one that has not been run, unless the run has ended.
func (s *specs) advance(node context.Context, number int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	ctx, cancel := context.WithCancel(s.outer)
	defer cancel()
	defer context.AfterFunc(node, cancel)()
	s.run.tests.cleanups.inNode = true
	for ; s.next <= number && s.ending == nil && !s.stopped; s.next++ {
		s.ending = s.runStep(ctx, s.next)
	}
}

func (s *specs) runStep(ctx context.Context, number int) error {
	if number > 0 {
		return s.run.hop(ctx, number, func(step string) { ginkgo.By(fmt.Sprintf("hop %d: %s", number, step)) })
	}
	ginkgo.By("getting the cluster")
	if err := s.run.Provision(ctx); err != nil {
		return err
	}
	ginkgo.By("waiting for the cluster to be healthy, and setting up the tests")
	return s.run.Await(ctx, 0)
}

func (s *specs) assert(number int, name string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.asserted[checkInStep{number, name}] = true
	switch check := s.run.Check(number, name); check.Status {
	case report.CheckFailed:
		ginkgo.Fail(check.Message)
	case report.CheckSkipped:
		ginkgo.Skip(check.Message)
	case report.CheckFlaked:
		ginkgo.AddReportEntry("flake", check.Message)
	case report.CheckPassed:
	}
}

// noteSpec takes in what happened in a spec besides its check: a cleanup's failure, or an interrupt.
func (s *specs) noteSpec(spec ginkgo.SpecReport) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.next == 0 || s.outcome != nil {
		s.failureShown = s.failureShown || spec.Failed()
		return
	}
	filed := len(s.run.tests.report.Outcomes) > 0
	s.run.CollectTests(context.Background())
	if !spec.Failed() {
		return
	}
	s.failureShown = true
	switch {
	case s.ending != nil:
	case wasInterrupted(spec):
		s.ending = runner.ErrInterrupted
	case !filed && !s.run.HasFailedCheck():
		s.ending = fmt.Errorf("%s: %s", spec.LeafNodeText, failureMessage(spec.Failure))
	}
	if s.stopped {
		s.run.Amend(s.ending)
	}
}

func wasInterrupted(spec ginkgo.SpecReport) bool {
	return spec.State.Is(types.SpecStateInterrupted | types.SpecStateAborted)
}

func failureMessage(failure types.Failure) string {
	if failure.ForwardedPanic != "" {
		return "panicked: " + failure.ForwardedPanic
	}
	return failure.Message
}

// stop ends the work on the cluster, once. InNode is false where Ginkgo allows no DeferCleanup.
func (s *specs) stop(inNode bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.stopped {
		return
	}
	s.stopped = true
	s.run.tests.cleanups.inNode = inNode
	cutShort := !s.reachedEnd && !filtered() && !s.run.HasFailedCheck()
	if s.ending == nil && (cutShort || wasInterrupted(ginkgo.CurrentSpecReport())) {
		s.ending = runner.ErrInterrupted
	}
	if s.ending == nil {
		s.leaveOutUnasserted()
	}
	s.run.Stop(s.ending)
}

func (s *specs) leaveOutUnasserted() {
	for number := range len(s.run.scenario.Path) + 1 {
		for _, check := range s.run.Cases(number) {
			if !s.asserted[checkInStep{number, check.Name}] {
				s.run.LeaveOut(number, check.Name)
			}
		}
	}
}

func (s *specs) close() runner.Outcome {
	s.stop(false)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.outcome == nil {
		s.outcome = new(s.run.Close())
	}
	return *s.outcome
}
