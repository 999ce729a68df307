package steps

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/hopcheck/hopcheck/e2e/scenario"
)

// progress is how far the steps beside a hop have come. A resumed run goes on from there.
type progress struct {
	Done int `json:"done"`
	// Failure is that of the step at FailedAt. The runner hears of it only when the hop ends.
	Failure  *failure `json:"failure,omitempty"`
	FailedAt int      `json:"failedAt,omitempty"`
}

// duringSteps is the steps of one hop. An always goes on beside the steps that follow it.
type duringSteps struct {
	*Runner
	watches sync.WaitGroup
	// missedStart is true if no process of the run was there when the hop began.
	missedStart bool

	mutex    sync.Mutex
	progress progress
	// problem is the first error that is no failure, and problemAt its step.
	problem   error
	problemAt step
}

// TakeDuring carries out the steps of During, until ctx ends with the hop.
func (r *Runner) TakeDuring(ctx context.Context, given []scenario.Step) {
	steps, run := numbered(During, given), &duringSteps{Runner: r}
	begun, err := r.Memory.Get(ctx, run.progressKey(), &run.progress)
	if err == nil {
		err = r.Memory.Put(run.progressKey(), run.progress)
	}
	if err != nil {
		r.report(steps[0], err)
	}
	run.missedStart = r.Late && !begun
	if failed := run.progress.Failure; failed != nil {
		r.fail(step{phase: During, index: run.progress.FailedAt}, failed)
		return
	}
	// A step can end this goroutine, and the watches must still report before the phase is over.
	defer run.watches.Wait()
	for _, s := range steps {
		if err := run.next(ctx, s); err != nil {
			run.record(ctx, s, err)
			break
		}
	}
	run.watches.Wait()
	if run.problem != nil && run.progress.Failure == nil {
		r.report(run.problemAt, run.problem)
	}
}

func (b *duringSteps) progressKey() string { return b.key(step{phase: During}, "progress") }

func (b *duringSteps) next(ctx context.Context, s step) error {
	b.mutex.Lock()
	doneEarlier := s.index < b.progress.Done
	b.mutex.Unlock()
	switch {
	case doneEarlier && s.Always == nil:
		return nil
	case ctx.Err() != nil && s.Wait == nil:
		return errors.New("the hop ended before this step could run")
	case s.Always != nil:
		watch, err := b.beginAlways(ctx, s, b.missedStart)
		if err != nil {
			return err
		}
		b.watches.Go(func() { b.record(ctx, s, watch.follow(ctx)) })
	default:
		err := b.take(ctx, s)
		if errors.Is(err, context.Canceled) {
			return fmt.Errorf("the hop ended first: %w", err)
		}
		if err != nil {
			return err
		}
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.progress.Done = max(b.progress.Done, s.index+1)
	return b.Memory.Put(b.progressKey(), b.progress)
}

// record reports a failure at once. Another error waits for the end, since a failure would outrank it. Err may be nil.
func (b *duringSteps) record(ctx context.Context, s step, err error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	failed, hasFailed := errors.AsType[*failure](err)
	switch {
	case hasFailed:
		b.fail(s, failed)
		b.progress.Failure, b.progress.FailedAt = failed, s.index
		// A signal ends ctx too, and a wait that it has cut short must go on in the resumed run.
		if ctx.Err() == nil {
			_ = b.Memory.Put(b.progressKey(), b.progress) // this process has reported it
		}
	case err != nil && b.problem == nil:
		b.problem, b.problemAt = err, s
	}
}
