package report

import "github.com/hopcheck/hopcheck/e2e/diagnose"

// DryRun says what a run would change, and what is known to stand in its way.
type DryRun struct {
	SchemaVersion int `json:"schemaVersion"`
	// DryRun is always true, so that no reader takes this for the result of a run.
	DryRun bool `json:"dryRun"`
	// Verdict is "failed" if a blocker, a problem or a required permission would stop the run. Otherwise it is "passed".
	Verdict  Verdict `json:"verdict"`
	Scenario string  `json:"scenario"`
	Provider string  `json:"provider"`
	// Changes are in the order in which the run would make them.
	Changes            []PlannedChange     `json:"changes"`
	MissingPermissions []MissingPermission `json:"missingPermissions"`
	// SkippedProbes are those that cannot work. The run would skip their checks.
	SkippedProbes []SkippedProbe `json:"skippedProbes"`
	// Causes are the blockers that preflight finds for the first hop of the cluster.
	Causes []diagnose.Cause `json:"causes"`
	// Problems are what else would stop the run, such as an installer's input that is missing.
	Problems []string `json:"problems"`
	Notes    []string `json:"notes"`
}

// PlannedChange is one thing that a run would do.
type PlannedChange struct {
	// Step is "start", "hop 1" and so on, or "end".
	Step        string `json:"step"`
	Description string `json:"description"`
}

// MissingPermission is a request that the API server would refuse.
type MissingPermission struct {
	Verb string `json:"verb"`
	// Resource is written as `oc auth can-i` takes it, with its group and any subresource.
	Resource  string `json:"resource"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	// OnManagement is true for a request to a hosted cluster's management cluster.
	OnManagement bool `json:"onManagement,omitempty"`
	// Purpose says what the run needs it for. Optional is true if the run would go on without it, and see less.
	Purpose  string `json:"purpose"`
	Optional bool   `json:"optional,omitempty"`
}

// SkippedProbe is a backend that cannot be sampled, or the alerts if they cannot be read.
type SkippedProbe struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}
