// Package diff compares two clusters, live or captured: their configuration and its status, CRDs, operators,
// platform workloads and versions. It compares every field of those objects, and leaves out only noise.
package diff

import (
	"encoding/json"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// Verdict says whether two clusters differ.
type Verdict string

const (
	// Same means that both sides hold the same objects, and nothing differs in them.
	Same Verdict = "same"
	// Different means that something does.
	Different Verdict = "different"
	// Unknown means that no difference was found, but a part could not be read, or was collected from one side only.
	Unknown Verdict = "unknown"
)

// Area is the part of a cluster that a difference is in.
type Area string

// The areas, in the order in which they are listed.
const (
	Configuration Area = "configuration"
	CRDs          Area = "crds"
	Operators     Area = "operators"
	Workloads     Area = "workloads"
	Versions      Area = "versions"
	// Release holds the images and version strings that differ only because the two releases do.
	Release Area = "release"
)

// Change says how B differs from A.
type Change string

const (
	// Added is for what only B has.
	Added Change = "added"
	// Removed is for what only A has.
	Removed Change = "removed"
	// Changed is for a field that has another value.
	Changed Change = "changed"
)

// Object names an object, with placeholders for what is particular to one cluster.
type Object struct {
	Group string `json:"group,omitempty"`
	snapshot.Ref
}

// String adds the group to the operators' own kinds, which have the same names as those of the cluster's configuration.
func (o Object) String() string {
	if isOperatorGroup(o.Group) {
		o.Kind += "." + o.Group
	}
	return o.Ref.String()
}

// Difference is one object or one field that differs.
type Difference struct {
	Area   Area   `json:"area"`
	Object Object `json:"object"`
	// Field is a path such as status.conditions[Available].status. It is empty if the whole object is on one side only.
	Field  string `json:"field,omitempty"`
	Change Change `json:"change"`
	// A and B are the field's values, with secrets masked.
	A json.RawMessage `json:"a,omitempty"`
	B json.RawMessage `json:"b,omitempty"`
}

// Side describes one of the two clusters.
type Side struct {
	// Source is the capture's path, or the API server's address.
	Source  string `json:"source"`
	Version string `json:"version,omitempty"`
	// Installed is the oldest version in the cluster's history.
	Installed string `json:"installed,omitempty"`
}

// Result is the answer of `hopcheck diff`.
type Result struct {
	SchemaVersion int     `json:"schemaVersion"`
	Verdict       Verdict `json:"verdict"`
	// Reason says why the verdict is Unknown.
	Reason string `json:"reason,omitempty"`
	A      Side   `json:"a"`
	B      Side   `json:"b"`
	// Compared counts the objects that both sides hold.
	Compared int `json:"compared"`
	// Differences has first what one side's configuration lacks.
	Differences []Difference `json:"differences"`
	// Unconfirmed lists the objects that one side holds, where the other may only have failed to collect them.
	Unconfirmed []Difference `json:"unconfirmed,omitempty"`
	// Notes say what could not be read.
	Notes []string `json:"notes,omitempty"`
}
