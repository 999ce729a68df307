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
func WriteResult(r *report.Result, dir, junitSuite string) error {
	var result bytes.Buffer
	junit, err := render.JUnit(r, junitSuite)
	if err = errors.Join(err, render.JSON(&result, r)); err != nil {
		return err
	}
	return atomicfile.Write(dir, map[string][]byte{runfolder.Result: result.Bytes(), runfolder.JUnit: junit})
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
