// Package steps carries out the steps of a test that is written in a scenario.
package steps

import (
	"context"
	"fmt"
	"time"

	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/suites/internal/edit"
	"github.com/hopcheck/hopcheck/suites/internal/memory"
	"github.com/hopcheck/hopcheck/suites/internal/phase"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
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
	// FinalCheckLimit is how long a step may still take once the hop has ended.
	FinalCheckLimit time.Duration
}

// step is a scenario's step with its place in the test.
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

// Label names a test in messages, and as the author of a change to an object.
func Label(test string) string { return fmt.Sprintf("test %q", test) }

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

// key names something that a step keeps in the memory.
func (r *Runner) key(s step, what string) string {
	return fmt.Sprintf("%s, hop %d, %s: %s", Label(r.Test), r.Hop, s, what)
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
		if wait.Sleep(ctx, period) != nil {
			return err
		}
	}
}
