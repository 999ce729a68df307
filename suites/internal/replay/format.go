// Package replay records what a run sees of its environment, and plays a recording back as one.
//
// A recording is JSON lines, compressed with Zstandard. Most lines are changes to the cluster's
// state, in the form of watch events. The others say when the run looked at that state, and what
// its drivers, probes and tests answered. A file of plain watch events is a recording too.
package replay

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

const formatVersion = 1

// The types of line, besides those of a snapshot.Change.
const (
	// lineHeader begins a recording, and has a header as its Value.
	lineHeader = "RUN"
	// lineResumed follows a time in which hopcheck was not running. The state begins anew after it.
	lineResumed = "RESUMED"
	// lineObserved says that the state so far went into the timeline, and lineJudged that a wait judged it.
	lineObserved = "OBSERVED"
	lineJudged   = "JUDGED"
	// lineBegin and lineEnd have a probe's interval as their Value.
	lineBegin = "BEGIN"
	lineEnd   = "END"
	// lineAnswer has what the environment answered to the question in Name.
	lineAnswer = "ANSWER"
)

// line is one line of a recording.
type line struct {
	// Time is by the clock of the machine that recorded it.
	Time time.Time `json:"time"`
	snapshot.Change
	// ClusterTime is the snapshot's own.
	ClusterTime time.Time       `json:"clusterTime,omitzero"`
	Name        string          `json:"name,omitempty"`
	Value       json.RawMessage `json:"value,omitempty"`
}

// isChange reports a line that holds a snapshot.Change. A type that is not known counts as one, and fails to apply.
func (l line) isChange() bool {
	return !slices.Contains([]string{lineHeader, lineResumed, lineObserved, lineJudged, lineBegin, lineEnd, lineAnswer}, l.Type)
}

// header says what was run.
type header struct {
	SchemaVersion int           `json:"schemaVersion"`
	Config        runner.Config `json:"config"`
	// Matrix is the scenario's CellOf, which its own JSON leaves out.
	Matrix string `json:"matrix,omitempty"`
	// MidRun is true if the recording began only when the run was resumed.
	MidRun bool `json:"midRun,omitempty"`
}

// The questions that have answers. Each but the first is asked of a step.
const (
	askConnect   = "connect"
	askPreflight = "preflight"
	askRequest   = "request"
	askSteps     = "steps"
	askProbes    = "probes"
	askAlerts    = "alerts"
	askChanges   = "changes"
	askEndWait   = "end of the wait"
)

func question(ask string, step int) string { return fmt.Sprintf("%s %d", ask, step) }

func testsQuestion(phase runner.TestPhase, step int) string {
	return question("tests' "+string(phase), step)
}

// requestQuestion tells apart the requests of one hop, such as those before and after an admin gate is acknowledged.
func requestQuestion(step int, hop scenario.Hop) string {
	return fmt.Sprintf("%s for %s, acknowledged: %t", question(askRequest, step), hop, hop.AckAdminGates || len(hop.Acks) > 0)
}

type connectAnswer struct {
	Facts   runner.Facts         `json:"facts"`
	Install *runner.InstallError `json:"install,omitempty"`
}

type requestAnswer struct {
	Target     converge.Target `json:"target"`
	Error      string          `json:"error,omitempty"`
	NotOffered bool            `json:"notOffered,omitempty"`
}

type stepsAnswer struct {
	// Judged is the cluster's time in the snapshot that the driver was shown.
	Judged time.Time       `json:"judged"`
	Steps  []converge.Step `json:"steps"`
}

type alertsAnswer struct {
	// Followed is true if the alerts are in the recording's intervals. An earlier release read them once, into Alerts.
	Followed bool                `json:"followed,omitempty"`
	Alerts   []timeline.Interval `json:"alerts,omitempty"`
	Error    string              `json:"error,omitempty"`
}

// withoutSecrets gives a scenario without what a replay does not judge by, and what may hold a secret.
func withoutSecrets(s *scenario.Scenario) *scenario.Scenario {
	kept := *s
	kept.KnownIssues, kept.Workloads, kept.Operators = "", scenario.Workloads{}, nil
	kept.Tests, kept.Rules = nil, ""
	for _, operator := range s.Operators {
		operator.Manifests, operator.Config = nil, nil
		kept.Operators = append(kept.Operators, operator)
	}
	kept.Disruption.ControlURL, kept.Disruption.URLs = "", nil
	for _, backend := range s.Disruption.URLs {
		kept.Disruption.URLs = append(kept.Disruption.URLs, scenario.URL{Name: backend.Name, Budget: backend.Budget})
	}
	if s.Cluster.Proxy != nil {
		kept.Cluster.Proxy = &scenario.Proxy{}
	}
	return &kept
}
