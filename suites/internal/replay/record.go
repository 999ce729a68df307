package replay

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
	"github.com/hopcheck/hopcheck/suites/internal/probe"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

// Record gives an environment that is the same to a run, and writes all that the run learns from it
// into the run's folder. What a signal cuts short is left out, since a resumed run asks for it again.
func Record(config runner.Config, env runner.Environment) runner.Environment {
	r := &recorder{config: config, clock: env.Clock}
	return runner.Environment{
		Clock:   env.Clock,
		Cluster: recordedCluster{env.Cluster, env.Source, r},
		Source:  recordedSource{env.Source, r},
		Drivers: recordedDrivers{env.Drivers, r},
		Probes:  recordedProbes{env.Probes, r},
		Tests:   recordedTests{env.Tests, r},
	}
}

type recorder struct {
	config runner.Config
	clock  runner.Clock

	// mutex keeps the lines in the order of their times.
	mutex sync.Mutex
	// writer is nil before Connect and after Release.
	writer *writer
}

// add waits until an answer is stored, because the run may act on it, and a resumed run does not ask again.
func (r *recorder) add(lineType, name string, state *snapshot.Snapshot, value any) {
	var stored <-chan struct{}
	r.mutex.Lock()
	if r.writer != nil {
		stored = r.writer.add(r.clock.Now(), lineType, name, state, value)
	}
	r.mutex.Unlock()
	if stored != nil {
		<-stored
	}
}

func (r *recorder) answer(name string, value any) { r.add(lineAnswer, name, nil, value) }

type recordedCluster struct {
	runner.Cluster
	source wait.Source
	*recorder
}

func (c recordedCluster) Connect(ctx context.Context, session runner.Session) (runner.Facts, error) {
	first := header{SchemaVersion: formatVersion, Config: c.config, Matrix: c.config.Scenario.CellOf, MidRun: session.Resumed}
	first.Config.Scenario = withoutSecrets(c.config.Scenario)
	opened, err := createWriter(filepath.Join(c.config.Dir, runfolder.Recording), first, c.clock.Now())
	if err != nil {
		return runner.Facts{}, fmt.Errorf("begin the recording: %w", err)
	}
	c.writer = opened
	facts, err := c.Cluster.Connect(ctx, session)
	if install, halfMade := errors.AsType[*runner.InstallError](err); halfMade {
		c.add(lineAnswer, askConnect, install.Cluster, connectAnswer{Facts: facts, Install: install})
	} else if err == nil {
		c.add(lineAnswer, askConnect, c.source.Snapshot(), connectAnswer{Facts: facts})
	}
	return facts, err
}

func (c recordedCluster) Observe(into timeline.Writer) {
	c.Cluster.Observe(&recordedTimeline{Writer: into, recorder: c.recorder})
}

func (c recordedCluster) ReadForPreflight(ctx context.Context, step int, intent diagnose.Intent) (*snapshot.Snapshot, error) {
	cluster, err := c.Cluster.ReadForPreflight(ctx, step, intent)
	if err == nil {
		c.add(lineAnswer, question(askPreflight, step), cluster, nil)
	}
	return cluster, err
}

func (c recordedCluster) EndWait(ctx context.Context, step int) string {
	kubernetes := c.Cluster.EndWait(ctx, step)
	c.answer(question(askEndWait, step), kubernetes)
	return kubernetes
}

func (c recordedCluster) ReadChanges(ctx context.Context, dir string, step int) *report.Changes {
	changes := c.Cluster.ReadChanges(ctx, dir, step)
	if changes != nil && ctx.Err() == nil {
		c.answer(question(askChanges, step), changes)
	}
	return changes
}

func (c recordedCluster) Release() ([]string, error) {
	c.mutex.Lock()
	closing := c.writer
	c.writer = nil
	c.mutex.Unlock()
	var notes []string
	if closing != nil {
		if err := closing.close(); err != nil {
			notes = append(notes, err.Error())
		}
	}
	more, err := c.Cluster.Release()
	return append(notes, more...), err
}

