// Package results finds and reads what earlier runs have written.
package results

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"syscall"

	"k8s.io/client-go/util/workqueue"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/textfile"
)

const sizeLimit = 64 << 20

// Run is one result, and where it is.
type Run struct {
	report.Result
	Dir string
}

// Damage is a run's folder, or one that should hold runs, which could not be read.
type Damage struct {
	Dir string
	Err error
}

// Read gives the result in a folder, if it is whole and does not contradict itself.
func Read(dir string) (result report.Result, err error) {
	path := filepath.Join(dir, runfolder.Result)
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > sizeLimit) {
		return result, fmt.Errorf("%s: not a file of at most 64 MiB", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return result, err
	}
	data, err = textfile.Normalize(data)
	if err == nil {
		err = json.Unmarshal(data, &result)
	}
	if err == nil {
		err = checkConsistency(result)
	}
	if err != nil {
		return result, fmt.Errorf("%s: %w", path, err)
	}
	return result, nil
}

// Find reads every run in and below dirs, oldest first. Of the copies of one run the first counts, and a replay is no run.
// So that a year of nights fits in memory, the runs lack their goals, and the checks that did not fail.
func Find(dirs ...string) ([]Run, []Damage) {
	s := search{visited: map[string]bool{}}
	for _, dir := range dirs {
		if filepath.Base(dir) == runfolder.Result {
			dir = filepath.Dir(dir)
		}
		s.visit(dir, true)
	}
	errs := make([]error, len(s.runs))
	workqueue.ParallelizeUntil(context.Background(), runtime.GOMAXPROCS(0), len(s.runs), func(i int) {
		s.runs[i].Result, errs[i] = Read(s.runs[i].Dir)
		s.runs[i].dropDetails()
	})
	var runs []Run
	byStart := map[int64][]*Run{}
	for i := range s.runs {
		run := &s.runs[i]
		start := run.Started.UnixNano()
		isCopy := func(known *Run) bool {
			return known.Scenario == run.Scenario && reflect.DeepEqual(known.Result, run.Result)
		}
		switch {
		case errs[i] != nil:
			s.damage = append(s.damage, Damage{run.Dir, errs[i]})
		case !run.Replayed && !slices.ContainsFunc(byStart[start], isCopy):
			byStart[start] = append(byStart[start], run)
			runs = append(runs, *run)
		}
	}
	slices.SortStableFunc(runs, func(a, b Run) int { return a.Started.Compare(b.Started) })
	return runs, s.damage
}

func (r *Run) dropDetails() {
	var failed []report.Check
	for _, check := range r.Checks {
		if check.Status == report.CheckFailed {
			failed = append(failed, check)
		}
	}
	r.Checks = failed
	r.Start.Goals = nil
	for i := range r.Hops {
		r.Hops[i].Goals = nil
	}
}

// search collects the folders of runs.
type search struct {
	runs    []Run
	damage  []Damage
	visited map[string]bool
}

// visit follows links, since a failure behind one must not be missed. A path that the user named must be a folder.
func (s *search) visit(path string, named bool) {
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		target, err = filepath.Abs(target)
	}
	if err == nil && !s.visited[target] {
		s.visited[target] = true
		err = s.read(path)
	}
	if err != nil && (named || !errors.Is(err, syscall.ENOTDIR)) {
		s.damage = append(s.damage, Damage{path, err})
	}
}

func (s *search) read(dir string) error {
	if isRun(dir) {
		s.runs = append(s.runs, Run{Dir: dir})
		return nil
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() || entry.Type() == fs.ModeSymlink {
			s.visit(filepath.Join(dir, entry.Name()), false)
		}
	}
	return err
}

// Link gives the address, from the folder base, of the summary in a run's folder, or else of its result, or "".
func Link(base, dir string) string {
	from, _ := filepath.Abs(base) // without one the link is left out
	for _, name := range []string{runfolder.Summary, runfolder.Result} {
		to, _ := filepath.Abs(filepath.Join(dir, name))
		link, err := filepath.Rel(from, to)
		if _, missing := os.Stat(to); dir != "" && err == nil && missing == nil {
			return "./" + (&url.URL{Path: link}).EscapedPath()
		}
	}
	return ""
}

// isRun knows a run's folder even when its result is lost.
func isRun(dir string) bool {
	return slices.ContainsFunc([]string{runfolder.Result, runfolder.JUnit, runfolder.Timeline}, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	})
}

// Durations gives how long each scenario took when it last passed.
func Durations(runs []Run) map[string]float64 {
	seconds := map[string]float64{}
	for _, run := range runs {
		if run.Verdict == report.Passed {
			seconds[run.Scenario] = run.Seconds
		}
	}
	return seconds
}
