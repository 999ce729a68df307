package runner

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"time"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/atomicfile"
	"github.com/hopcheck/hopcheck/internal/runfolder"
)

// mustGatherLimit leaves room for the rest of the clean-up in the 15 s that Prow gives after SIGTERM.
const mustGatherLimit = 5 * time.Second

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

func (r *Run) saveMustGather(ctx context.Context, cluster *snapshot.Snapshot, question diagnose.Question, causes []diagnose.Cause) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), mustGatherLimit)
	defer cancel()
	r.savedMustGather = true
	dir := filepath.Join(r.config.Dir, runfolder.MustGather)
	err := r.env.Cluster.SaveMustGather(ctx, dir, cluster, question, causes)
	r.saveTestFiles()
	if err != nil {
		r.notef("the must-gather could not be saved in full: %v", err)
		return
	}
	r.display.Step("saved a must-gather in " + dir)
}
