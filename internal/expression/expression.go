// Package expression evaluates the CEL with which a scenario says that an operand has converged.
package expression

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/ext"
	"github.com/google/cel-go/interpreter"
)

// costLimit is the API server's own for one validation rule.
const costLimit = 1_000_000

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(cel.Variable("self", cel.DynType), cel.Variable("version", cel.StringType),
		ext.Strings(), cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true))
})

// ErrTooCostly says that an expression is neither true nor false, because it could not be worked out.
var ErrTooCostly = errors.New("it exceeds CEL's cost limit of 1,000,000; simplify it, such as by taking loops out of loops")

func parse(text string) (*cel.Ast, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	tree, issues := env.Compile(text)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("column %d: %s", first.Location.Column()+1, strings.TrimSuffix(first.Message, " (in container '')"))
	}
	if result := tree.OutputType(); !result.IsExactType(cel.BoolType) && !result.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("it gives a %s, not true or false", result)
	}
	return tree, nil
}

func compile(text string) (cel.Program, error) {
	env, _ := environment() // parse reports its error
	tree, err := parse(text)
	if err != nil {
		return nil, err
	}
	return env.Program(tree, cel.CostLimit(costLimit))
}

// Check reports what is wrong with an expression's text.
func Check(text string) error {
	_, err := compile(text)
	return err
}

// Holds gives nil if the expression is true of the object self, at the operator's version.
func Holds(text string, self map[string]any, version string) error {
	program, err := compile(text)
	if err != nil {
		return err
	}
	result, _, err := program.Eval(map[string]any{"self": self, "version": version})
	cancelled, _ := errors.AsType[interpreter.EvalCancelledError](err)
	switch {
	case cancelled.Cause == interpreter.CostLimitExceeded:
		return ErrTooCostly
	case err != nil:
		return err
	case result.Value() != true:
		return errors.New("it is not true")
	}
	return nil
}
