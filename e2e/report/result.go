// Package report defines result.json.
package report

import (
	"cmp"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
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
	Resumed bool `json:"resumed,omitempty"`
	// Replayed is true if a recording was judged again. That is no new run, so a release gate leaves it out.
	Replayed bool   `json:"replayed,omitempty"`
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

// KnownIssue is one entry of the run's file of known issues, or a built-in one that the run has used.
type KnownIssue struct {
	Link    string     `json:"link"`
	Reason  string     `json:"reason"`
	Expires string     `json:"expires"`
	State   IssueState `json:"state"`
	// BuiltIn is true for one of upstream's known blips. Its Expires is empty.
	BuiltIn bool `json:"builtIn,omitempty"`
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
	Ending     Ending           `json:"ending,omitempty"`
	Started    time.Time        `json:"started,omitzero"`
	Seconds    float64          `json:"seconds,omitempty"`
	Goals      converge.Results `json:"goals,omitempty"`
	// Disruption lists the backends that were sampled.
	Disruption []Disruption `json:"disruption,omitempty"`
	// UnobservedSeconds is how long the hop went on unseen, because hopcheck was not running or had lost the cluster.
	UnobservedSeconds float64 `json:"unobservedSeconds,omitempty"`
	// Configuration is what the hop changed. It is nil for the start, and for a hop that was neither reached nor failed.
	Configuration *Changes `json:"configuration,omitempty"`
}

func (h Hop) String() string {
	if len(h.Unpaused) > 0 {
		return "unpause " + strings.Join(h.Unpaused, ", ")
	}
	return strings.TrimSpace(h.Operator+" "+h.From) + " → " + cmp.Or(h.Version, h.Requested)
}

// Ending says how a wait ended.
type Ending string

const (
	// Reached means that what was awaited came, and held.
	Reached Ending = "reached"
	// Proven means that a proven cause held for the confirmation time.
	Proven Ending = "proven"
	// Refused means that the cluster refused the release for longer than its grace.
	Refused Ending = "refused"
	// Blocked means that there was no wait, since a preflight found a blocker.
	Blocked Ending = "blocked"
	// Stalled means that there was no real progress for the stall time.
	Stalled Ending = "stalled"
	// TimedOut is the last resort.
	TimedOut Ending = "timed out"
	// Blind means that the cluster could not be read, so there is no answer.
	Blind Ending = "blind"
)

// Disruption is how one backend fared in one hop.
type Disruption struct {
	Backend    string `json:"backend"`
	Connection string `json:"connection"`
	Outages    int    `json:"outages"`
	// Seconds is the outages' total, out of SampledSeconds.
	Seconds        float64 `json:"seconds"`
	SampledSeconds float64 `json:"sampledSeconds"`
}

// Check is one JUnit case. Its name holds no version, and no two in a result are the same.
type Check struct {
	Name    string  `json:"name"`
	Status  Status  `json:"status"`
	Message string  `json:"message,omitempty"`
	Seconds float64 `json:"seconds"`
}
