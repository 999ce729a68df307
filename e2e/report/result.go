// Package report defines result.json, and writes the reports of a run and of a diagnosis.
package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/internal/monitor"
	"github.com/hopcheck/hopcheck/internal/wait"
	"github.com/hopcheck/hopcheck/internal/whole"
)

// Verdict is how a run ended.
type Verdict string

const (
	// Passed means that every hop that was run converged.
	Passed Verdict = "passed"
	// Failed means that the cluster did not do what it should.
	Failed Verdict = "failed"
	// Error means that there is no answer: the environment failed, or the run was interrupted.
	Error Verdict = "error"
)

// Evidence says what a result is worth.
type Evidence string

const (
	// Simulated shows that the scenario and the checks work, and nothing about an OpenShift release.
	Simulated Evidence = "simulated"
	// Kubernetes comes from a real kubeadm upgrade.
	Kubernetes Evidence = "kubernetes"
	// OpenShift comes from a real cluster.
	OpenShift Evidence = "openshift"
)

// Status is how one check ended.
type Status string

// The statuses.
const (
	CheckPassed  Status = "passed"
	CheckFailed  Status = "failed"
	CheckSkipped Status = "skipped"
	// CheckFlaked is a breach within its tolerance, or one that a known issue excuses. It fails nothing.
	CheckFlaked Status = "flaked"
)

// Result is the content of result.json.
type Result struct {
	SchemaVersion int     `json:"schemaVersion"`
	Verdict       Verdict `json:"verdict"`
	// Reason says why the verdict is not Passed.
	Reason string           `json:"reason,omitempty"`
	Causes []diagnose.Cause `json:"causes"`
	// Evidence is empty if the cluster was never reached.
	Evidence Evidence `json:"evidence,omitempty"`
	// Partial is true if a focus or a label filter left checks out, or if a run that had failed was cut short.
	Partial bool `json:"partial,omitempty"`
	// Resumed is true if the run was stopped and taken up again.
	Resumed  bool   `json:"resumed,omitempty"`
	Scenario string `json:"scenario"`
	// Matrix names the scenario that this one is a cell of. Batch names all that were started with it, on every shard.
	Matrix string   `json:"matrix,omitempty"`
	Batch  []string `json:"batch,omitempty"`
	// Topology and Platform are the scenario's.
	Topology string    `json:"topology,omitempty"`
	Platform string    `json:"platform,omitempty"`
	Provider string    `json:"provider"`
	Faults   []string  `json:"faults,omitempty"`
	Started  time.Time `json:"started"`
	Seconds  float64   `json:"seconds"`
	// Start is the cluster before the first hop.
	Start       Hop          `json:"start"`
	Hops        []Hop        `json:"hops"`
	Checks      []Check      `json:"checks"`
	Notes       []string     `json:"notes,omitempty"`
	KnownIssues []KnownIssue `json:"knownIssues,omitempty"`
}

// IssueState says what became of a known issue.
type IssueState string

// The states of a known issue.
const (
	IssueUsed    IssueState = "used"
	IssueUnused  IssueState = "unused"
	IssueExpired IssueState = "expired"
)

// KnownIssue is one entry of the run's file of known issues.
type KnownIssue struct {
	Link    string     `json:"link"`
	Reason  string     `json:"reason"`
	Expires string     `json:"expires"`
	State   IssueState `json:"state"`
}

// Hop is one step of the path. A hop that was not reached has only Requested.
type Hop struct {
	// Operator is the package that the hop upgrades, or "" for the cluster.
	Operator string `json:"operator,omitempty"`
	// Unpaused is set for a hop that only unpauses pools.
	Unpaused []string `json:"unpaused,omitempty"`
	// Requested is the scenario's own word, and Version and Image are what that resolved to.
	Requested string `json:"requested,omitempty"`
	From      string `json:"from,omitempty"`
	Version   string `json:"version,omitempty"`
	Image     string `json:"image,omitempty"`
	// Kubernetes is the API server's version at the end of the hop.
	Kubernetes string           `json:"kubernetes,omitempty"`
	Ending     wait.Ending      `json:"ending,omitempty"`
	Started    time.Time        `json:"started,omitzero"`
	Seconds    float64          `json:"seconds,omitempty"`
	Goals      converge.Results `json:"goals,omitempty"`
	// Disruption lists the backends that were sampled.
	Disruption []monitor.Disruption `json:"disruption,omitempty"`
	// UnobservedSeconds is how long hopcheck was not running during the hop.
	UnobservedSeconds float64 `json:"unobservedSeconds,omitempty"`
}

func (h Hop) String() string {
	if len(h.Unpaused) > 0 {
		return "unpause " + strings.Join(h.Unpaused, ", ")
	}
	return strings.TrimSpace(h.Operator+" "+h.From) + " → " + cmp.Or(h.Version, h.Requested)
}

// Check is one JUnit case. Its name holds no version, and no two in a result are the same.
type Check struct {
	Name    string  `json:"name"`
	Status  Status  `json:"status"`
	Message string  `json:"message,omitempty"`
	Seconds float64 `json:"seconds"`
}

// Write writes result.json and junit_hopcheck.xml into dir. Neither is ever seen half written.
func (r *Result) Write(dir, junitSuite string) error {
	var result bytes.Buffer
	junit, err := r.JUnit(junitSuite)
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
