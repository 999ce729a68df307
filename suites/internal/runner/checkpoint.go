package runner

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/claim"
	"github.com/hopcheck/hopcheck/suites/internal/reports"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
	"github.com/hopcheck/hopcheck/suites/internal/workload"
)

// checkpoint is a run's state in its timeline: all that is needed to resume it, or to write its reports again.
type checkpoint struct {
	SchemaVersion int           `json:"schemaVersion"`
	Result        report.Result `json:"result"`
	JUnitSuite    string        `json:"junitSuite"`
	// Ended is true once there is an answer, and so nothing to resume.
	Ended bool `json:"ended,omitempty"`
	state
}

// state is what a resumed run takes over.
type state struct {
	// Run is the identity under which the run holds its cluster.
	Run string `json:"run"`
	// Path is a digest of the scenario's path, and Cluster the UID of kube-system.
	Path    string `json:"path"`
	Cluster string `json:"cluster,omitempty"`
	// Channel is the cluster's from before the run.
	Channel string `json:"channel,omitempty"`
	// Settled is the result as it stood when the present hop began.
	Settled   report.Result  `json:"settled"`
	Steps     []*stepState   `json:"steps"`
	Workloads workload.State `json:"workloads"`
	Tests     TestsState     `json:"tests,omitzero"`
}

func newState(s *scenario.Scenario, steps []*step) state {
	fresh := state{Run: claim.NewIdentity(), Path: pathDigest(s), Workloads: workload.NewState()}
	for _, step := range steps {
		fresh.Steps = append(fresh.Steps, &step.stepState)
	}
	return fresh
}

func pathDigest(s *scenario.Scenario) string {
	path, _ := json.Marshal(s.Path) // it holds only plain values
	return fmt.Sprintf("%.8x", sha256.Sum256(path))
}

func readCheckpoint(dir string) (checkpoint, timeline.Journal, error) {
	var saved checkpoint
	path := filepath.Join(dir, runfolder.Timeline)
	journal, err := timeline.ReadJournal(path)
	if err != nil {
		return saved, journal, err
	}
	if json.Unmarshal(journal.Checkpoint, &saved) != nil || saved.SchemaVersion != 1 {
		return saved, journal, usage.Errorf("%s: holds no state that this hopcheck can read; use the version that wrote it", path)
	}
	return saved, journal, nil
}

// checkpoint comes before each change to the cluster, so that no kill can hide one.
func (r *Run) checkpoint() error {
	return r.saveState(r.unfinished("the run has not finished"), false)
}

func (r *Run) saveState(result report.Result, ended bool) error {
	err := reports.WriteResult(&result, r.config.Dir, r.config.JUnitSuite)
	if r.timeline == nil {
		return err
	}
	saved := checkpoint{SchemaVersion: 1, Result: result, JUnitSuite: r.config.JUnitSuite, Ended: ended, state: r.state}
	data, timelineErr := json.Marshal(saved)
	if timelineErr == nil {
		timelineErr = r.timeline.Checkpoint(data)
	}
	if timelineErr != nil {
		timelineErr = fmt.Errorf("write the timeline: %w; give --artifacts a writable folder with room", timelineErr)
	}
	return errors.Join(err, timelineErr)
}

// Rebuild writes the reports of the run in dir again, from its timeline.
func Rebuild(dir string) (report.Result, error) {
	saved, journal, err := readCheckpoint(dir)
	if err != nil {
		return saved.Result, err
	}
	if !saved.Ended {
		saved.Result.Seconds = journal.Last.Sub(saved.Result.Started).Seconds()
	}
	return saved.Result, errors.Join(
		reports.WriteResult(&saved.Result, dir, saved.JUnitSuite),
		reports.WriteTimeline(&saved.Result, dir, journal.Intervals),
	)
}
