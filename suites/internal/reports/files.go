// Package reports writes a run's files: its result, JUnit, Sippy's intervals and the HTML summary.
package reports

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/hopcheck/hopcheck/e2e/render"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/atomicfile"
	"github.com/hopcheck/hopcheck/internal/runfolder"
)

// WriteResult writes result.json and junit_hopcheck.xml into dir. Neither is ever seen half written.
// For a scenario of a batch, it also brings the batch's own JUnit up to date.
func WriteResult(r *report.Result, dir, junitSuite string) error {
	var result bytes.Buffer
	inBatch, cases := len(r.Batch) > 1, *r
	if !inBatch {
		cases.Checks = withWholePhases(r.Checks)
	}
	junit, err := render.JUnit(&cases, junitSuite)
	err = errors.Join(err, render.JSON(&result, r))
	if err != nil {
		return err
	}
	parent, folder, junitFile := filepath.Dir(dir), filepath.Base(dir), runfolder.JUnit
	if filepath.Base(parent) == runfolder.Attempts && folder != r.Scenario {
		junitFile = runfolder.AttemptJUnit
	}
	err = atomicfile.Write(dir, map[string][]byte{runfolder.Result: result.Bytes(), junitFile: junit})
	if err != nil || !inBatch || folder != r.Scenario {
		return err
	}
	return writeBatchPhases(r, parent, junitSuite)
}

// Clear makes dir, and removes from it an earlier run's timeline reports and the named entries.
func Clear(dir string, names ...string) error {
	err := atomicfile.Write(dir, nil)
	entries, _ := os.ReadDir(dir) // none if it could not be made
	for _, entry := range entries {
		if name := entry.Name(); slices.Contains(names, name) || name == runfolder.Summary || intervalsFile.MatchString(name) {
			err = cmp.Or(err, os.RemoveAll(filepath.Join(dir, name)))
		}
	}
	return err
}
