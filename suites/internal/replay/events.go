package replay

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
	"github.com/hopcheck/hopcheck/suites/internal/driver/openshift"
	"github.com/hopcheck/hopcheck/suites/internal/probe"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

const (
	// Like a live wait, a replay judges changes in batches, and looks at a quiet cluster now and then.
	batch = 100 * time.Millisecond
	tick  = time.Second
)

// eventPlayer plays plain watch events, as a run with --observe would have seen them.
type eventPlayer struct {
	recorded
	progress func(step string)
}

func (p *eventPlayer) Connect(_ context.Context, session runner.Session) (runner.Facts, error) {
	p.progress = session.Progress
	for p.position < p.recording.listed {
		if err := p.advance(); err != nil {
			return runner.Facts{}, err
		}
	}
	return runner.Facts{}, nil
}

func (p *eventPlayer) Follow(ctx context.Context, done func(*snapshot.Snapshot) bool) error {
	for ctx.Err() == nil {
		if done(p.snapshot()) {
			return nil
		}
		if err := p.moveOn(); err != nil {
			return err
		}
		p.timeline.Observe(p.snapshot(), p.now)
	}
	return context.Cause(ctx)
}

// moveOn goes to the next batch of events, or by one tick if that is further away.
func (p *eventPlayer) moveOn() error {
	next, err := p.peek()
	if errors.Is(err, io.EOF) {
		return wait.ErrEnded
	}
	if err == nil && next.Time.Sub(p.now) > tick {
		p.now = p.now.Add(tick)
		return nil
	}
	for end := next.Time.Add(batch); err == nil && !next.Time.After(end); {
		if err := p.advance(); err != nil {
			return err
		}
		next, err = p.peek()
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (p *eventPlayer) For(int) driver.Driver {
	return operatorObserver{Driver: openshift.NewObserver(p, p.progress), player: p}
}

func (*eventPlayer) ReadForPreflight(context.Context, int, diagnose.Intent) (*snapshot.Snapshot, error) {
	return nil, errors.New("a file of watch events lacks the data that this check needs")
}

func (*eventPlayer) EndWait(context.Context, int) string { return "" }

func (*eventPlayer) ReadChanges(context.Context, string, int) *report.Changes { return nil }

func (*eventPlayer) Start(context.Context, int, timeline.Window) map[string]probe.Sampling {
	return nil
}

func (*eventPlayer) Collect(context.Context, int) error {
	return errors.New("a file of watch events does not hold them")
}

func (*eventPlayer) Run(context.Context, runner.TestPhase, runner.TestHop) runner.TestReport {
	return runner.TestReport{}
}
