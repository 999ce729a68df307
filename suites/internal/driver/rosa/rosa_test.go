package rosa

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

func TestTheControlPlaneGoesFirstAndThenThePools(t *testing.T) {
	withService(t, func(s *service) {
		target, err := s.request(scenario.Hop{To: "4.18"})
		s.Expect(target.Version, err).To(Equal("4.18.3"))
		s.Expect(time.Since(s.scheduled[controlPlane])).To(BeNumerically("~", delay, time.Minute))

		s.Expect(s.finish(target)).To(BeEmpty())

		s.Expect(s.scheduled[workers].Sub(s.scheduled[controlPlane])).To(BeNumerically(">", delay+duration))
		s.Expect(s.done(workers)).To(BeTrue())
		s.Expect(s.driver.Withdraw(s.ctx, target)).To(BeFalse())
		s.Expect(s.channel).To(Equal("stable-4.18"))
		s.Expect(s.said).To(ContainElements(
			"waiting up to 10m0s for ROSA to offer 4.18",
			MatchRegexp("waiting up to 5m0s for ROSA to take the request.*gate agreements"),
			MatchRegexp(`waiting up to 2\dm\S* for ROSA to start`)))
	})
}

func TestAControlPlaneOnlyHopLeavesThePools(t *testing.T) {
	withService(t, func(s *service) {
		target, err := s.request(scenario.Hop{To: "4.18.3", ControlPlaneOnly: true})
		s.Expect(err).NotTo(HaveOccurred())

		s.Expect(s.finish(target)).To(BeEmpty())

		s.Expect(s.scheduled).NotTo(HaveKey(workers))
	})
}

func TestWhatROSAWillNotDoIsNotOffered(t *testing.T) {
	for _, test := range []struct{ to, state, reason string }{
		{"4.19", "", "does not offer 4.19"},
		{"4.18.9", "", "does not offer 4.18.9 in channel stable-4.18"},
		{"4.18", "cancelled", "is cancelled"},
		{"4.18", "pending", "has not begun 20m0s after it was due"},
	} {
		withService(t, func(s *service) {
			s.state = test.state

			target, err := s.request(scenario.Hop{To: test.to})

			s.Expect(err).To(And(BeAssignableToTypeOf(driver.NotOffered{}), MatchError(ContainSubstring(test.reason))))
			s.Expect(s.driver.Withdraw(s.ctx, target)).To(Equal(test.state == "pending"))
			s.Expect(s.channel).To(Equal(firstChannel))
		})
	}
}

func TestAnUpgradeThatSomeoneElseScheduledIsLeftAlone(t *testing.T) {
	withService(t, func(s *service) {
		s.scheduled[controlPlane] = time.Now()

		_, err := s.request(scenario.Hop{To: "4.17.9"})
		s.Expect(err).To(Satisfy(usage.Is))
	})
}

func TestARequestThatROSAIgnoresIsNoticed(t *testing.T) {
	withService(t, func(s *service) {
		s.deaf = true

		target, err := s.request(scenario.Hop{To: "4.18"})

		s.Expect(err).To(MatchError(ContainSubstring("scheduled no upgrade of the control plane")))
		s.Expect(s.driver.Withdraw(s.ctx, target)).To(BeFalse())
		s.Expect(s.channel).To(Equal(firstChannel))
	})
}

func TestTroubleAfterTheStartEndsTheHop(t *testing.T) {
	start := func(s *service) converge.Target {
		target, err := s.request(scenario.Hop{To: "4.18"})
		s.Expect(err).NotTo(HaveOccurred())
		return target
	}
	withService(t, func(s *service) {
		target := start(s)
		s.deaf = true
		s.Expect(s.finish(target)).To(ConsistOf(And(HaveField("Object.Name", workers), HaveField("Failed", true))))
	})
	withService(t, func(s *service) {
		target := start(s)
		s.broken = true
		_, err := s.finish(target)
		s.Expect(err).To(MatchError(ContainSubstring("the token has expired")))
	})
}

func TestTheChannelFollowsTheHop(t *testing.T) {
	for name, test := range map[string]struct {
		hop      scenario.Hop
		from, to string
	}{
		"a patch needs none":         {scenario.Hop{To: "4.17.9"}, "stable-4.17", "stable-4.17"},
		"nor does the latest":        {scenario.Hop{To: scenario.Latest}, "stable-4.17", "stable-4.17"},
		"a minor keeps the kind":     {scenario.Hop{To: "4.18"}, "fast-4.17", "fast-4.18"},
		"a later channel stays":      {scenario.Hop{To: "4.18"}, "eus-4.18", "eus-4.18"},
		"with none, its group tells": {scenario.Hop{To: "4.18"}, "", "stable-4.18"},
		"the user's own wins":        {scenario.Hop{To: "4.18", Channel: "eus-4.18"}, "stable-4.17", "eus-4.18"},
		"even where none is needed":  {scenario.Hop{To: "4.17.9", Channel: "fast-4.17"}, "stable-4.17", "fast-4.17"},
	} {
		t.Run(name, func(t *testing.T) {
			withService(t, func(s *service) {
				s.channel = test.from

				s.Expect(s.request(test.hop)).Error().NotTo(HaveOccurred())

				s.Expect(s.channel).To(Equal(test.to))
			})
		})
	}
}

