// Package render writes the reports of a run and of a diagnosis: JSON, JUnit, intervals, HTML, text and Markdown.
package render

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/whole"
)

// WriteResult writes result.json and junit_hopcheck.xml into dir. Neither is ever seen half written.
func WriteResult(r *report.Result, dir, junitSuite string) error {
	var result bytes.Buffer
	junit, err := JUnit(r, junitSuite)
	if err = errors.Join(err, JSON(&result, r)); err != nil {
		return err
	}
	return whole.Write(dir, map[string][]byte{"result.json": result.Bytes(), "junit_hopcheck.xml": junit})
}

// Clear makes dir, and removes from it an earlier run's timeline reports and the named entries.
func Clear(dir string, names ...string) error {
	err := whole.Write(dir, nil)
	entries, _ := os.ReadDir(dir) // none if it could not be made
	for _, entry := range entries {
		if name := entry.Name(); slices.Contains(names, name) || name == SummaryFile || intervalsFile.MatchString(name) {
			err = cmp.Or(err, os.RemoveAll(filepath.Join(dir, name)))
		}
	}
	return err
}

// JSON writes an answer as indented JSON.
func JSON(out io.Writer, answer any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(answer)
}
