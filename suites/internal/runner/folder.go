package runner

import (
	"errors"
	"path/filepath"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/internal/atomicfile"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/suites/internal/claim"
	"github.com/hopcheck/hopcheck/suites/internal/reports"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
	"github.com/hopcheck/hopcheck/suites/internal/workload"
)

// Announce writes a result that says "not begun", so that none of an earlier run is taken for this one's.
func (r *Run) Announce() error {
	dir := r.config.Dir
	result := r.unfinished("the run has not begun")
	return errors.Join(
		reports.Clear(dir, runfolder.MustGather, runfolder.Logs, runfolder.Timeline, runfolder.Recording,
			runfolder.TestMemory, runfolder.Attempts, runfolder.Configurations),
		reports.WriteResult(&result, dir, r.config.JUnitSuite),
	)
}

// openFolder writes reports that say "unfinished". That finds an unwritable folder before the cluster
// is touched, and keeps a killed run from leaving an earlier run's pass behind.
func (r *Run) openFolder() (err error) {
	dir := r.config.Dir
	if err := atomicfile.Write(dir, nil); err != nil {
		return err
	}
	if r.config.Validate != nil {
		err = r.config.Validate()
	}
	unlock, busy := claim.Folder(dir)
	if busy != nil {
		return busy
	}
	// A run that may not be resumed keeps its own reports.
	if err != nil && r.config.Resume {
		unlock()
		return err
	}
	r.unlock = unlock
	if err != nil {
		return err
	}
	return r.openTimeline()
}

func (r *Run) openTimeline() (err error) {
	dir := r.config.Dir
	var journal timeline.Journal
	outdated := []string{runfolder.MustGather, runfolder.Logs, runfolder.Recording, runfolder.TestMemory, runfolder.Configurations}
	if r.config.Resume {
		var saved checkpoint
		saved, journal, err = readResumable(dir, r.scenario)
		if err != nil {
			return err
		}
		r.restore(saved)
		outdated = []string{runfolder.MustGather}
	}
	if err := reports.Clear(dir, outdated...); err != nil {
		return err
	}
	scope := r.scoped(converge.Target{})
	scope.Include = append([]string{workload.NamespacePattern}, scope.Include...)
	r.timeline, err = timeline.Record(filepath.Join(dir, runfolder.Timeline), journal, r.env.Clock.Now, scope.Scope)
	if err != nil {
		return err
	}
	return r.checkpoint()
}