type recordedTimeline struct {
	timeline.Writer
	recorder *recorder
	last     *snapshot.Snapshot
}

func (t *recordedTimeline) Observe(cluster *snapshot.Snapshot, now time.Time) {
	if !cluster.Unchanged(t.last) {
		t.last = cluster
		t.recorder.add(lineObserved, "", cluster, nil)
	}
	t.Writer.Observe(cluster, now)
}

func (t *recordedTimeline) Add(interval timeline.Interval) {
	t.recorder.add(lineBegin, "", nil, interval)
	t.Writer.Add(interval)
}

func (t *recordedTimeline) End(interval timeline.Interval, at time.Time) {
	ended := interval
	ended.To = at
	t.recorder.add(lineEnd, "", nil, ended)
	t.Writer.End(interval, at)
}

type recordedSource struct {
	wait.Source
	recorder *recorder
}

// Follow records exactly the snapshots that a wait judges, so that a replay with the same rules ends at the same one.
func (s recordedSource) Follow(ctx context.Context, done func(*snapshot.Snapshot) bool) error {
	return s.Source.Follow(ctx, func(cluster *snapshot.Snapshot) bool {
		s.recorder.add(lineJudged, "", cluster, nil)
		return done(cluster)
	})
}

type recordedDrivers struct {
	runner.Drivers
	recorder *recorder
}

func (d recordedDrivers) For(step int) driver.Driver {
	return recordedDriver{d.Drivers.For(step), d.recorder, step}
}

type recordedDriver struct {
	driver.Driver
	recorder *recorder
	step     int
}

func (d recordedDriver) Request(ctx context.Context, hop scenario.Hop, from converge.Target, grace time.Duration) (converge.Target, error) {
	target, err := d.Driver.Request(ctx, hop, from, grace)
	answer := requestAnswer{Target: target}
	if err != nil {
		answer.Error = err.Error()
		_, answer.NotOffered = errors.AsType[driver.NotOffered](err)
	}
	if ctx.Err() == nil {
		d.recorder.answer(requestQuestion(d.step, hop), answer)
	}
	return target, err
}

func (d recordedDriver) Reconcile(ctx context.Context, cluster *snapshot.Snapshot, target converge.Target) ([]converge.Step, error) {
	steps, err := d.Driver.Reconcile(ctx, cluster, target)
	if !slices.Equal(steps, target.Steps) {
		d.recorder.answer(question(askSteps, d.step), stepsAnswer{Judged: cluster.Time(), Steps: steps})
	}
	return steps, err
}

type recordedProbes struct {
	runner.Probes
	recorder *recorder
}

func (p recordedProbes) Start(ctx context.Context, step int, soFar timeline.Window) map[string]probe.Sampling {
	sampling := p.Probes.Start(ctx, step, soFar)
	if ctx.Err() == nil {
		p.recorder.answer(question(askProbes, step), sampling)
	}
	return sampling
}

func (p recordedProbes) Collect(ctx context.Context, step int) error {
	err := p.Probes.Collect(ctx, step)
	answer := alertsAnswer{Followed: true}
	if err != nil {
		answer.Error = err.Error()
	}
	if ctx.Err() == nil {
		p.recorder.answer(question(askAlerts, step), answer)
	}
	return err
}

type recordedTests struct {
	runner.Tests
	recorder *recorder
}

func (t recordedTests) Run(ctx context.Context, phase runner.TestPhase, hop runner.TestHop) runner.TestReport {
	reported := t.Tests.Run(ctx, phase, hop)
	// An After with nothing to report is recorded too, since it shows that the tests had their turn.
	worthKeeping := phase == runner.After || !reflect.ValueOf(reported).IsZero()
	if worthKeeping && ctx.Err() == nil && !hop.Interrupted {
		t.recorder.answer(testsQuestion(phase, hop.Number), reported)
	}
	return reported
}
