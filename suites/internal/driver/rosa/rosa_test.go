package rosa

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
	"github.com/hopcheck/hopcheck/suites/internal/scripted"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

const (
	grace = 10 * time.Minute
	// An upgrade starts this long after it was scheduled, and then takes this long.
	delay, duration = 7 * time.Minute, 20 * time.Minute
	controlPlane    = ""
	workers         = "workers"
)

// service plays ROSA behind the rosa program.
type service struct {
	*WithT
	ctx     context.Context
	cluster *scripted.Cluster
	source  wait.Source
	driver  driver.Driver
	// scheduled holds when the upgrade of the control plane, or of a pool, was asked for.
	scheduled map[string]time.Time
	// state replaces that of every upgrade. A deaf service schedules nothing, and a broken one fails every call.
	state        string
	deaf, broken bool
}

func withService(t *testing.T, test func(s *service)) {
	synctest.Test(t, func(t *testing.T) {
		s := &service{WithT: NewWithT(t), ctx: t.Context(), cluster: scripted.OpenShift(t.Context()), scheduled: map[string]time.Time{}}
		config, err := s.cluster.Config()
		s.Expect(err).NotTo(HaveOccurred())
		live, err := snapshot.Watch(s.ctx, config, "ClusterVersion")
		s.Expect(err).NotTo(HaveOccurred())
		synctest.Wait()
		s.source = wait.Live{Live: live}
		s.driver = New(s.run, "demo", s.source, func(string) {})
		test(s)
	})
}

func (s *service) done(subject string) bool {
	at, scheduled := s.scheduled[subject]
	return scheduled && s.state == "" && time.Since(at) > delay+duration
}

func (s *service) run(_ context.Context, args ...string) (string, error) {
	subject := controlPlane
	if slices.Contains(args, workers) {
		subject = workers
	}
	switch command := strings.Join(args[:2], " "); {
	case s.broken:
		return "", errors.New("ERR: the token has expired")
	case command == "list upgrades":
		return `["4.17.9", "4.18.2", "4.18.3"]`, nil
	case command == "list machinepools" && s.done(workers):
		return `[{"id": "workers", "version": {"raw_id": "4.18.3"}}]`, nil
	case command == "list machinepools":
		return `[{"id": "workers", "version": {"raw_id": "4.17.5"}}]`, nil
	case command == "describe upgrade":
		return s.describe(subject), nil
	case command == "delete upgrade":
		delete(s.scheduled, subject)
	case s.deaf:
		return "WARN: There are no available upgrades", nil
	default:
		s.scheduled[subject] = time.Now()
	}
	return "", nil
}

func (s *service) describe(subject string) string {
	at, scheduled := s.scheduled[subject]
	state := "scheduled"
	switch {
	case !scheduled || s.done(subject):
		return "INFO: No scheduled upgrades"
	case s.state != "":
		state = s.state
	case time.Since(at) > delay:
		state = "started"
	}
	nextRun := at.Add(delay).UTC().Format("2006-01-02 15:04 MST")
	return fmt.Sprintf("ID: 1\nNext Run: %s\nUpgrade State: %s\nVersion: 4.18.3\n", nextRun, state)
}

func (s *service) request(hop scenario.Hop) (converge.Target, error) {
	return s.driver.Request(s.ctx, hop, converge.Target{Version: sample.Version}, grace)
}

// finish upgrades the cluster itself, and reconciles until the driver has no work left, or its work has failed.
func (s *service) finish(target converge.Target) (steps []converge.Step, err error) {
	s.cluster.Edit(sample.Cluster.Request)
	s.cluster.Accept()
	s.cluster.Complete()
	s.Expect(wait.Until(s.ctx, s.source, 2*time.Hour, func(cluster *snapshot.Snapshot) bool {
		steps, err = s.driver.Reconcile(s.ctx, cluster, target)
		return len(steps) == 0 || steps[0].Failed || err != nil
	})).To(Succeed())
	return steps, err
}

func TestTheControlPlaneGoesFirstAndThenThePools(t *testing.T) {
	withService(t, func(s *service) {
		target, err := s.request(scenario.Hop{To: "4.18"})
		s.Expect(target.Version, err).To(Equal("4.18.3"))
		s.Expect(time.Since(s.scheduled[controlPlane])).To(BeNumerically("~", delay, time.Minute))

		s.Expect(s.finish(target)).To(BeEmpty())

		s.Expect(s.scheduled[workers].Sub(s.scheduled[controlPlane])).To(BeNumerically(">", delay+duration))
		s.Expect(s.done(workers)).To(BeTrue())
		s.Expect(s.driver.Withdraw(s.ctx, target)).To(BeFalse())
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
		{"4.18", "cancelled", "is cancelled"},
		{"4.18", "pending", "has not begun 20m0s after it was due"},
	} {
		withService(t, func(s *service) {
			s.state = test.state

			target, err := s.request(scenario.Hop{To: test.to})

			s.Expect(err).To(And(BeAssignableToTypeOf(driver.NotOffered{}), MatchError(ContainSubstring(test.reason))))
			s.Expect(s.driver.Withdraw(s.ctx, target)).To(Equal(test.state == "pending"))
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

		_, err := s.request(scenario.Hop{To: "4.18"})
		s.Expect(err).To(MatchError(ContainSubstring("scheduled no upgrade of the control plane")))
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
