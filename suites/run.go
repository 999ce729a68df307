package suites

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/claim"
	"github.com/hopcheck/hopcheck/internal/display"
	"github.com/hopcheck/hopcheck/internal/exception"
	"github.com/hopcheck/hopcheck/internal/monitor"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/internal/render"
	"github.com/hopcheck/hopcheck/internal/upgrade"
	"github.com/hopcheck/hopcheck/internal/whole"
	"github.com/hopcheck/hopcheck/internal/workload"
)

const (
	evidenceFolder = "must-gather"
	logsFolder     = "logs"
	// Together with stopping a local cluster, these fit into the 15 s that Prow gives after SIGTERM.
	withdrawLimit = 5 * time.Second
	evidenceLimit = 5 * time.Second
	removalLimit  = 4 * time.Second
)

var errInterrupted = errors.New("the run was interrupted")

// run carries one scenario from its cluster to its reports. Its specs only call on it and assert.
type run struct {
	scenario *scenario.Scenario
	options  Options
	display  *display.Display
	// nameSuffix keeps the checks of several scenarios apart in one job.
	nameSuffix string
	// steps are the start, and then the hops.
	steps []*step

	cluster *clusters.Cluster
	// config and client are for the cluster that is upgraded, which for a hosted one is the guest.
	config                        *rest.Config
	client                        kubernetes.Interface
	live                          *snapshot.Live
	clusterDriver, operatorDriver upgrade.Driver
	pools                         *upgrade.Pools
	workloads                     *workload.Set

	// claims are given up, last first, when the run ends. It writes no report without the first, its folder's.
	claims   []func()
	recorder *monitor.Recorder
	memory   memory
	// watching outlives the spec that begins it, and bounds all that runs in the background.
	watching     context.Context
	stopWatching context.CancelFunc
	background   sync.WaitGroup
	// unsampled holds, for each backend that was tried, why it is not sampled.
	unsampled   map[string]error
	knownIssues []exception.KnownIssue
	// broken holds the failures that did not end the run.
	broken []diagnose.Cause

	result report.Result
	// err is what ended the run early. Nothing more is done to the cluster after it.
	err error
	// failedAt and question are the evidence of a wait that ended badly.
	failedAt     *snapshot.Snapshot
	question     diagnose.Question
	failureShown bool
	begun        bool
}

func newRun(s *scenario.Scenario, options Options) *run {
	options = options.withDefaults()
	r := &run{scenario: s, options: options, display: display.New(options.Progress), result: report.Result{
		SchemaVersion: 1, Scenario: s.Name, Provider: options.Provider.Name(), Faults: s.Faults,
		Matrix: s.CellOf, Topology: string(s.Cluster.Topology), Platform: s.Cluster.Platform,
		Causes: []diagnose.Cause{}, Hops: make([]report.Hop, len(s.Path)), Start: report.Hop{Requested: s.From},
	}}
	if len(options.Batch) > 1 {
		r.result.Batch, r.nameSuffix = options.Batch, fmt.Sprintf(" [Scenario:%s]", s.Name)
	}
	r.steps = []*step{{record: &r.result.Start}}
	for i, hop := range s.Path {
		r.result.Hops[i] = report.Hop{Requested: hop.To, Operator: hop.Operator, Unpaused: hop.Unpause}
		r.steps = append(r.steps, &step{number: i + 1, hop: hop, record: &r.result.Hops[i], journey: map[string]report.Check{}})
	}
	r.unsampled, r.memory = map[string]error{}, memory{Run: rand.Text(), Path: pathDigest(s), Workloads: workload.NewState()}
	for _, s := range r.steps {
		r.memory.Steps = append(r.memory.Steps, &s.stepState)
	}
	return r
}

func (r *run) dir() string { return filepath.Join(r.options.Artifacts, r.scenario.Name) }

func (r *run) note(format string, args ...any) {
	if text := redact.Text(fmt.Sprintf(format, args...)); !slices.Contains(r.result.Notes, text) {
		r.result.Notes = append(r.result.Notes, text)
	}
}

// stop ends the run. The first reason stands.
func (r *run) stop(verdict report.Verdict, err error) {
	if !r.ended() {
		r.err, r.result.Verdict, r.result.Reason = err, verdict, redact.Text(err.Error())
	}
}

func (r *run) ended() bool { return r.err != nil }

// begin writes reports that say "unfinished". That finds an unwritable folder before the cluster is
// touched, and keeps a killed run from leaving an earlier run's pass behind.
func (r *run) begin() {
	r.begun, r.result.Started = true, now()
	err := whole.Write(r.dir(), nil)
	if err == nil {
		err = r.hold(claim.Folder(r.dir()))
	}
	if err == nil {
		err = checkScenario(r.scenario, r.options)
	}
	if err == nil {
		err = r.openTimeline()
	}
	if err == nil {
		err = r.checkpoint()
	}
	if err != nil {
		r.stop(report.Error, err)
	}
}

func (r *run) hold(release func(), err error) error {
	if err == nil {
		r.claims = append(r.claims, release)
	}
	return err
}

