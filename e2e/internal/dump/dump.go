// Package dump reads the output of `oc get -o yaml|json` as people save it.
package dump

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"github.com/hopcheck/hopcheck/internal/textfile"
)

var (
	topLevelKey = regexp.MustCompile(`^([A-Za-z][\w.-]*):(?:\s|$)`)
	structure   = regexp.MustCompile(`^(\s|$|#|- |-$|"|[{}\]]|\[\s*($|[{\]"]))`)
	// What a terminal adds around the output: prompts, `set -x` lines, warnings and Markdown fences.
	terminalLine = regexp.MustCompile("^(\\+ |Warning: |[WIE]\\d{4} |```)|[$#>%❯➜](\\s|$)")
	lineNumber   = regexp.MustCompile(`line (\d+)`)
)

// Documents gives each document of a file as JSON. On an error it still gives those that it could read.
func Documents(data []byte) ([]json.RawMessage, error) {
	data, err := textfile.Normalize(data)
	if err != nil {
		return nil, err
	}
	if json.Valid(data) {
		return []json.RawMessage{bytes.TrimSpace(data)}, nil
	}
	if err := recognize(data); err != nil {
		return nil, err
	}
	var documents []json.RawMessage
	var firstErr error
	for _, part := range split(data) {
		read, err := part.decode()
		if documents = append(documents, read...); firstErr == nil {
			firstErr = err
		}
	}
	return documents, firstErr
}

// part is one document's text, and the number of lines before it.
type part struct {
	text   []byte
	offset int
}

// split ends a document at "---", at a terminal's line, and where a top-level key comes again.
// The last is what `oc get >> file` leaves, and YAML would keep only its final document.
func split(data []byte) []part {
	var parts []part
	keys := map[string]bool{}
	start, position, startLine, number := 0, 0, 0, 0
	begun := false
	cut := func(end, next, nextLine int) {
		if begun {
			parts = append(parts, part{text: data[start:end], offset: startLine})
		}
		start, startLine, begun = next, nextLine, false
		clear(keys)
	}
	for line := range bytes.Lines(data) {
		from := position
		position, number = position+len(line), number+1
		if blank := len(bytes.TrimSpace(line)) == 0; blank || line[0] == ' ' || line[0] == '#' {
			begun = begun || (line[0] == ' ' && !blank)
			continue
		}
		key := topLevelKey.FindSubmatch(line)
		switch {
		case bytes.HasPrefix(line, []byte("---")), bytes.HasPrefix(line, []byte("Warning: ")):
			cut(from, position, number)
		case key != nil:
			if keys[string(key[1])] {
				cut(from, from, number-1)
			}
			keys[string(key[1])], begun = true, true
		case structure.Match(line):
			begun = true
		case !begun || terminalLine.Match(line):
			cut(from, position, number)
		}
	}
	cut(len(data), 0, 0)
	return parts
}

func (p part) decode() ([]json.RawMessage, error) {
	if first := bytes.TrimSpace(p.text)[0]; first == '{' || first == '[' {
		if documents, err := p.decodeJSON(); err == nil || !isFlowYAML(p.text) {
			return documents, err
		}
	}
	document, err := toJSON(p.text)
	if err != nil {
		message := lineNumber.ReplaceAllStringFunc(err.Error(), func(match string) string {
			line, _ := strconv.Atoi(match[len("line "):])
			return "line " + strconv.Itoa(line+p.offset)
		})
		return nil, errors.New(message)
	}
	return []json.RawMessage{document}, nil
}

// isFlowYAML tells `oc get -o kyaml`, whose keys have no quotes, from broken JSON.
func isFlowYAML(text []byte) bool { return bytes.Contains(text, []byte("apiVersion: ")) }

func (p part) decodeJSON() ([]json.RawMessage, error) {
	var documents []json.RawMessage
	for decoder := json.NewDecoder(bytes.NewReader(p.text)); ; {
		var document json.RawMessage
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			at := int64(len(p.text))
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				at = min(syntax.Offset, at)
			}
			return documents, fmt.Errorf("json: line %d: %w", p.offset+1+bytes.Count(p.text[:at], []byte("\n")), err)
		}
		documents = append(documents, document)
	}
}
