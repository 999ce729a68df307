// Package steps carries out the steps of a test that is written in a scenario.
package steps

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/expression"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/edit"
	"github.com/hopcheck/hopcheck/suites/internal/memory"
	"github.com/hopcheck/hopcheck/suites/internal/phase"
)

// Phase is one of a test's, by its key in the scenario.
type Phase string

// The phases.
const (
	Setup    Phase = "setup"
	Before   Phase = "before"
	During   Phase = "during"
	After    Phase = "after"
	Teardown Phase = "teardown"
)

// Watcher gives a cluster's snapshots.
type Watcher interface {
	Snapshot() *snapshot.Snapshot
	Follow(ctx context.Context, done func(*snapshot.Snapshot) bool) error
}

// Runner takes one phase of one test through one hop. Its exported methods report to Phase, and may end the calling goroutine.
type Runner struct {
	Test string
	Hop  int
	// Late is true if the hop was under way when this process took it up.
	Late  bool
	Phase *phase.Run
	From  converge.Target
	// Target is safe to call during the hop.
	Target func() converge.Target
	// Namespace gives the test's own, and makes it at the first call.
	Namespace func() string

	Config  *rest.Config
	Client  apicall.Client
	Watcher Watcher
	Editor  *edit.Editor
	Memory  *memory.Store

	Timings  scenario.Timings
	Progress func(step string)
	// RanCommand is called for each exec or run step whose program may have started.
	RanCommand func()
	// LastLook is how long a step may still take once the hop has ended.
	LastLook time.Duration
}

// step is one with its place in the test.
type step struct {
	scenario.Step
	phase Phase
	index int
}

func (s step) String() string { return fmt.Sprintf("%s[%d]", s.phase, s.index) }

func numbered(phase Phase, given []scenario.Step) (steps []step) {
	for i, s := range given {
		steps = append(steps, step{Step: s, phase: phase, index: i})
	}
	return steps
}

// Maker names a test as the one that has changed an object.
func Maker(test string) string { return fmt.Sprintf("test %q", test) }

// Take carries out the steps of any phase but During, up to the first that does not succeed.
func (r *Runner) Take(ctx context.Context, phase Phase, given []scenario.Step) {
	for _, s := range numbered(phase, given) {
		if err := r.take(ctx, s); err != nil {
			r.report(s, err)
			return
		}
	}
}

func (r *Runner) take(ctx context.Context, s step) error {
	switch {
	case s.Apply != nil:
		return r.apply(ctx, *s.Apply)
	case s.Patch != nil:
		return r.patch(ctx, *s.Patch)
	case s.Delete != nil:
		return r.delete(ctx, *s.Delete)
	case s.Assert != nil:
		return r.assert(ctx, s, *s.Assert)
	case s.Wait != nil:
		return r.wait(ctx, s, *s.Wait)
	case s.When != nil:
		return r.when(ctx, *s.When)
	case s.Exec != nil:
		return r.exec(ctx, *s.Exec)
	}
	return r.run(ctx, *s.Run)
}

// failure is a step's finding that the cluster is not as it should be. Any other error leaves the test with no answer.
type failure struct {
	Findings []finding `json:"findings"`
	// files hold the objects that the step read, masked.
	files map[string][]byte
}

type finding struct {
	Object  snapshot.Ref `json:"object"`
	Message string       `json:"message"`
}

func (f *failure) Error() string { return f.Findings[0].Object.String() + ": " + f.Findings[0].Message }

func (f *failure) add(object snapshot.Ref, format string, args ...any) {
	f.Findings = append(f.Findings, finding{Object: object, Message: fmt.Sprintf(format, args...)})
}

func failf(object snapshot.Ref, format string, args ...any) *failure {
	f := &failure{}
	f.add(object, format, args...)
	return f
}

func isFailure(err error) bool {
	_, failed := errors.AsType[*failure](err)
	return failed
}

// skipped is why a step cannot be taken on this cluster.
type skipped string

func (s skipped) Error() string { return string(s) }

// missed is why a step cannot be judged by a run that was not there for all of the hop.
type missed string

func (m missed) Error() string { return string(m) }

// report says what a step's error means for the test. Only a failure lets the calling goroutine go on.
func (r *Runner) report(s step, err error) { r.reportIn(s.phase, s, err) }

// reportIn is for an error that may come in an earlier phase than the step's own.
func (r *Runner) reportIn(now Phase, s step, err error) {
	message := fmt.Sprintf("step %s: %v", s, err)
	failed, hasFailed := errors.AsType[*failure](err)
	_, isSkip := errors.AsType[skipped](err)
	_, isMiss := errors.AsType[missed](err)
	_, notServed := errors.AsType[*apicall.NotServed](err)
	beforeAnyHop := now == Setup || (now == Before && r.Hop == 1)
	switch {
	case hasFailed:
		r.fail(s, failed)
	case isSkip:
		r.Phase.Skip(message)
	case isMiss:
		r.Phase.Miss(message)
	case errors.Is(err, expression.ErrTooCostly), beforeAnyHop && (notServed || usage.Is(err)):
		// Hours of upgrade would be spent on a test that cannot work.
		r.Phase.Abort(usage.Errorf("%s, %s", Maker(r.Test), message))
	default:
		r.Phase.GiveUp(message)
	}
}

func (r *Runner) fail(s step, failed *failure) {
	for _, f := range failed.Findings {
		r.Phase.FailAbout(f.Object, fmt.Sprintf("%s\n(step %s)", f.Message, s))
	}
	for name, data := range failed.files {
		r.Phase.Attach(fmt.Sprintf("%s-%d-%s", s.phase, s.index, name), data)
	}
}

// key names something that a step keeps in the memory.
func (r *Runner) key(s step, what string) string {
	return fmt.Sprintf("%s, hop %d, %s: %s", Maker(r.Test), r.Hop, s, what)
}

// poll tries until a try succeeds or has an error that is no failure. After limit, or when ctx ends, it gives the last failure.
func (r *Runner) poll(ctx context.Context, limit time.Duration, try func(context.Context) error) error {
	deadline := time.Now().Add(limit)
	// What holds for a whole settle period is sure to be seen.
	period := min(max(r.Timings.Settle/10, 10*time.Millisecond), time.Second)
	for {
		err := try(ctx)
		if !isFailure(err) || !time.Now().Before(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(period):
		}
	}
}
