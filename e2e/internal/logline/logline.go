// Package logline takes apart the lines that containers and the journal write.
package logline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
)

const journalTime = "Jan _2 15:04:05"

var (
	journalHeader = regexp.MustCompile(`^([A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d)\S* \S+ \S+: `)
	// klog's header, and then the times and levels with which other loggers begin.
	ownHeader = regexp.MustCompile(
		`^(?:[IWEF]\d{4} [\d:.]+ +\d+ \S+:\d+\] |(?:time=|ts=)?"?\d{4}[-/]\d\d[-/]\d\d[T ][\d:.,]+\S*\s+(?:[A-Z] \| )?)`)
	klogError = regexp.MustCompile(`(?:^| )[EF]\d{4} \d\d:`)
)

// Line is a message, and when it was written if the log says so.
type Line struct {
	// Time is in the year 0 for a line of the journal, which leaves the year out.
	Time time.Time
	Text string
}

// Parse takes the headers off a line, and the escapes that a structured logger puts round an error's quotes.
func Parse(raw string) Line {
	line := Line{Text: strings.TrimPrefix(raw, "\uFEFF")}
	stamp, rest, _ := strings.Cut(line.Text, " ")
	if at, err := time.Parse(time.RFC3339Nano, stamp); err == nil {
		line = Line{Time: at, Text: rest}
	} else if header := journalHeader.FindStringSubmatch(line.Text); header != nil {
		line.Time, _ = time.Parse(journalTime, header[1]) // a day that does not exist gives no time
		line.Text = line.Text[len(header[0]):]
	}
	line.Text = line.Text[len(ownHeader.FindString(line.Text)):]
	line.Text = messageOf(line.Text)
	line.Text = strings.NewReplacer(`\\\"`, `"`, `\"`, `"`, `\n`, " ").Replace(line.Text)
	return line
}

// messageOf gives the message and the error of a line in JSON, and any other line as it is.
func messageOf(text string) string {
	var fields struct{ Msg, Message, Err, Error, Reason string }
	if !strings.HasPrefix(text, "{") || json.Unmarshal([]byte(text), &fields) != nil {
		return text
	}
	parts := []string{fields.Msg, fields.Message, fields.Err, fields.Error, fields.Reason}
	return cmp.Or(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": "), text)
}

// InYearOf gives a journal's time the last year in which it is not after now. Any other time stays as it is.
func InYearOf(at, now time.Time) time.Time {
	if at.IsZero() || at.Year() != 0 {
		return at
	}
	at = at.AddDate(now.Year(), 0, 0)
	if at.After(now.Add(24 * time.Hour)) {
		return at.AddDate(-1, 0, 0)
	}
	return at
}

// Host gives the machine that wrote a line of the journal, or "".
func Host(line []byte) string {
	const month, day, clock, host = 0, 1, 2, 3
	fields := bytes.Fields(line[:min(len(line), 320)])
	if len(fields) <= host || len(fields[month]) != 3 || len(fields[day]) > 2 || bytes.Count(fields[clock], []byte(":")) != 2 {
		return ""
	}
	return string(fields[host])
}

// SameHost reports whether a host's name, which may be short or in full, is a node's.
func SameHost(host, node string) bool {
	return host == node || strings.HasPrefix(node, host+".") || strings.HasPrefix(host, node+".")
}

// MayBeError is quick, since it is put to every line.
func MayBeError(line []byte) bool {
	lower := bytes.ToLower(line)
	words := []string{
		"error", "fail", "fatal", "panic", "exception", "invalid", "forbidden", "denied", "cannot", "could not", "unable",
		"no such", "not found", "read-only", "refused", "timed out", "x509", "no space left",
	}
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(lower, []byte(word)) }) ||
		klogError.Match(line[:min(len(line), 96)])
}

// Shape gives what is left of a message without the words that hold a digit, such as times, addresses and generated names.
func Shape(text string) string {
	return strings.Join(slices.DeleteFunc(words(text), func(word string) bool { return strings.ContainsFunc(word, unicode.IsDigit) }), " ")
}

// Alike reports whether two messages are about the same thing: they have a long run of words in common.
func Alike(a, b string) bool {
	const run = 6
	own := words(strings.ToLower(a))
	other := " " + strings.Join(words(strings.ToLower(b)), " ") + " "
	for i := 0; i+run <= len(own); i++ {
		if strings.Contains(other, " "+strings.Join(own[i:i+run], " ")+" ") {
			return true
		}
	}
	return false
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"',:;=()[]{}`, r) })
}
