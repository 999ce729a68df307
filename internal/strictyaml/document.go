// Package strictyaml reads a hand-written YAML file into a struct, and reports every mistake with
// its line. Scalars are taken as typed, so an unquoted 4.20 stays "4.20".
package strictyaml

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/internal/textfile"
	"github.com/hopcheck/hopcheck/internal/yamlalias"
)

var syntaxError = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)

type problem struct {
	line          int
	path, message string
}

// Document remembers where each value of a file stands, and collects what is wrong with it.
type Document struct {
	name     string
	lines    map[string]int
	problems []problem
	visited  int
}

// Decode fills the struct that into points at, by its json tags. A struct field tagged
// `shorthand:"true"` takes the value when a scalar or a list stands in for the whole struct.
// A list tagged `single:"true"` may be written as its only item, and one tagged `verbatim:"true"` keeps
// the spaces round its strings.
func Decode(name string, data []byte, into any) *Document {
	d := &Document{name: name, lines: map[string]int{}}
	if root := d.parse(data); root != nil {
		d.decode(root, reflect.ValueOf(into).Elem(), "")
	}
	return d
}

func (d *Document) parse(data []byte) *yaml.Node {
	data, err := textfile.Normalize(data)
	if err != nil {
		d.problems = append(d.problems, problem{line: 1, message: err.Error()})
		return nil
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			if root == nil {
				d.problems = append(d.problems, problem{line: 1, message: "the file is empty"})
			}
			return root
		case err != nil:
			d.problems = append(d.problems, describeSyntax(err, data))
			return nil
		case len(document.Content) == 0 || document.Content[0].ShortTag() == "!!null":
		case yamlalias.Check(&document, len(data)) != nil:
			d.fail(document.Content[0], "", "%v", yamlalias.ErrExcessive)
			return nil
		case root != nil:
			d.fail(document.Content[0], "", "a second YAML document begins here; give each its own file")
			return nil
		default:
			root = document.Content[0]
		}
	}
}

func describeSyntax(err error, data []byte) problem {
	found := problem{line: 1, message: err.Error()}
	if match := syntaxError.FindStringSubmatch(err.Error()); match != nil {
		line, _ := strconv.Atoi(match[1])
		found = problem{line: max(line, 1), message: match[2]}
	}
	advice := "check the indentation and quotes there"
	switch {
	case bytes.Contains(data, []byte("\n\t")):
		advice = "indent with spaces, not tabs"
	case bytes.Contains(data, []byte("\u00a0")):
		advice = "replace the no-break spaces with plain ones"
	case strings.Contains(found.message, "UTF-8"):
		advice = "save the file as UTF-8"
	}
	found.message = fmt.Sprintf("not valid YAML: %s; %s", found.message, advice)
	return found
}

func (d *Document) fail(node *yaml.Node, path, format string, args ...any) {
	d.problems = append(d.problems, problem{line: node.Line, path: path, message: fmt.Sprintf(format, args...)})
}

// Reject records a problem with the value at a path such as "path[1].to", or with its absence.
func (d *Document) Reject(path, message string) {
	line := 1
	for at := path; at != ""; at = at[:max(strings.LastIndexAny(at, ".["), 0)] {
		if known, ok := d.lines[at]; ok {
			line = known
			break
		}
	}
	d.problems = append(d.problems, problem{line: line, path: path, message: message})
}

// Err gives every problem, one to a line and in the file's order, or nil.
func (d *Document) Err() error {
	slices.SortStableFunc(d.problems, func(a, b problem) int { return cmp.Compare(a.line, b.line) })
	var all []error
	for _, p := range d.problems {
		if p.path != "" {
			p.message = p.path + ": " + p.message
		}
		all = append(all, fmt.Errorf("%s:%d: %s", d.name, p.line, redact.Text(p.message)))
	}
	return errors.Join(all...)
}
