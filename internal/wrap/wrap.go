// Package wrap breaks text into lines for a terminal.
package wrap

import (
	"strings"
	"unicode/utf8"

	"github.com/mitchellh/go-wordwrap"
)

const (
	columns = 120
	// narrowest keeps some room for text at the end of a very deep chain.
	narrowest = 40
)

// Paragraph gives text in lines of 120 columns. The first begins with first, and the others with indent. It never breaks a word.
func Paragraph(first, indent, text string) string {
	width := max(columns-max(utf8.RuneCountInString(first), len(indent)), narrowest)
	return first + strings.ReplaceAll(wordwrap.WrapString(text, uint(width)), "\n", "\n"+indent) + "\n"
}
