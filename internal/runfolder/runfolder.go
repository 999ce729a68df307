// Package runfolder names what is in the folder of one run's reports.
package runfolder

// The files.
const (
	Result    = "result.json"
	JUnit     = "junit_hopcheck.xml"
	Timeline  = "timeline.jsonl"
	Recording = "recording.jsonl.zst"
	// Summary is named so that Prow shows it inline.
	Summary = "hopcheck-summary.html"
)

// The folders.
const (
	MustGather = "must-gather"
	Logs       = "logs"
	// Attempts holds a scenario's attempts that were made again. They are not results of their own.
	Attempts = "attempts"
)
