package tool

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/hopcheck/hopcheck/internal/redact"
)

const (
	tailLines = 12
	// A line is masked whole, so one that never ends is dropped and not split.
	lineLimit = 1 << 20
	// Masking a shorter value would garble ordinary words.
	shortestSecret = 6
)

// Log is a file of programs' output without credentials. It is made at its first line. A nil Log discards.
type Log struct {
	Path string

	mutex   sync.Mutex
	secrets []string
}

// Hide masks a value from now on, line by line.
func (l *Log) Hide(secret string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for line := range strings.Lines(secret) {
		line = strings.TrimSpace(line)
		if len(line) >= shortestSecret {
			l.secrets = append(l.secrets, line)
		}
	}
}

func (l *Log) mask(text string) string {
	if l != nil {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		for _, secret := range l.secrets {
			text = strings.ReplaceAll(text, secret, redact.Mask)
		}
	}
	return redact.Text(text)
}

// Print adds a line. A log that cannot be written must not stop a create or a destroy, so it fails in silence.
func (l *Log) Print(line string) {
	if l == nil || l.Path == "" || os.MkdirAll(filepath.Dir(l.Path), 0o755) != nil {
		return
	}
	if file, err := os.OpenFile(l.Path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644); err == nil {
		fmt.Fprintln(file, time.Now().UTC().Format(time.TimeOnly), l.mask(line))
		file.Close()
	}
}

// lines passes a program's output to a log, and keeps its end.
type lines struct {
	log      *Log
	pending  []byte
	overlong bool
	inKey    bool
	tail     []string
}

func (l *lines) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		l.overlong = l.overlong || len(l.pending) > lineLimit
		if !l.overlong {
			l.pending = append(l.pending, piece...)
		}
		if bytes.HasSuffix(piece, []byte("\n")) {
			l.flush()
		}
	}
	return len(data), nil
}

func (l *lines) flush() {
	line := strings.TrimRight(string(l.pending), "\r\n")
	marksKey := strings.Contains(line, "PRIVATE KEY-----")
	switch {
	case l.overlong:
		line = "(a line of over 1 MiB is left out)"
	case marksKey || l.inKey:
		l.inKey, line = !strings.Contains(line, "-----END"), redact.Mask
	}
	l.pending, l.overlong = l.pending[:0], false
	if line == "" {
		return
	}
	l.log.Print(line)
	l.tail = append(l.tail[max(len(l.tail)-tailLines+1, 0):], l.log.mask(line))
}
