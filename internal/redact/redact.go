// Package redact makes text from a cluster safe to store and to print.
package redact

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
)

// Mask stands in for a secret.
const Mask = "xxxxx"

// No pattern crosses a quote or a backslash, so JSON stays JSON.
var (
	urlPassword = regexp.MustCompile(`(://[^\s:/@"\\]*:)[^\s"\\/]+@`)
	// Proxy settings are often written without a scheme.
	proxyPassword = regexp.MustCompile(`((?:_proxy|_PROXY)=[^\s:/@"\\]*:)[^\s"\\/]+@`)
	oauthToken    = regexp.MustCompile(`(sha256~)[\w-]{20,}`)
	webToken      = regexp.MustCompile(`()eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`)
	bearer        = regexp.MustCompile(`(Bearer )[\w.~+/=-]{12,}`)
	assignment    = regexp.MustCompile(`(?i)((?:password|passwd|token|secret|api[_-]?key|access[_-]?key|key-data|"auth)(?: = |=|\\*": ?\\*"|: (?:\\*")?)|--(?:[a-z-]+-)?(?:password|token) )[^\s"\\&,]+`)
	secretName    = regexp.MustCompile(`(?i)(password|passwd|token|api[_-]?key|access[_-]?key|client[_-]?secret)$`)
)

// Bytes masks passwords in URLs and tokens of known shapes. It returns data itself if there are none.
func Bytes(data []byte) []byte {
	for _, secret := range []struct {
		marker  string
		pattern *regexp.Regexp
		suffix  string
	}{
		{"://", urlPassword, "@"},
		{"_proxy=", proxyPassword, "@"},
		{"_PROXY=", proxyPassword, "@"},
		{"sha256~", oauthToken, ""},
		{"eyJ", webToken, ""},
		{"Bearer ", bearer, ""},
	} {
		if bytes.Contains(data, []byte(secret.marker)) && secret.pattern.Match(data) {
			data = secret.pattern.ReplaceAll(data, []byte("${1}"+Mask+secret.suffix))
		}
	}
	return data
}

// Log masks what Bytes does, and also values that are labelled as secrets. It suits logs and
// command lines, where losing a harmless value costs little.
func Log(text string) string {
	// Most strings in an object are plain names, in which no pattern can match.
	if !strings.ContainsAny(text, "=: ~.") {
		return text
	}
	return string(assignment.ReplaceAll(Bytes([]byte(text)), []byte("${1}"+Mask)))
}

// IsSecretName reports whether a flag or a key is named as if its value were a secret.
func IsSecretName(name string) bool { return secretName.MatchString(name) }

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
	}, string(Bytes([]byte(text))))
}

// Line is Text on one line, cut in the middle to about limit characters. The platform wraps
// errors, so both the start and the end of a message matter.
func Line(text string, limit int) string {
	runes := []rune(strings.Join(strings.Fields(Text(text)), " "))
	if len(runes) <= limit {
		return string(runes)
	}
	return string(runes[:limit/2]) + " … " + string(runes[len(runes)-limit/2:])
}

// Markdown keeps text from becoming markup, a link or a mention.
func Markdown(text string) string {
	return strings.NewReplacer(
		`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "<", "&lt;", ">", "&gt;", "&", "&amp;",
		"|", `\|`, "#", `\#`, "~", `\~`, "@", "&#64;", "\n", " ",
	).Replace(Text(text))
}
