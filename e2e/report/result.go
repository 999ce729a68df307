// Package report defines result.json, and writes the reports of a run and of a diagnosis.
package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/wait"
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
	// Partial is true if a focus or a label filter left checks out.
	Partial  bool      `json:"partial,omitempty"`
	Scenario string    `json:"scenario"`
	Provider string    `json:"provider"`
	Faults   []string  `json:"faults,omitempty"`
	Started  time.Time `json:"started"`
	Seconds  float64   `json:"seconds"`
	// Start is the cluster before the first hop.
	Start  Hop      `json:"start"`
	Hops   []Hop    `json:"hops"`
	Checks []Check  `json:"checks"`
	Notes  []string `json:"notes,omitempty"`
}

// Hop is one step of the path. A hop that was not reached has only Requested.
type Hop struct {
	// Operator is the package that the hop upgrades, or "" for the cluster.
	Operator string `json:"operator,omitempty"`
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
	var result strings.Builder
	junit, junitErr := r.junit(junitSuite)
	err := errors.Join(junitErr, JSON(&result, r), os.MkdirAll(dir, 0o755))
	if err == nil {
		err = errors.Join(
			renameio.WriteFile(filepath.Join(dir, "result.json"), []byte(result.String()), 0o644, renameio.WithTempDir(dir)),
			renameio.WriteFile(filepath.Join(dir, "junit_hopcheck.xml"), junit, 0o644, renameio.WithTempDir(dir)))
	}
	if err != nil {
		return fmt.Errorf("write the reports: %w; give --artifacts a writable folder", err)
	}
	return nil
}

// JSON writes an answer as indented JSON.
func JSON(out io.Writer, answer any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(answer)
}
