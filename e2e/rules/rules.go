// Package rules reads the files in which users describe known bugs, and the health of their own operands.
package rules

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hopcheck/hopcheck/internal/exception"
)

// Set is the contents of one file.
type Set struct {
	Rules    []Rule    `json:"rules,omitempty"`
	Operands []Operand `json:"operands,omitempty"`
}

// Severity says what a match does to a verdict.
type Severity string

const (
	// Blocker fails a preflight, makes a diagnosis stuck, and ends a run. It is the default.
	Blocker Severity = "blocker"
	// Warning is only reported.
	Warning Severity = "warning"
)

// Rule recognises a known fault.
type Rule struct {
	Name string `json:"name"`
	// Kind is as in "Deployment". One that hopcheck does not read by itself has its API group too, as in "Widget.example.com".
	Kind string `json:"kind"`
	// Namespace and Object narrow the rule by name. A * stands for anything.
	Namespace string `json:"namespace,omitempty"`
	Object    string `json:"object,omitempty"`
	// Condition is CEL on the object as self, and Log a regular expression for a line of its log. Whichever is given must match.
	Condition string `json:"condition,omitempty"`
	Log       string `json:"log,omitempty"`

	Severity Severity `json:"severity,omitempty"`
	Summary  string   `json:"summary"`
	Remedy   string   `json:"remedy"`
	Link     string   `json:"link,omitempty"`
}

// GroupKind gives the rule's kind. Its group is empty if the rule leaves that out.
func (r Rule) GroupKind() schema.GroupKind { return schema.ParseGroupKind(r.Kind) }

// Covers reports whether the rule is about the object of its kind with this name.
func (r Rule) Covers(namespace, name string) bool {
	return exception.Matches(r.Namespace, namespace) && exception.Matches(r.Object, name)
}

// Operand says when the objects of one of an operator's kinds are well, in place of the conventions.
type Operand struct {
	// Kind is as in "CephCluster.ceph.rook.io".
	Kind string `json:"kind"`
	// Healthy and Failed are CEL on the object as self. An object of which neither is true is taken to be at work.
	Healthy string `json:"healthy"`
	Failed  string `json:"failed,omitempty"`
	// Message and Since are CEL too, and give text: how the object stands, and the time at which it failed.
	Message string `json:"message,omitempty"`
	Since   string `json:"since,omitempty"`
	// Grace is how long an object may be at work with no change to its conditions.
	Grace  time.Duration `json:"grace,omitempty"`
	Remedy string        `json:"remedy,omitempty"`
}

// GroupKind gives the operand's kind.
func (o Operand) GroupKind() schema.GroupKind { return schema.ParseGroupKind(o.Kind) }

// Kinds lists the kinds that the set is about. A nil set has none.
func (s *Set) Kinds() (kinds []schema.GroupKind) {
	if s == nil {
		return nil
	}
	add := func(kind schema.GroupKind) {
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	for _, rule := range s.Rules {
		add(rule.GroupKind())
	}
	for _, operand := range s.Operands {
		add(operand.GroupKind())
	}
	return kinds
}
