// Package yamlalias refuses YAML whose aliases multiply its size. The parsers count only how
// many values aliases add, and so let one long string be repeated until memory runs out.
package yamlalias

import (
	"errors"

	"go.yaml.in/yaml/v3"
)

const (
	growthLimit = 10
	slack       = 4 << 20
)

// ErrExcessive is the error for a document that is refused.
var ErrExcessive = errors.New("excessive aliasing: its aliases make it over 10 times as large; remove the aliases that repeat")

// Check takes a parsed document, and the length of its text.
func Check(root *yaml.Node, length int) error {
	limit := growthLimit*length + slack
	if (sizes{}).of(root, limit) > limit {
		return ErrExcessive
	}
	return nil
}

// sizes holds the expanded size of each anchor, so that each is measured once.
type sizes map[*yaml.Node]int

// of stops counting above limit.
func (s sizes) of(node *yaml.Node, limit int) int {
	if node.Kind == yaml.AliasNode {
		return 1 + s[node.Alias] // an anchor that holds its own alias counts as empty, and the parsers refuse it
	}
	size := 1 + len(node.Value)
	for _, child := range node.Content {
		size = min(size+s.of(child, limit), limit+1)
	}
	if node.Anchor != "" {
		s[node] = size
	}
	return size
}
