package dump

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"

	"github.com/hopcheck/hopcheck/internal/yamlalias"
)

// anchorNameLimit is how much of an anchor's name is looked for again.
const anchorNameLimit = 32

var anchorName = regexp.MustCompile(`^[\w-]+`)

// toJSON converts one YAML document. The parser holds dozens of times its input, so a list goes
// through it an item at a time. Whatever that cannot do, such as aliases between items, is done whole.
func toJSON(text []byte) (json.RawMessage, error) {
	if line := outdented(text); line > 0 {
		return nil, fmt.Errorf("yaml: line %d: it is indented less than the document's first line", line)
	}
	if err := checkAliases(text); err != nil {
		return nil, err
	}
	if document, ok := listToJSON(text); ok {
		return document, nil
	}
	return yaml.YAMLToJSON(text)
}

// checkAliases parses a text a second time only if it may have an alias, which the output of oc never does.
func checkAliases(text []byte) error {
	for rest, found := text, true; found; {
		_, rest, found = bytes.Cut(rest, []byte("&"))
		name := anchorName.Find(rest[:min(len(rest), anchorNameLimit)])
		if found && name != nil && !inWord(text[:len(text)-len(rest)-1]) && bytes.Contains(rest, append([]byte("*"), name...)) {
			var root yamlv3.Node
			if err := yamlv3.Unmarshal(text, &root); err != nil {
				return err
			}
			return yamlalias.Check(&root, len(text))
		}
	}
	return nil
}

// inWord reports whether what follows a text goes on with its last word, as in a URL's query.
func inWord(before []byte) bool {
	return len(before) > 0 && !strings.ContainsRune(" \t\n[{,:?-", rune(before[len(before)-1]))
}

// outdented gives the line at which the parser would stop without a word, or 0. A careless paste leaves one.
func outdented(text []byte) int {
	first, number := 0, 0
	for line := range bytes.Lines(text) {
		number++
		content, indent := bytes.TrimSpace(line), len(line)-len(bytes.TrimLeft(line, " "))
		switch {
		case len(content) == 0 || content[0] == '#':
		case indent < first:
			return number
		case first == 0 && (indent == 0 || content[0] == '{' || content[0] == '['):
			return 0
		case first == 0:
			first = indent
		}
	}
	return 0
}

// cutList divides a list as oc prints it into its items and the rest.
func cutList(text []byte) (rest []byte, items [][]byte) {
	if !bytes.HasPrefix(text, []byte("items:\n")) && !bytes.Contains(text, []byte("\nitems:\n")) {
		return nil, nil
	}
	start, position, inside := 0, 0, false
	for line := range bytes.Lines(text) {
		switch {
		case !inside:
			if inside = len(items) == 0 && string(line) == "items:\n"; !inside {
				rest = append(rest, line...)
			}
		case bytes.HasPrefix(line, []byte("- ")):
			start, items = position, append(items, line)
		case len(items) == 0:
			return nil, nil
		case line[0] == ' ' || line[0] == '\n':
			items[len(items)-1] = text[start : position+len(line)]
		case topLevelKey.Match(line):
			inside, rest = false, append(rest, line...)
		default:
			return nil, nil // such as a comment, after which the item may go on
		}
		position += len(line)
	}
	return rest, items
}

func listToJSON(text []byte) (json.RawMessage, bool) {
	rest, items := cutList(text)
	if len(items) == 0 {
		return nil, false
	}
	var fields map[string]json.RawMessage
	head, err := yaml.YAMLToJSON(rest)
	if err != nil || json.Unmarshal(head, &fields) != nil || len(fields) == 0 || fields["items"] != nil {
		return nil, false
	}
	document := slices.Concat(head[:len(head)-1], []byte(`,"items":[`))
	for _, item := range items {
		converted, err := itemToJSON(item)
		if err != nil {
			return nil, false
		}
		document = append(append(document, converted...), ',')
	}
	return append(document[:len(document)-1], "]}"...), true
}

// itemToJSON leaves out managedFields, which are half of a typical item, and are read only of paused pools.
func itemToJSON(item []byte) (json.RawMessage, error) {
	if block, ok := blockOfItem(item); ok && !bytes.Contains(item, []byte("paused: true")) {
		return yaml.YAMLToJSON(block.Without(Cuts{"metadata": {Within: Cuts{"managedFields": {}}}}))
	}
	list, err := yaml.YAMLToJSON(item)
	if err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(bytes.TrimPrefix(list, []byte("[")), []byte("]")), nil
}
