package suites

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
)

// Rebuild writes every report again from the timelines in dir and below it, and gives their results.
func Rebuild(dir string) (results []report.Result, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != runfolder.Timeline {
			return usage.Mark(err)
		}
		result, err := runner.Rebuild(filepath.Join(dir, filepath.Dir(path)))
		if result.SchemaVersion != 0 {
			results = append(results, result)
		}
		return err
	})
	if len(results) == 0 && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		err = usage.Errorf("%s: no %s in it or below; give the folder in which a run wrote its reports", dir, runfolder.Timeline)
	}
	return results, err
}
