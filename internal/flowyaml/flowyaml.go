// Package flowyaml writes YAML for people to read: with comments, and with whatever fits a line on one line.
package flowyaml

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hopcheck/hopcheck/internal/redact"
)

const (
	width        = 130
	indent       = 2
	commentLimit = 600
)

// misread matches the words that YAML 1.1, which kubectl reads, would not take for text.
var misread = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off)$`)

// Comments holds the paragraphs that go above a place, such as "tests[0].setup[1]". Those of "" head the file.
type Comments map[string][]string

// Marshal writes a value as its JSON tags say. It leaves out the nulls, statuses and empty structs that typed API objects bring.
func Marshal(value any, comments Comments) (string, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		return "", err
	}
	root := document.Content[0]
	tidy(root)
	comments.layOut(root, "", 0)
	root.Style = 0
	text, err := encode(root)
	return Comment(comments[""]...) + text, err
}

// Comment makes comment lines of any text, with each paragraph wrapped.
func Comment(paragraphs ...string) string {
	var text strings.Builder
	for _, paragraph := range paragraphs {
		line := "#"
		for word := range strings.FieldsSeq(redact.Line(paragraph, commentLimit)) {
			if len(line)+len(word) >= width && line != "#" {
				text.WriteString(line + "\n")
				line = "#"
			}
			line += " " + word
		}
		text.WriteString(line + "\n")
	}
	return text.String()
}

func encode(node *yaml.Node) (string, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(indent)
	encoder.CompactSeqIndent()
	err := encoder.Encode(node)
	return text.String(), err
}

// tidy takes JSON's quotes off, and drops what says nothing.
func tidy(node *yaml.Node) {
	if !misread.MatchString(node.Value) && !strings.Contains(node.Value, "\n") {
		node.Style = 0
	}
	for _, child := range node.Content {
		tidy(child)
	}
	if node.Kind != yaml.MappingNode {
		return
	}
	isObject := len(node.Content) >= 4 && node.Content[0].Value == "kind" && node.Content[2].Value == "apiVersion"
	if isObject {
		node.Content = slices.Concat(node.Content[2:4], node.Content[:2], node.Content[4:])
	}
	var kept []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0].Value, pair[1]
		// Any other empty mapping, such as a selector, has a meaning.
		unset := value.Kind == yaml.MappingNode && len(value.Content) == 0 &&
			slices.Contains([]string{"metadata", "spec", "resources", "strategy", "updateStrategy", "icon"}, key)
		if !unset && value.Tag != "!!null" && (!isObject || key != "status") {
			kept = append(kept, pair...)
		}
	}
	node.Content = kept
}

// layOut reports whether the node holds a comment. Column is where it would begin, if it were on one line.
func (c Comments) layOut(node *yaml.Node, at string, column int) (commented bool) {
	margin := indent * strings.Count(at, ".")
	visit := func(first, value *yaml.Node, place string, column int) {
		first.HeadComment = strings.TrimSuffix(Comment(c[place]...), "\n")
		below := c.layOut(value, place, column)
		commented = commented || below || first.HeadComment != ""
	}
	switch node.Kind {
	case yaml.SequenceNode:
		for i, item := range node.Content {
			visit(item, item, fmt.Sprintf("%s[%d]", at, i), margin+indent)
			// A step reads better as "- key: {...}".
			if item.Kind == yaml.MappingNode && len(item.Content) == 2 && item.Content[1].Kind == yaml.MappingNode {
				item.Style = 0
			}
		}
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			key := pair[0].Value
			visit(pair[0], pair[1], strings.TrimPrefix(at+"."+key, "."), margin+indent+len(key+": "))
		}
	default:
		return false
	}
	flow := yaml.Node{Kind: node.Kind, Content: node.Content, Style: yaml.FlowStyle}
	if line, err := encode(&flow); err == nil && !commented && column+len(line) <= width {
		node.Style = yaml.FlowStyle
	}
	return commented
}
