// Package runfolder names what is in the folder of one run's reports.
package runfolder

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

// DefaultArtifacts gives the folder that holds the runs' folders, unless the user names one.
func DefaultArtifacts() string {
	return cmp.Or(os.Getenv("ARTIFACT_DIR"), os.Getenv("ARTIFACTS"), "_artifacts")
}

// The files.
const (
	Result    = "result.json"
	JUnit     = "junit_hopcheck.xml"
	Timeline  = "timeline.jsonl"
	Recording = "recording.jsonl.zst"
	// TestMemory is what the tests of an unfinished run need in order to be resumed.
	TestMemory = "tests.json"
	// Configuration is in the must-gather, and ends the name of each file in Configurations.
	Configuration = "configuration.jsonl.gz"
	// Manifest is in the must-gather, and has what the run knew beside the objects.
	Manifest = "hopcheck.json"
	// Summary is named so that Prow shows it inline.
	Summary = "hopcheck-summary.html"
)

// BatchJUnit lies beside the folders of a batch's scenarios, and has Sippy's phases for all of them.
const BatchJUnit = "junit_hopcheck_batch.xml"

// AttemptJUnit is the JUnit of an attempt that was made again. Prow and Sippy do not load a file of this name,
// which they would take together with the last attempt's.
const AttemptJUnit = "cases.xml"

// The folders.
const (
	MustGather = "must-gather"
	// TestObjects is in the must-gather, and holds the objects that failed tests read.
	TestObjects = "hopcheck-tests"
	// Management is in the must-gather of a hosted cluster, and holds its management cluster's objects.
	Management = "hopcheck-management"
	Logs       = "logs"
	// Attempts holds a scenario's attempts that were made again. They are not results of their own.
	Attempts = "attempts"
	// Configurations holds what `hopcheck diff` compares, as it was at the start and after each hop.
	Configurations = "configuration"
)

// ConfigurationAfter gives the file for the end of a step of the run in dir. Step 0 is the start.
func ConfigurationAfter(dir string, step int) string {
	name := "start"
	if step > 0 {
		name = fmt.Sprintf("hop-%d", step)
	}
	return filepath.Join(dir, Configurations, name+"."+Configuration)
}
