package replay

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
	"github.com/hopcheck/hopcheck/suites/internal/probe"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

// Play gives an environment that answers a run as the recorded one was answered, on the recording's clock.
func (r *Recording) Play() (runner.Environment, error) {
	t, err := r.openTape()
	if err != nil {
		return runner.Environment{}, err
	}
	if r.header == nil {
		p := &eventPlayer{recorded: recorded{t}}
		return runner.Environment{Clock: t, Cluster: p, Source: p, Drivers: p, Probes: p, Tests: p}, nil
	}
	p := &runPlayer{recorded: recorded{t}, given: map[string]bool{}}
	return runner.Environment{Clock: t, Cluster: p, Source: p, Drivers: p, Probes: p, Tests: p}, nil
}

// recorded is what both players do alike: a cluster that is only a recording cannot be changed or asked.
type recorded struct{ *tape }

func (recorded) Claim(context.Context, string) ([]string, error) { return nil, nil }
func (recorded) MakePools(context.Context) error                 { return nil }
func (recorded) Renew(context.Context) error                     { return nil }
func (recorded) ReadLogs(context.Context, []snapshot.Ref)        {}
func (r recorded) Snapshot() *snapshot.Snapshot                  { return r.snapshot() }

func (r recorded) Observe(into timeline.Writer) {
	r.timeline = into
	into.Observe(r.snapshot(), r.now)
}

func (recorded) SaveMustGather(_ context.Context, dir string, state *snapshot.Snapshot, asked diagnose.Question, _ []diagnose.Cause) error {
	encoded, err := json.Marshal(asked)
	if err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(dir), state.Save(dir, encoded))
}

func (r recorded) Release() ([]string, error) {
	r.close()
	return nil, nil
}

// runPlayer plays what a run has recorded.
type runPlayer struct {
	recorded
	// given holds the tests' questions that have been answered.
	given map[string]bool
}

// seek goes forward to a question's first answer, unless that has been passed. It decodes the answer
// into a value, if there is one, and gives the snapshot that came with it.
func (p *runPlayer) seek(name string, into any) (*snapshot.Snapshot, error) {
	answers := p.recording.answers[name]
	if len(answers) == 0 {
		return nil, wait.ErrEnded
	}
	found := answers[0]
	if err := p.passTo(found); err != nil {
		return nil, err
	}
	if into == nil {
		return p.shown[found.position], nil
	}
	return p.shown[found.position], json.Unmarshal(found.Value, into)
}

func (p *runPlayer) passTo(found answer) error {
	for p.position < found.position {
		if err := p.advance(); err != nil {
			return err
		}
	}
	return nil
}

// lookUp decodes a question's last answer without moving, and reports whether there is one.
func (p *runPlayer) lookUp(name string, into any) bool {
	answers := p.recording.answers[name]
	return len(answers) > 0 && json.Unmarshal(answers[len(answers)-1].Value, into) == nil
}

func (p *runPlayer) Connect(context.Context, runner.Session) (runner.Facts, error) {
	var connected connectAnswer
	cluster, err := p.seek(askConnect, &connected)
	if err == nil && connected.Install != nil {
		connected.Install.Cluster = cluster
		err = connected.Install
	}
	return connected.Facts, err
}

// Follow shows the snapshots that the recorded waits judged, up to where the last of a step ended.
// What comes after that belongs to the next step.
func (p *runPlayer) Follow(ctx context.Context, done func(*snapshot.Snapshot) bool) error {
	for ctx.Err() == nil {
		next, err := p.peek()
		if errors.Is(err, io.EOF) || (err == nil && p.endsStep(next)) {
			return wait.ErrEnded
		}
		if err := p.advance(); err != nil {
			return err
		}
		switch {
		case next.Type == lineResumed:
			return wait.ErrRestarted
		case next.Type == lineJudged && done(p.seen):
			return nil
		}
	}
	return context.Cause(ctx)
}

// endsStep reports the last of a step's ends. A run that was resumed may have reached it more than once.
func (p *runPlayer) endsStep(next line) bool {
	if next.Type != lineAnswer || !strings.HasPrefix(next.Name, askEndWait) {
		return false
	}
	answers := p.recording.answers[next.Name]
	return answers[len(answers)-1].position == p.position+1
}

func (p *runPlayer) ReadForPreflight(_ context.Context, step int, _ diagnose.Intent) (*snapshot.Snapshot, error) {
	return p.seek(question(askPreflight, step), nil)
}

func (p *runPlayer) EndWait(_ context.Context, step int) (kubernetes string) {
	p.lookUp(question(askEndWait, step), &kubernetes)
	return kubernetes
}

