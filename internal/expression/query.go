package expression

import (
	"fmt"

	"github.com/google/cel-go/cel"
)

// Query is an expression on one object, compiled once to be put to many.
type Query struct{ program cel.Program }

// CompileQuery takes an expression that gives true or false.
func CompileQuery(text string) (Query, error) {
	program, err := compileOperand(text)
	return Query{program}, err
}

// CompileText takes an expression that gives text.
func CompileText(text string) (Query, error) {
	env, err := environment()
	if err != nil {
		return Query{}, err
	}
	_, program, err := compileGiving(env, text, cel.StringType, "text")
	return Query{program}, err
}

// CheckText reports what is wrong with an expression that should give text.
func CheckText(text string) error {
	_, err := CompileText(text)
	return err
}

// Holds gives nil if the query is true of self, and ErrFalse if it is false. The zero Query is false.
func (q Query) Holds(self map[string]any, version string) error {
	if q.program == nil {
		return ErrFalse
	}
	return holds(q.program, map[string]any{Self: self, Version: version})
}

// Text gives "" for the zero Query, and for an object that lacks a field which the query reads.
func (q Query) Text(self map[string]any) string {
	if q.program == nil {
		return ""
	}
	result, _, err := q.program.Eval(map[string]any{Self: self, Version: ""})
	if err != nil {
		return ""
	}
	return fmt.Sprint(result.Value())
}
