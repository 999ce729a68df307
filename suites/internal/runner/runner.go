// Package runner carries one scenario from its cluster to its reports, in named phases:
//
//	Provision, Await(0)                            the start
//	Preflight(n), Request(n), Await(n), Verify(n)  each hop
//	Stop, Close                                    cleaning up, on every ending
//
// An error from a phase ends the run: pass it to Stop. The runner reaches the cluster, the clock and
// the tests only through an Environment, so the same code judges a live upgrade and a recording.
package runner

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/rules"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/exception"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/suites/internal/display"
	"github.com/hopcheck/hopcheck/suites/internal/knownissue"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

// Config says what to run, and where its reports go.
type Config struct {
	Scenario    *scenario.Scenario `json:"scenario"`
	KnownIssues []knownissue.Issue `json:"knownIssues,omitempty"`
	Rules       *rules.Set         `json:"rules,omitempty"`
	Tests       []TestCase         `json:"tests,omitempty"`
	// Provider, Batch and JUnitSuite only label the reports.
	Provider   string   `json:"provider"`
	Batch      []string `json:"batch,omitempty"`
	JUnitSuite string   `json:"junitSuite"`
	// Observe changes nothing, and judges the hops that something else asks for.
	Observe       bool `json:"observe,omitempty"`
	SkipPreflight bool `json:"skipPreflight,omitempty"`

	// Dir is the run's own folder.
	Dir      string    `json:"-"`
	Progress io.Writer `json:"-"`
	// Resume goes on with the run whose timeline is in Dir.
	Resume bool `json:"-"`
	// Replayed is true if the Environment is a recording.
	Replayed bool `json:"-"`
	// Validate gives a reason not to begin at all, or nil. With a reason the run only writes reports that give it.
	Validate func() error `json:"-"`
}

// Run is one run of a scenario. Its methods are for one goroutine at a time.
type Run struct {
	config   Config
	scenario *scenario.Scenario
	env      Environment
	display  *display.Display
	// stopReminders is nil unless the display's reminders are on.
	stopReminders func()

	// steps are the start, and then the hops. Current is the last that has begun.
	steps   []*step
	current *step
	state   state
	// unlock gives up the folder. It is nil unless the run has that, and so may write reports.
	unlock   func()
	timeline *timeline.Recorder
	facts    Facts
	// claimed is true once the cluster has been found fit, and is ours to change.
	claimed bool

	// result has the checks so far. Its Causes are the failures that did not end the run, and it has no verdict.
	result report.Result
	// ending is the error that was passed to Stop.
	ending          error
	savedMustGather bool
	// testFiles are the outcomes whose files belong in the must-gather.
	testFiles []TestOutcome
}

// New prepares a run. It touches neither the disk nor the cluster.
func New(config Config, env Environment) *Run {
	s := config.Scenario
	r := &Run{config: config, scenario: s, env: env, display: display.New(config.Progress, env.Clock.Now)}
	r.result = report.Result{
		SchemaVersion: 1,
		Scenario:      s.Name,
		Matrix:        s.CellOf,
		Topology:      string(s.Cluster.Topology),
		Platform:      s.Cluster.Platform,
		Provider:      config.Provider,
		Faults:        s.Faults,
		Replayed:      config.Replayed,
		Started:       r.now(),
		Causes:        []diagnose.Cause{},
		Start:         report.Hop{Requested: s.From},
		Hops:          make([]report.Hop, len(s.Path)),
	}
	if len(config.Batch) > 1 {
		r.result.Batch = config.Batch
	}
	r.steps = []*step{newStep(0, scenario.Hop{}, &r.result.Start)}
	for i, hop := range s.Path {
		r.result.Hops[i] = report.Hop{Requested: hop.To, Operator: hop.Operator, Unpaused: hop.Unpause}
		r.steps = append(r.steps, newStep(i+1, hop, &r.result.Hops[i]))
	}
	r.current = r.steps[0]
	r.state = newState(s, r.steps)
	r.listChecks()
	for _, issue := range config.KnownIssues {
		listed := report.KnownIssue{Link: issue.Link, Reason: issue.Reason, Expires: issue.Expires, State: report.IssueUnused}
		if exception.Expired(issue.Expires, r.now()) {
			listed.State = report.IssueExpired
		}
		r.result.KnownIssues = append(r.result.KnownIssues, listed)
	}
	return r
}

// Complete goes through every phase.
func (r *Run) Complete(ctx context.Context) Outcome {
	r.Stop(r.upgrade(ctx))
	return r.Close()
}

func (r *Run) upgrade(ctx context.Context) error {
	if err := r.Provision(ctx); err != nil {
		return err
	}
	if err := r.Await(ctx, 0); err != nil {
		return err
	}
	for hop := 1; hop <= len(r.scenario.Path); hop++ {
		for _, phase := range []func(context.Context, int) error{r.Preflight, r.Request, r.Await, r.Verify} {
			if err := phase(ctx, hop); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Run) now() time.Time { return r.env.Clock.Now().UTC().Truncate(time.Millisecond) }

func (r *Run) secondsSince(start time.Time) float64 {
	return float64(r.now().Sub(start).Milliseconds()) / 1000
}

func (r *Run) timings() scenario.Timings {
	return wait.Timings(r.scenario.Timings, r.env.Source.Snapshot())
}

func (r *Run) note(notes ...string) {
	for _, note := range notes {
		if text := redact.Text(note); !slices.Contains(r.result.Notes, text) {
			r.result.Notes = append(r.result.Notes, text)
		}
	}
}

func (r *Run) notef(format string, args ...any) { r.note(fmt.Sprintf(format, args...)) }
