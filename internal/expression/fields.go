package expression

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
)

// Fields gives the paths in self that an expression reads, each with all that is below it. An empty path is the whole.
func Fields(text string) ([][]string, error) {
	tree, err := parse(text)
	if err != nil {
		return nil, err
	}
	var paths [][]string
	for _, name := range ast.MatchDescendants(ast.NavigateAST(tree.NativeRep()), ast.KindMatcher(ast.IdentKind)) {
		if name.AsIdent() == "self" {
			paths = append(paths, pathFrom(name))
		}
	}
	return paths, nil
}

// pathFrom follows .field and ["field"] for as long as they go.
func pathFrom(node ast.NavigableExpr) (path []string) {
	for {
		parent, found := node.Parent()
		if !found {
			return path
		}
		field, selects := selected(parent, node)
		if !selects {
			return path
		}
		path, node = append(path, field), parent
	}
}

func selected(parent, operand ast.Expr) (field string, selects bool) {
	if parent.Kind() == ast.SelectKind {
		return parent.AsSelect().FieldName(), true
	}
	indexing := []string{operators.Index, operators.OptIndex, operators.OptSelect}
	if parent.Kind() != ast.CallKind || !slices.Contains(indexing, parent.AsCall().FunctionName()) {
		return "", false
	}
	arguments := parent.AsCall().Args()
	key, isText := arguments[1].AsLiteral().(types.String)
	return string(key), isText && arguments[0].ID() == operand.ID()
}
