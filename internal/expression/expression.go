// Package expression evaluates the CEL in which a scenario says that an operand has converged, and its tests assert.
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
	return cel.NewEnv(cel.Variable(Self, cel.DynType), cel.Variable(Version, cel.StringType),
		ext.Strings(), ext.Lists(), cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true))
})

// ErrTooCostly says that an expression is neither true nor false, because it could not be worked out.
var ErrTooCostly = errors.New("it exceeds CEL's cost limit of 1,000,000; simplify it, such as by taking loops out of loops")

// ErrFalse says that an expression could be worked out, and is not true.
var ErrFalse = errors.New("it is not true")

func compile(env *cel.Env, text string) (*cel.Ast, cel.Program, error) {
	return compileGiving(env, text, cel.BoolType, "true or false")
}

func compileGiving(env *cel.Env, text string, wanted *cel.Type, inWords string) (*cel.Ast, cel.Program, error) {
	tree, issues := env.Compile(text)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, nil, fmt.Errorf("column %d: %s", first.Location.Column()+1, strings.TrimSuffix(first.Message, " (in container '')"))
	}
	if result := tree.OutputType(); !result.IsExactType(wanted) && !result.IsExactType(cel.DynType) {
		return nil, nil, fmt.Errorf("it gives a %s, not %s", result, inWords)
	}
	program, err := env.Program(tree, cel.CostLimit(costLimit))
	return tree, program, err
}

func compileOperand(text string) (cel.Program, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	_, program, err := compile(env, text)
	return program, err
}

// Check reports what is wrong with the text of an operand's expression.
func Check(text string) error {
	_, err := compileOperand(text)
	return err
}

// Holds gives nil if an operand's expression is true of the object self, at the operator's version.
func Holds(text string, self map[string]any, version string) error {
	program, err := compileOperand(text)
	if err != nil {
		return err
	}
	return holds(program, map[string]any{Self: self, Version: version})
}

func holds(program cel.Program, variables map[string]any) error {
	result, _, err := program.Eval(variables)
	cancelled, _ := errors.AsType[interpreter.EvalCancelledError](err)
	switch {
	case cancelled.Cause == interpreter.CostLimitExceeded:
		return ErrTooCostly
	case err != nil:
		return err
	case result.Value() != true:
		return ErrFalse
	}
	return nil
}
