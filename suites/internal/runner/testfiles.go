package runner

import (
	"fmt"
	"path/filepath"
	"regexp"

	"github.com/hopcheck/hopcheck/internal/atomicfile"
	"github.com/hopcheck/hopcheck/internal/runfolder"
)

var unsafeInFolder = regexp.MustCompile(`[^A-Za-z0-9]+`)

// keepTestFiles holds on to what a test that has failed had read, since a later failure writes the must-gather anew.
func (r *Run) keepTestFiles(outcome TestOutcome) {
	if len(outcome.Files) > 0 {
		r.testFiles = append(r.testFiles, outcome)
	}
	if len(outcome.Files) > 0 && r.savedMustGather {
		r.saveTestFiles()
	}
}

func (r *Run) saveTestFiles() {
	for i, outcome := range r.testFiles {
		name := fmt.Sprintf("%d-hop-%d-%.80s", i+1, outcome.Hop, unsafeInFolder.ReplaceAllString(outcome.Test, "-"))
		dir := filepath.Join(r.config.Dir, runfolder.MustGather, runfolder.TestObjects, name)
		if err := atomicfile.Write(dir, outcome.Files); err != nil {
			r.notef("the objects that %s read could not be saved: %v", outcome.Test, err)
		}
	}
}
