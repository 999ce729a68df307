package suites

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/monitor"
	"github.com/hopcheck/hopcheck/internal/render"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/internal/workload"
)

const timelineFile = "timeline.jsonl"

// checkpoint is a run's state in its timeline: all that a resumption or a rebuild of the reports needs.
type checkpoint struct {
	SchemaVersion int           `json:"schemaVersion"`
	Result        report.Result `json:"result"`
	JUnitSuite    string        `json:"junitSuite"`
	// Ended is true once there is an answer, and so nothing to resume.
	Ended bool `json:"ended,omitempty"`
	memory
}

// memory is what a resumed run takes over.
type memory struct {
	// Run is the identity under which the run holds its cluster.
	Run string `json:"run"`
	// Path is a digest of the scenario's, and Cluster the UID of kube-system.
	Path    string `json:"path"`
	Cluster string `json:"cluster,omitempty"`
	Channel string `json:"channel,omitempty"`
	// Settled is the result as it stood when the present hop began.
	Settled   report.Result  `json:"settled"`
	Steps     []*stepState   `json:"steps"`
	Workloads workload.State `json:"workloads"`
}

func pathDigest(s *scenario.Scenario) string {
	path, _ := json.Marshal(s.Path) // it holds only plain values
	return fmt.Sprintf("%.8x", sha256.Sum256(path))
}

func readCheckpoint(dir string) (saved checkpoint, journal monitor.Journal, err error) {
	path := filepath.Join(dir, timelineFile)
	if journal, err = monitor.ReadJournal(path); err == nil && (json.Unmarshal(journal.Checkpoint, &saved) != nil || saved.SchemaVersion != 1) {
		err = usage.Errorf("%s: holds no state that this hopcheck can read; use the version that wrote it", path)
	}
	return saved, journal, err
}

// resumable reads the state that a run is to go on from.
func resumable(s *scenario.Scenario, options Options) (checkpoint, monitor.Journal, error) {
	saved, journal, err := readCheckpoint(filepath.Join(options.Artifacts, s.Name))
	switch {
	case err != nil:
	case saved.Ended:
		err = usage.Errorf("the run of %s has %s, so there is nothing to resume; leave out --resume", s.Name, saved.Result.Verdict)
	case saved.Path != pathDigest(s) || len(saved.Steps) != len(s.Path)+1 || len(saved.Result.Hops) != len(s.Path) || slices.Contains(saved.Steps, nil):
		err = usage.Errorf("the run of %s had another path; resume it with the same scenario and flags", s.Name)
	}
	return saved, journal, err
}

// restore takes over the steps that were judged, and all that is known of the one that was not.
func (r *run) restore(saved checkpoint) {
	r.memory.Cluster, r.memory.Channel, r.memory.Settled, r.memory.Workloads = saved.Cluster, saved.Channel, saved.Settled, saved.Workloads
	r.memory.Run = saved.Run
	r.result.Started, r.result.Provider, r.result.Resumed = saved.Result.Started, saved.Result.Provider, true
	r.result.Notes, r.broken = saved.Settled.Notes, saved.Settled.Causes
	for _, check := range saved.Settled.Checks {
		if check.Message != notRun {
			r.setCheck(check)
		}
	}
	for i, issue := range r.result.KnownIssues {
		issue.State = report.IssueUsed
		if slices.Contains(saved.Settled.KnownIssues, issue) {
			r.result.KnownIssues[i] = issue
		}
	}
	records := append([]report.Hop{saved.Result.Start}, saved.Result.Hops...)
	for i, s := range r.steps {
		if s.stepState = *saved.Steps[i]; s.Asked || s.Done {
			*s.record = records[i]
		}
		// The start is opened again, since that connects.
		s.replayed, s.converged, s.opened = s.Done, s.Done, s.Done && i > 0
	}
}

// unfinished gives the result that stands if the run is killed now.
func (r *run) unfinished() report.Result {
	result := r.result
	result.Verdict, result.Reason, result.Seconds = report.Error, "the run has not finished", since(result.Started)
	result.Notes = slices.Concat(result.Notes, r.leftChanged())
	result.Checks = append(slices.Clone(result.Checks), report.Check{Name: finishedName + r.nameSuffix, Status: report.CheckFailed, Message: result.Reason})
	return result
}

func (r *run) store(result report.Result, ended bool) error {
	var storeErr error
	if r.recorder != nil {
		state, err := json.Marshal(checkpoint{SchemaVersion: 1, Result: result, JUnitSuite: r.options.JUnitSuite, Ended: ended, memory: r.memory})
		if storeErr = errors.Join(err, r.recorder.Checkpoint(state)); storeErr != nil {
			storeErr = fmt.Errorf("write the timeline: %w; give --artifacts a writable folder with room", storeErr)
		}
	}
	return errors.Join(render.WriteResult(&result, r.dir(), r.options.JUnitSuite), storeErr)
}

// checkpoint comes before each change to the cluster, so that no kill can hide one.
func (r *run) checkpoint() error { return r.store(r.unfinished(), false) }

// settle marks the steps before s as judged.
func (r *run) settle(s *step) {
	for _, earlier := range r.steps[:s.number] {
		earlier.Done, earlier.Marks = true, nil
	}
	r.memory.Settled = report.Result{
		Checks: slices.Clone(r.result.Checks), Notes: slices.Clone(r.result.Notes), KnownIssues: slices.Clone(r.result.KnownIssues), Causes: r.broken,
	}
}

// Rebuild writes every report again from the timelines in dir and below it, and gives their results.
func Rebuild(dir string) (results []report.Result, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != timelineFile {
			return usage.Mark(err)
		}
		folder := filepath.Join(dir, filepath.Dir(path))
		saved, journal, err := readCheckpoint(folder)
		if err != nil {
			return err
		}
		if !saved.Ended {
			saved.Result.Seconds = journal.Last.Sub(saved.Result.Started).Seconds()
		}
		results = append(results, saved.Result)
		return errors.Join(render.WriteResult(&saved.Result, folder, saved.JUnitSuite), render.WriteTimeline(&saved.Result, folder, journal.Intervals))
	})
	if len(results) == 0 && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		err = usage.Errorf("%s: no %s in it or below; give the folder in which a run wrote its reports", dir, timelineFile)
	}
	return results, err
}
