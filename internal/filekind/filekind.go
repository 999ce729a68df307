// Package filekind names the kinds that hopcheck's own YAML files state in their "kind" field.
package filekind

// The kinds.
const (
	Scenario    = "Scenario"
	Fault       = "Fault"
	Rules       = "Rules"
	GatePolicy  = "GatePolicy"
	KnownIssues = "KnownIssues"
)
