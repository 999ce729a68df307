// Package redact makes text from a cluster safe to store and to print. All output passes
// through Text or JSON, and both mask by Secrets.
package redact

import (
	"strings"
	"unicode"
)

// Text masks secrets and replaces what could drive a terminal or break XML. Newlines and tabs stay.
func Text(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r == '\r':
			return -1
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == 0xFFFE || r == 0xFFFF:
			return unicode.ReplacementChar
		}
		return r
	}, Secrets(text))
}

// Line is Text on one line, cut in the middle to about limit characters. The platform wraps
// errors, so both the start and the end of a message matter.
func Line(text string, limit int) string {
	if len(text) <= limit && isPlainName(text) {
		return text
	}
	runes := []rune(strings.Join(strings.Fields(Text(text)), " "))
	if len(runes) <= limit {
		return string(runes)
	}
	// Each end is taken with one character more, so that a word which the cut leaves whole is kept.
	head, tail := string(runes[:limit/2+1]), string(runes[len(runes)-limit/2-1:])
	if end := strings.LastIndex(head, " "); end > 0 {
		head = head[:end]
	} else {
		head = string(runes[:limit/2])
	}
	if _, words, found := strings.Cut(tail, " "); found {
		tail = words
	} else {
		tail = string(runes[len(runes)-limit/2:])
	}
	return head + " … " + tail
}

// isPlainName reports a word such as most objects' names, in which there is nothing to mask or to replace.
func isPlainName(text string) bool {
	for _, c := range []byte(text) {
		if (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && c != '-' && c != '.' {
			return false
		}
	}
	// A JSON web token has only these characters too.
	return !strings.Contains(text, "eyJ")
}

// Markdown keeps text from becoming markup, a link or a mention.
func Markdown(text string) string {
	return strings.NewReplacer(
		`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "<", "&lt;", ">", "&gt;", "&", "&amp;",
		"|", `\|`, "#", `\#`, "~", `\~`, "@", "&#64;", "\n", " ",
	).Replace(Text(text))
}
