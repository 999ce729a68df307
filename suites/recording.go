package suites

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/knownissue"
	"github.com/hopcheck/hopcheck/suites/internal/replay"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
)

// Recording is what a run saw of its cluster, or a file of watch events.
type Recording struct{ recorded *replay.Recording }

// IsRecording reports whether path is a file that begins as a recording does, or a run's folder with one.
func IsRecording(path string) bool {
	_, found := replay.Find(path)
	return found
}

// OpenRecording reads through a run's folder, or a file with one watch event to a line.
func OpenRecording(path string) (*Recording, error) {
	recorded, err := replay.Open(path)
	if err != nil {
		return nil, err
	}
	return &Recording{recorded}, nil
}

// Span gives the times of the recording's first and last lines.
func (r *Recording) Span() (start, end time.Time) { return r.recorded.Start, r.recorded.End }

// At gives the cluster as it was last seen at an instant, and the question that its run was then asking.
func (r *Recording) At(instant time.Time) (*snapshot.Snapshot, diagnose.Question, error) {
	cluster, target, err := r.recorded.At(instant)
	if err != nil {
		return nil, diagnose.Question{}, err
	}
	behind, err := r.recorded.PoolsLeftBehind()
	target.Paused = slices.Concat(target.Paused, behind)
	return cluster, diagnose.Question{Target: target}, err
}

// Scenario gives the one that was run, to change and to pass to Replay. For a file of watch events
// it is one hop to whatever release is asked for in it, or else the upgrade of an operator that it shows.
func (r *Recording) Scenario() (*scenario.Scenario, error) {
	config, ofRun, err := r.recorded.Config()
	if err != nil {
		return nil, err
	}
	if !ofRun {
		return r.scenarioOfEvents()
	}
	own := *config.Scenario
	own.Path = slices.Clone(own.Path)
	return &own, nil
}

func (r *Recording) scenarioOfEvents() (*scenario.Scenario, error) {
	operators, path, err := r.recorded.OperatorScenario()
	if err != nil {
		return nil, err
	}
	if len(path) == 0 {
		behind, err := r.recorded.PoolsLeftBehind()
		if err != nil {
			return nil, err
		}
		path = []scenario.Hop{{To: scenario.Latest, ControlPlaneOnly: len(behind) > 0}}
	}
	return &scenario.Scenario{APIVersion: scenario.APIVersion, Name: "adhoc", Operators: operators, Path: path}, nil
}

// Replay judges the recording again on its own clock, by a scenario's limits and known issues, and writes
// the usual reports. The tests' code does not run: they keep their recorded outcomes. Of the options it
// uses Artifacts, whose default is the folder "replays" within the usual one, JUnitSuite and Progress.
func (r *Recording) Replay(ctx context.Context, s *scenario.Scenario, options Options) (Outcome, error) {
	config, err := r.replayConfig(s, options)
	if err != nil {
		return Outcome{}, err
	}
	if err := checkReplayFolder(config.Dir, r.recorded.Path); err != nil {
		return Outcome{}, err
	}
	env, err := r.recorded.Play()
	if err != nil {
		return Outcome{}, err
	}
	return Outcome(runner.New(config, env).Complete(ctx)), nil
}

func (r *Recording) replayConfig(s *scenario.Scenario, options Options) (runner.Config, error) {
	config, ofRun, err := r.recorded.Config()
	switch {
	case err != nil:
	case !ofRun:
		config = runner.Config{Observe: true, Provider: "recording"}
		err = s.Validate()
	case !slices.EqualFunc(s.Path, config.Scenario.Path, func(a, b scenario.Hop) bool { return a.String() == b.String() }):
		err = usage.Errorf("%s holds a run with its own path; leave out --to, which is for a file of watch events", r.recorded.Path)
	}
	if err == nil && s.KnownIssues != "" {
		config.KnownIssues, err = knownissue.Load(s.KnownIssues)
	}
	options.Artifacts = cmp.Or(options.Artifacts, filepath.Join(runfolder.DefaultArtifacts(), "replays"))
	options.JUnitSuite = cmp.Or(options.JUnitSuite, config.JUnitSuite)
	options = options.withDefaults()
	config.Scenario = s
	config.Replayed = true
	config.Dir = filepath.Join(options.Artifacts, filepath.Base(filepath.Join("/", s.Name)))
	config.JUnitSuite = options.JUnitSuite
	config.Progress = options.Progress
	return config, err
}

// checkReplayFolder keeps a replay from writing over the reports of a real run, or over its own recording.
func checkReplayFolder(dir, recording string) error {
	var earlier report.Result
	data, err := os.ReadFile(filepath.Join(dir, runfolder.Result))
	holdsRun := err == nil && (json.Unmarshal(data, &earlier) != nil || !earlier.Replayed)
	if _, err := os.Stat(filepath.Join(dir, runfolder.Recording)); err == nil || holdsRun {
		return usage.Errorf("%s holds a run, and the replay of %s would write over it; give --artifacts another folder", dir, recording)
	}
	return nil
}
