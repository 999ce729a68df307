package expression

import (
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
)

// Path leads to a part of an object, with all that is below it. Each element is a field's name, or an int
// for a place in a list. An empty path is the whole.
type Path []any

// Begins reports whether the path is in a top-level field.
func (p Path) Begins(field string) bool { return len(p) > 0 && p[0] == field }

// Fields gives the paths in self that an expression about an operand reads.
func Fields(text string) ([]Path, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	tree, issues := env.Compile(text)
	if issues.Err() != nil {
		return nil, issues.Err()
	}
	return pathsIn(tree, Self), nil
}

func pathsIn(tree *cel.Ast, variable string) (paths []Path) {
	for _, name := range ast.MatchDescendants(ast.NavigateAST(tree.NativeRep()), ast.KindMatcher(ast.IdentKind)) {
		if name.AsIdent() != variable {
			continue
		}
		path := pathFrom(name)
		if !slices.ContainsFunc(paths, func(known Path) bool { return slices.Equal(known, path) }) {
			paths = append(paths, path)
		}
	}
	return paths
}

// pathFrom follows .field, ["field"] and [0] for as long as they go.
func pathFrom(node ast.NavigableExpr) (path Path) {
	for {
		parent, found := node.Parent()
		if !found {
			return path
		}
		element := selected(parent, node)
		if element == nil {
			return path
		}
		path = append(path, element)
		node = parent
	}
}

// selected gives what parent takes out of operand, or nil.
func selected(parent, operand ast.Expr) any {
	if parent.Kind() == ast.SelectKind {
		return parent.AsSelect().FieldName()
	}
	indexing := []string{operators.Index, operators.OptIndex, operators.OptSelect}
	if parent.Kind() != ast.CallKind || !slices.Contains(indexing, parent.AsCall().FunctionName()) {
		return nil
	}
	arguments := parent.AsCall().Args()
	if arguments[0].ID() != operand.ID() {
		return nil
	}
	switch key := arguments[1].AsLiteral().(type) {
	case types.String:
		return string(key)
	case types.Int:
		return int(key)
	}
	return nil
}

// Prune removes all that is not on one of the paths, or below one. A list on a path stays whole.
func Prune(tree map[string]any, paths []Path) {
	below := map[any][]Path{}
	for _, path := range paths {
		if len(path) == 0 {
			return
		}
		below[path[0]] = append(below[path[0]], path[1:])
	}
	for key, value := range tree {
		inner, isTree := value.(map[string]any)
		if below[key] == nil {
			delete(tree, key)
		} else if isTree {
			Prune(inner, below[key])
		}
	}
}
