package dump

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"
	"strings"
)

// Block is the YAML of one object, laid out as oc prints it. Indentation alone shows where each of
// its fields ends, so a reader can leave some out before the parser spends time on them.
type Block struct {
	text []byte
	// fields are the top-level ones. No two have the same key.
	fields []field
}

// field is a key's line, and the lines below it that belong to its value.
type field struct {
	key  string
	text []byte
}

// Blocks divides a file into its one document and, if that is a list, the items that it leaves out of it.
// It reports false for any text that is not laid out as oc prints it, which is then for Documents to read.
func Blocks(data []byte) (document Block, items []Block, ok bool) {
	if bytes.IndexByte(data, '\r') >= 0 {
		return Block{}, nil, false
	}
	data = bytes.TrimPrefix(data, []byte("---\n"))
	rest, itemTexts := cutList(data)
	if len(itemTexts) == 0 {
		rest = data
	}
	for _, text := range itemTexts {
		item, ok := blockOfItem(text)
		if !ok {
			return Block{}, nil, false
		}
		items = append(items, item)
	}
	document, ok = newBlock(rest)
	return document, items, ok
}

// blockOfItem takes an item that begins with its dash.
func blockOfItem(item []byte) (Block, bool) {
	text := make([]byte, 0, len(item))
	for line := range bytes.Lines(item) {
		switch {
		case line[0] == '\n':
			text = append(text, line...)
		case len(line) > 2 && line[1] == ' ':
			text = append(text, line[2:]...)
		default:
			return Block{}, false
		}
	}
	return newBlock(text)
}

func newBlock(text []byte) (Block, bool) {
	block := Block{text: text}
	for f := range fieldsAt(text, 0) {
		if !isPlainWord(f.key) || block.Has(f.key) {
			return Block{}, false
		}
		block.fields = append(block.fields, f)
	}
	return block, len(block.fields) > 0
}

func isPlainWord(text string) bool {
	for _, r := range text {
		if (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') {
			return false
		}
	}
	return text != ""
}

// fieldsAt gives the fields whose keys begin in a column. They are those of one mapping, or of all in a sequence.
// The key is empty where a line that ends one field does not begin another.
func fieldsAt(text []byte, column int) iter.Seq[field] {
	return func(yield func(field) bool) {
		start, end := 0, 0
		for line := range bytes.Lines(text) {
			if end > 0 && !belongsAbove(line, column) {
				if !yield(newField(text[start:end], column)) {
					return
				}
				start = end
			}
			end += len(line)
		}
		if end > 0 {
			yield(newField(text[start:], column))
		}
	}
}

// belongsAbove reports a line that is blank, or deeper than a column, or an item of a sequence in that column.
func belongsAbove(line []byte, column int) bool {
	for i, char := range line[:min(len(line), column+1)] {
		if char != ' ' {
			return char == '\n' || (i == column && bytes.HasPrefix(line[i:], []byte("- ")))
		}
	}
	return true
}

func newField(text []byte, column int) field {
	line, _, _ := bytes.Cut(text, []byte("\n"))
	if len(line) <= column || len(bytes.Trim(line[:column], " -")) > 0 {
		return field{text: text}
	}
	key, value, found := bytes.Cut(line[column:], []byte(":"))
	if !found || (len(value) > 0 && value[0] != ' ') {
		return field{text: text}
	}
	return field{key: string(key), text: text}
}

// Text gives the YAML.
func (b Block) Text() []byte { return b.text }

// Has reports whether there is a top-level key.
func (b Block) Has(key string) bool {
	return slices.ContainsFunc(b.fields, func(f field) bool { return f.key == key })
}

// Value gives what follows a top-level key as it is written, with any quotes, or nil.
func (b Block) Value(key string) []byte {
	for _, f := range b.fields {
		if f.key == key {
			return bytes.TrimSpace(f.text[len(key)+1:])
		}
	}
	return nil
}

// Cuts say by their keys which fields to leave out.
type Cuts map[string]Cut

// Cut leaves out a whole field, or else some fields Within it or within each of its items.
type Cut struct {
	Within Cuts
	// ItemsWithout leaves out the items of a sequence whose text lacks it, and nothing else.
	ItemsWithout string
	// Unless spares a field whose text has one of these words, in upper or lower case. They are in lower case.
	Unless []string
}

func (c Cut) spares(text []byte) bool {
	if len(c.Unless) == 0 {
		return false
	}
	lower := bytes.ToLower(text)
	return slices.ContainsFunc(c.Unless, func(word string) bool { return bytes.Contains(lower, []byte(word)) })
}

// Without gives the YAML without some fields. It keeps those that are laid out in another way than oc's.
func (b Block) Without(cuts Cuts) []byte {
	text := make([]byte, 0, len(b.text)/4)
	for _, f := range b.fields {
		text = cuts.appendKept(text, f, 0)
	}
	return text
}

func (cuts Cuts) appendKept(kept []byte, f field, column int) []byte {
	cut, named := cuts[f.key]
	if !named || cut.spares(f.text) {
		return append(kept, f.text...)
	}
	if cut.Within == nil && cut.ItemsWithout == "" {
		// The first field of a sequence's item has the dash, which must stay for the others.
		if dash := bytes.IndexByte(f.text[:column], '-'); dash >= 0 {
			return append(append(kept, f.text[:dash+1]...), '\n')
		}
		return kept
	}
	firstLine := column + len(f.key) + len(":\n")
	if len(f.text) < firstLine || f.text[firstLine-1] != '\n' {
		return append(kept, f.text...)
	}
	kept = append(kept, f.text[:firstLine]...)
	if cut.ItemsWithout != "" {
		return appendItemsWith(kept, f.text[firstLine:], column, cut.ItemsWithout)
	}
	for inner := range fieldsAt(f.text[firstLine:], column+2) {
		kept = cut.Within.appendKept(kept, inner, column+2)
	}
	return kept
}

// appendItemsWith takes a sequence whose dashes are in a column.
func appendItemsWith(kept, sequence []byte, column int, part string) []byte {
	nextItem := []byte("\n" + strings.Repeat(" ", column) + "- ")
	for len(sequence) > 0 {
		end := bytes.Index(sequence, nextItem) + 1
		if end == 0 {
			end = len(sequence)
		}
		if bytes.Contains(sequence[:end], []byte(part)) {
			kept = append(kept, sequence[:end]...)
		}
		sequence = sequence[end:]
	}
	return kept
}

// ObjectToJSON converts the text of a Block, whole or cut.
func ObjectToJSON(text []byte) (json.RawMessage, error) { return toJSON(text) }
