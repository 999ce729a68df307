package expression

import (
	"slices"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/ext"
)

// The variables.
const (
	Self       = "self"
	OldSelf    = "oldSelf"
	Version    = "version"
	OldVersion = "oldVersion"
)

var assertionEnvironment = sync.OnceValues(func() (*cel.Env, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	return env.Extend(cel.Variable(OldSelf, cel.DynType), cel.Variable(OldVersion, cel.StringType), ext.Sets(), ext.Encoders())
})

// Assertion is a test's expression, which can also read how things were before a hop.
type Assertion struct {
	tree    *cel.Ast
	program cel.Program
	// Reads and OldReads are the parts of self and of oldSelf that it reads.
	Reads, OldReads []Path
}

// Input is what an Assertion is evaluated on.
type Input struct {
	Self, OldSelf       map[string]any
	Version, OldVersion string
}

// CompileAssertion reports what is wrong with the text, if anything is.
func CompileAssertion(text string) (*Assertion, error) {
	env, err := assertionEnvironment()
	if err != nil {
		return nil, err
	}
	tree, program, err := compile(env, text)
	if err != nil {
		return nil, err
	}
	return &Assertion{tree: tree, program: program, Reads: pathsIn(tree, Self), OldReads: pathsIn(tree, OldSelf)}, nil
}

// ReadsOldSelf reports whether the object must be remembered before the hop.
func (a *Assertion) ReadsOldSelf() bool { return len(a.OldReads) > 0 }

// Uses reports whether it reads a variable.
func (a *Assertion) Uses(variable string) bool { return len(pathsIn(a.tree, variable)) > 0 }

// ReadsOnly reports whether all that it reads of self is below one field.
func (a *Assertion) ReadsOnly(field string) bool {
	return !slices.ContainsFunc(a.Reads, func(path Path) bool { return !path.Begins(field) })
}

// Holds gives nil if the assertion is true, and ErrFalse if it is false.
func (a *Assertion) Holds(input Input) error {
	return holds(a.program, map[string]any{Self: input.Self, OldSelf: input.OldSelf, Version: input.Version, OldVersion: input.OldVersion})
}