func (p *runPlayer) ReadChanges(_ context.Context, _ string, step int) (changes *report.Changes) {
	p.lookUp(question(askChanges, step), &changes)
	return changes
}

func (p *runPlayer) Start(_ context.Context, step int, _ timeline.Window) (sampling map[string]probe.Sampling) {
	// Without the answer no backend counts as sampled, and the request that follows reports the end.
	_, _ = p.seek(question(askProbes, step), &sampling)
	return sampling
}

func (p *runPlayer) Collect(_ context.Context, step int) error {
	name := question(askAlerts, step)
	var read alertsAnswer
	if !p.lookUp(name, &read) {
		return errors.New("the recording does not hold them")
	}
	if read.Followed {
		// The last intervals were written after the wait had ended.
		answers := p.recording.answers[name]
		if err := p.passTo(answers[len(answers)-1]); err != nil {
			return err
		}
	} else if read.Error == "" {
		p.addSingleRead(read.Alerts)
	}
	if read.Error != "" {
		return errors.New(read.Error)
	}
	return nil
}

// addSingleRead takes an earlier release's one read for the whole hop, as that release did.
func (p *runPlayer) addSingleRead(alerts []timeline.Interval) {
	p.timeline.Add(timeline.Interval{Kind: timeline.Sampled, Object: timeline.Watchdog(), From: p.recording.Start, To: p.now})
	for _, alert := range alerts {
		p.timeline.Add(alert)
	}
}

// Run gives what the tests reported then. Their code is not run again.
func (p *runPlayer) Run(_ context.Context, phase runner.TestPhase, hop runner.TestHop) (all runner.TestReport) {
	names := []string{testsQuestion(phase, hop.Number)}
	if phase == runner.After && len(p.recording.answers[names[0]]) == 0 {
		return runner.TestReport{Fatal: wait.ErrEnded.Error()}
	}
	// Ginkgo's specs report between the phases.
	if phase == runner.After {
		names = append(names, testsQuestion(runner.Collect, hop.Number))
	}
	for _, name := range names {
		if p.given[name] {
			continue
		}
		p.given[name] = true
		for _, recorded := range p.recording.answers[name] {
			if err := p.addReport(&all, recorded.Value); err != nil {
				return runner.TestReport{Fatal: err.Error()}
			}
		}
	}
	return all
}

func (p *runPlayer) addReport(all *runner.TestReport, value json.RawMessage) error {
	var one runner.TestReport
	if err := json.Unmarshal(value, &one); err != nil {
		return err
	}
	for _, outcome := range one.Outcomes {
		if outcome.Hop < 0 || outcome.Hop > len(p.recording.header.Config.Scenario.Path) {
			return errors.New("the recording has a test of a hop that its scenario lacks")
		}
	}
	all.Outcomes = append(all.Outcomes, one.Outcomes...)
	all.Namespaces = append(all.Namespaces, one.Namespaces...)
	// A run that was resumed after a fatal error went on, so the last word stands.
	all.Fatal, all.BadInput = one.Fatal, one.BadInput
	return nil
}

func (p *runPlayer) For(step int) driver.Driver { return playedDriver{player: p, step: step} }

type playedDriver struct {
	driver.RequestOnly
	player *runPlayer
	step   int
}

func (d playedDriver) Request(_ context.Context, hop scenario.Hop, from converge.Target, _ time.Duration) (converge.Target, error) {
	name := requestQuestion(d.step, hop)
	answers := d.player.recording.answers
	// A request that gave an error, and was made again when the run was resumed, is passed over.
	for len(answers[name]) > 1 && gaveError(answers[name][0]) {
		answers[name] = answers[name][1:]
	}
	var requested requestAnswer
	if _, err := d.player.seek(name, &requested); err != nil {
		return from, err
	}
	// The namespaces to judge are the replay's own choice.
	requested.Target.Include, requested.Target.Exclude = from.Include, from.Exclude
	switch {
	case requested.NotOffered:
		return from, driver.NotOffered{Reason: requested.Error}
	case requested.Error != "":
		return from, errors.New(requested.Error)
	}
	return requested.Target, nil
}

func gaveError(recorded answer) bool {
	var requested requestAnswer
	return json.Unmarshal(recorded.Value, &requested) == nil && requested.Error != ""
}

func (d playedDriver) Reconcile(_ context.Context, cluster *snapshot.Snapshot, target converge.Target) ([]converge.Step, error) {
	steps := target.Steps
	for _, recorded := range d.player.recording.answers[question(askSteps, d.step)] {
		var reported stepsAnswer
		if err := json.Unmarshal(recorded.Value, &reported); err != nil {
			return nil, err
		}
		if reported.Judged.After(cluster.Time()) {
			break
		}
		steps = reported.Steps
	}
	return steps, nil
}