func (r *run) openTimeline() (err error) {
	if r.knownIssues, err = exception.LoadKnownIssues(r.scenario.KnownIssues); err != nil {
		return err
	}
	for _, issue := range r.knownIssues {
		listed := report.KnownIssue{Link: issue.Link, Reason: issue.Reason, Expires: issue.Expires, State: report.IssueUnused}
		if exception.Expired(issue.Expires, time.Now()) {
			listed.State = report.IssueExpired
		}
		r.result.KnownIssues = append(r.result.KnownIssues, listed)
	}
	var journal monitor.Journal
	stale := []string{evidenceFolder, logsFolder}
	if r.options.Resume {
		var saved checkpoint
		if saved, journal, err = resumable(r.scenario, r.options); err != nil {
			return err
		}
		r.restore(saved)
		stale = stale[:1]
	}
	if err = render.Clear(r.dir(), stale...); err == nil {
		r.recorder, err = monitor.Record(filepath.Join(r.dir(), timelineFile), journal)
	}
	return err
}

// finish runs on every ending. The reports come before the slower work, in case we are killed.
func (r *run) finish() {
	r.display.Clear()
	r.conclude()
	r.withdraw()
	r.writeReports()
	if r.failedAt != nil {
		ctx, cancel := context.WithTimeout(context.Background(), evidenceLimit)
		defer cancel()
		dir := filepath.Join(r.dir(), evidenceFolder)
		if err := diagnose.SaveEvidence(ctx, dir, r.client, r.failedAt, r.question, r.result.Causes); err != nil {
			r.note("the evidence could not be saved in full: %v", err)
		} else {
			r.display.Step("saved the cluster's state in " + dir)
		}
	}
	if r.stopWatching != nil {
		r.stopWatching()
	}
	r.background.Wait()
	r.removeWorkloads()
	r.result.Notes = append(r.result.Notes, r.leftChanged()...)
	r.release()
	r.writeReports()
	if r.recorder != nil {
		_ = r.recorder.Close() // each write has been checked
	}
	for _, release := range r.claims {
		release()
	}
}

func (r *run) removeWorkloads() {
	if r.workloads == nil || (r.cluster.Name != "" && !r.options.Keep) {
		return
	}
	limit := time.Minute
	if errors.Is(r.err, errInterrupted) || r.live.Snapshot().Stale() != nil {
		limit = removalLimit
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	if err := r.workloads.Remove(ctx); err != nil {
		r.note("the workloads could not be removed: %v", err)
	}
}

func (r *run) withdraw() {
	for _, s := range r.steps[1:] {
		if !s.Requested || s.converged || s.driver == nil {
			continue
		}
		ctx, cancel := context.WithTimeout(context.Background(), withdrawLimit)
		withdrawn, err := s.driver.Withdraw(ctx, s.Target)
		cancel()
		switch {
		case err != nil && !s.opened:
			r.note("%v", err)
		case withdrawn:
			s.Requested = false
			r.note("the request for %s was withdrawn, so that it cannot start later", s.hop.To)
		case s.opened && s.hop.OfCluster() && r.cluster.Machines == nil && (r.cluster.Name == "" || r.options.Keep):
			r.note("the cluster goes on with its update to %s", s.hop.To)
		}
	}
}

func (r *run) release() {
	if r.cluster == nil {
		return
	}
	switch err := r.cluster.Release(context.Background(), r.options.Keep); {
	case err != nil:
		r.stop(report.Error, fmt.Errorf("cluster %s could not be removed", r.cluster.Name))
		r.note("%v", err)
	case r.cluster.Name != "" && r.options.Keep:
		r.note("cluster %[1]s is kept, with KUBECONFIG=%[2]s; remove it with `hopcheck cluster down %[1]s`", r.cluster.Name, r.cluster.Kubeconfig)
	case r.cluster.Name != "":
		r.display.Step("removed cluster " + r.cluster.Name)
	}
}

func (r *run) writeReports() {
	r.result.Seconds = since(r.result.Started)
	if r.recordEnding(); len(r.claims) == 0 {
		return
	}
	err := r.store(r.result, r.result.Verdict != report.Error && !errors.Is(r.err, errInterrupted))
	if err == nil && r.recorder != nil {
		err = render.WriteTimeline(&r.result, r.dir(), r.recorder.Since(r.result.Started).Intervals)
	}
	if err != nil {
		r.stop(report.Error, err)
	}
}

func since(start time.Time) float64 { return float64(time.Since(start).Milliseconds()) / 1000 }

// fail ends the run with the diagnosis of a wait that ended badly.
func (r *run) fail(cluster *snapshot.Snapshot, question diagnose.Question, reason error) {
	r.failedAt, r.question = cluster, question
	r.result.Causes = diagnose.Diagnose(cluster, question).Causes
	r.stop(report.Failed, reason)
}

// failureText begins with the cause, since that is all that some viewers show.
func (r *run) failureText() string {
	if len(r.result.Causes) == 0 {
		return r.result.Reason
	}
	first := r.result.Causes[0]
	return fmt.Sprintf("%s\n\n%s\n\n%s", first.Headline(), first, r.result.Reason)
}
