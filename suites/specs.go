package suites

import (
	"fmt"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/monitor"
	"github.com/hopcheck/hopcheck/internal/render"
)

// Sippy knows the phases of an upgrade by the first three names.
const (
	acknowledgedName = "[sig-cluster-lifecycle] Cluster version operator acknowledges upgrade"
	completedName    = "[sig-cluster-lifecycle] Cluster completes upgrade"
	poolsName        = "[sig-mco] Machine config pools complete upgrade"
	providedName     = "[sig-hopcheck] Cluster is reachable and runs the starting version"
	aimedName        = "[sig-hopcheck] Operator is aimed at its next version"
	unpausedName     = "[sig-hopcheck] Pools are unpaused"
	targetKeptName   = "[sig-hopcheck] " + monitor.TargetKeptTitle
	finishedName     = "[sig-hopcheck] Scenario runs to its end"
)

func goalName(s *step, goal converge.Goal) string {
	switch {
	case s.number == 0:
		return fmt.Sprintf("[sig-hopcheck] Goal %s is met before the upgrade", goal)
	case s.hop.Operator != "":
		return fmt.Sprintf("[sig-hopcheck] Goal %s is met after the operator's upgrade", goal)
	case goal == converge.Version:
		return completedName
	case goal == converge.Pools:
		return poolsName
	}
	return fmt.Sprintf("[sig-hopcheck] Goal %s is met after the upgrade", goal)
}

// Describe adds a scenario's specs to the Ginkgo suite: in order, one for each hop and goal. They
// carry the labels "start" or "hop-N", and the goal's name, "survival", "disruption" or "invariants".
// A spec carries out whatever earlier
// steps a focus has left out. Write `var _ = suites.Describe(...)`.
func Describe(s *scenario.Scenario, options Options) bool {
	return describeInOrder(newRuns(s.Cells(), options)...)
}

func newRuns(scenarios []*scenario.Scenario, options Options) (runs []*run) {
	if options.Batch == nil {
		for _, s := range scenarios {
			options.Batch = append(options.Batch, s.Name)
		}
	}
	for _, s := range scenarios {
		runs = append(runs, newRun(s, options))
	}
	return runs
}

// describeInOrder puts the runs in one container, since Ginkgo shuffles those at the top.
func describeInOrder(runs ...*run) bool {
	return ginkgo.Describe("", ginkgo.Ordered, ginkgo.ContinueOnFailure, func() {
		for _, r := range runs {
			r.describe()
		}
	})
}

func (r *run) describe() {
	ginkgo.Describe(r.scenario.Name, ginkgo.Label(r.scenario.Name), func() {
		ginkgo.BeforeAll(func() {
			ginkgo.DeferCleanup(func() {
				r.finish()
				// A focus can leave out the spec that would have failed.
				if !r.failureShown && len(r.broken) == 0 {
					expect().Expect(r.result.Verdict).To(gomega.Equal(report.Passed), render.ResultText(&r.result))
				}
			})
			r.begin()
		})
		for _, s := range r.steps {
			r.describeStep(s)
		}
	})
}

// expect does not depend on the importing suite's having registered a fail handler.
func expect() gomega.Gomega { return gomega.NewGomega(ginkgo.Fail) }

func (r *run) describeStep(s *step) {
	title, label, opening := "before the first hop", "start", providedName
	if s.number > 0 {
		title, label, opening = fmt.Sprintf("hop %d to %s", s.number, s.hop.To), fmt.Sprintf("hop-%d", s.number), acknowledgedName
	}
	if s.hop.Operator != "" {
		title, opening = title+" of "+s.hop.Operator, aimedName
	} else if len(s.hop.Unpause) > 0 {
		title, opening = fmt.Sprintf("hop %d, %s", s.number, s.hop), unpausedName
	}
	ginkgo.Context(title, ginkgo.Label(label), func() {
		ginkgo.BeforeEach(func() {
			if s.replayed {
				ginkgo.Skip("judged before the run was resumed")
			}
		})
		ginkgo.AfterEach(func() { r.record(s, ginkgo.CurrentSpecReport()) })

		if s.number > 0 && s.hop.OfCluster() {
			r.it(s, preflightName, "preflight", func(ctx ginkgo.SpecContext) {
				if r.open(ctx, s); s.Asked && s.journey[preflightName].Status == "" {
					ginkgo.Skip("the hop was asked for before the run was resumed")
				}
				r.expectJourney(s, preflightName)
			})
		}
		r.it(s, opening, "request", func(ctx ginkgo.SpecContext) {
			r.open(ctx, s)
			if !s.opened {
				r.failOrSkip()
			}
		})
		for _, goal := range converge.Goals() {
			r.it(s, goalName(s, goal), string(goal), func(ctx ginkgo.SpecContext) {
				r.converge(ctx, s)
				r.expectGoal(s, goal)
			})
		}
		if s.number == 0 {
			return
		}
		for _, check := range r.journeyChecks(s) {
			r.it(s, check.title, check.label, func(ctx ginkgo.SpecContext) {
				r.converge(ctx, s)
				r.expectJourney(s, check.title)
			})
		}
		if r.options.AfterHop != nil {
			ginkgo.Context("once converged", func() {
				ginkgo.BeforeEach(func(ctx ginkgo.SpecContext) {
					if r.converge(ctx, s); !s.converged {
						r.failOrSkip()
					}
				})
				r.options.AfterHop(Hop{run: r, step: s})
			})
		}
	})
}

func (r *run) it(s *step, name, label string, body func(ginkgo.SpecContext)) {
	r.expectCheck(s, name)
	ginkgo.It(name, ginkgo.Label(label), body)
}

func (r *run) expectGoal(s *step, goal converge.Goal) {
	result := s.status.Goals.Of(goal)
	switch {
	case !s.opened || s.status.Cluster == nil:
		r.failOrSkip()
	case s.Underway:
		ginkgo.Skip("the upgrade had begun before the run")
	case !s.converged && r.result.Verdict == report.Error && len(r.result.Causes) == 0 && result.State != converge.Unknown:
		r.failOrSkip()
	case result.State == converge.NotApplicable:
		ginkgo.Skip(result.Reason)
	case s.converged:
		expect().Expect(s.status.Cluster).To(converge.MeetGoal(goal, s.Target))
	case result.State == converge.Met:
		ginkgo.Skip("the goal held when the wait ended, but the cluster never settled")
	default:
		r.failureShown = true
		ginkgo.Fail(r.failureText() + "\n\n" + result.String())
	}
}

func (r *run) expectJourney(s *step, title string) {
	switch check, judged := s.journey[title]; {
	case !judged:
		r.failOrSkip()
	case check.Status == report.CheckSkipped:
		ginkgo.Skip(check.Message)
	case check.Status == report.CheckFailed:
		ginkgo.Fail(check.Message)
	}
}

// failOrSkip fails the first spec that the run's failure keeps from running, and skips the rest.
func (r *run) failOrSkip() {
	if r.failureShown {
		ginkgo.Skip(notReached)
	}
	r.failureShown = true
	ginkgo.Fail(r.failureText())
}
