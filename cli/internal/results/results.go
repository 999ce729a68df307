// Package results finds and reads what earlier runs have written.
package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"syscall"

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
	if data, err = textfile.Normalize(data); err == nil {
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

// Find reads every run in and below dirs, oldest first. Copies of one run count once, and a replay is no run.
func Find(dirs ...string) ([]Run, []Damage) {
	s := search{visited: map[string]bool{}}
	for _, dir := range dirs {
		if filepath.Base(dir) == runfolder.Result {
			dir = filepath.Dir(dir)
		}
		s.visit(dir, true)
	}
	slices.SortStableFunc(s.runs, func(a, b Run) int { return a.Started.Compare(b.Started) })
	return s.runs, s.damage
}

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
	if !isRun(dir) {
		entries, err := os.ReadDir(dir)
		for _, entry := range entries {
			if entry.IsDir() || entry.Type() == fs.ModeSymlink {
				s.visit(filepath.Join(dir, entry.Name()), false)
			}
		}
		return err
	}
	result, err := Read(dir)
	isCopy := func(known Run) bool {
		return known.Started.Equal(result.Started) && reflect.DeepEqual(known.Result, result)
	}
	if err == nil && !result.Replayed && !slices.ContainsFunc(s.runs, isCopy) {
		s.runs = append(s.runs, Run{result, dir})
	}
	return err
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