func TestAChannelThatROSALacksIsRefusedAtOnce(t *testing.T) {
	withService(t, func(s *service) {
		began := time.Now()

		_, err := s.request(scenario.Hop{To: "4.18", Channel: "stabel-4.18"})

		s.Expect(err).To(And(Satisfy(usage.Is), MatchError(ContainSubstring(`did you mean "stable-4.18"`))))
		s.Expect(time.Since(began)).To(BeNumerically("<", time.Minute))
	})
}

func TestAnInterruptedWaitPutsTheChannelBack(t *testing.T) {
	withService(t, func(s *service) {
		ctx, cancel := context.WithTimeout(s.ctx, lag/2)
		defer cancel()

		_, err := s.driver.Request(ctx, scenario.Hop{To: "4.18"}, converge.Target{Version: sample.Version}, grace)

		s.Expect(err).To(MatchError(context.DeadlineExceeded))
		s.Expect(s.changes).To(HaveExactElements(HaveSuffix("stable-4.18"), HaveSuffix(firstChannel)))
	})
}

func TestAnOldProgramIsRefusedBeforeAnyChange(t *testing.T) {
	for _, test := range []struct{ program, to, want string }{
		{"1.2.49", "4.17.9", "1.2.50 or later"},
		{"1.2.61", "4.18", "1.2.62 or later"},
	} {
		withService(t, func(s *service) {
			s.program = test.program

			_, err := s.request(scenario.Hop{To: test.to})

			s.Expect(err).To(And(Satisfy(usage.Is), MatchError(ContainSubstring(test.want))))
			s.Expect(s.changes).To(BeEmpty())
		})
	}
	withService(t, func(s *service) {
		s.program = "1.2.50"
		s.Expect(s.request(scenario.Hop{To: "4.17.9"})).Error().NotTo(HaveOccurred())
	})
}

func TestAWithdrawalIsReadBack(t *testing.T) {
	stuck := func(s *service) converge.Target {
		s.state = "pending"
		target, err := s.request(scenario.Hop{To: "4.17.9"})
		s.Expect(err).To(BeAssignableToTypeOf(driver.NotOffered{}))
		return target
	}
	withService(t, func(s *service) {
		target := stuck(s)
		s.ignoredDeletes = 1
		s.Expect(s.driver.Withdraw(s.ctx, target)).To(BeTrue())
		s.Expect(s.scheduled).To(BeEmpty())
	})
	withService(t, func(s *service) {
		target := stuck(s)
		s.ignoredDeletes = 1000
		withdrawn, err := s.driver.Withdraw(s.ctx, target)
		s.Expect(withdrawn).To(BeFalse())
		s.Expect(err).To(MatchError(ContainSubstring("run `rosa delete upgrade --cluster demo`")))
	})
}

func TestAPoolsUpgradeIsWithdrawnToo(t *testing.T) {
	withService(t, func(s *service) {
		target, err := s.request(scenario.Hop{To: "4.18"})
		s.Expect(err).NotTo(HaveOccurred())
		s.upgradeControlPlane()
		s.Expect(wait.Until(s.ctx, s.source, time.Hour, func(cluster *snapshot.Snapshot) bool {
			s.Expect(s.driver.Reconcile(s.ctx, cluster, target)).NotTo(BeEmpty())
			return !s.scheduled[workers].IsZero()
		})).To(Succeed())
		s.Expect(s.scheduled).To(HaveKey(workers))

		s.Expect(s.driver.Withdraw(s.ctx, target)).To(BeFalse(), "the control plane's request stands")

		s.Expect(s.scheduled).NotTo(HaveKey(workers))
	})
}

func TestThePlanListsTheChangesThatTheHopMakes(t *testing.T) {
	for _, hop := range []scenario.Hop{{To: "4.18"}, {To: "4.18.3", ControlPlaneOnly: true, Channel: "fast-4.18"}} {
		withService(t, func(s *service) {
			plan := s.driver.(*rosa).Plan(hop, s.source.Snapshot())
			s.Expect(s.changes).To(BeEmpty())

			target, err := s.request(hop)
			s.Expect(err).NotTo(HaveOccurred())
			s.Expect(s.finish(target)).To(BeEmpty())

			s.Expect(plan).To(HaveLen(len(s.changes)))
			for i, made := range s.changes {
				s.Expect(plan[i].Description).To(ContainSubstring(made))
			}
		})
	}
}
