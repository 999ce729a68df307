package snapshot

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/e2e/internal/logline"
	"github.com/hopcheck/hopcheck/e2e/rules"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/redact"
)

const (
	logLinesKept = 200
	errorsKept   = 40
	// retrySpan is how long before an error a like one can have begun the same loop of retries.
	retrySpan = 30 * time.Minute
)

var tellingLine = regexp.MustCompile(`error when (evicting|waiting for) pod|is forbidden: User`)

// Log is what a container's log, or a node's service's, says that the API does not.
type Log struct {
	// Pod is a Node for a service's log, and Container is then the service.
	Pod       Ref    `json:"pod"`
	Container string `json:"container"`
	// Previous is true for the log of the container's run before this one.
	Previous bool `json:"previous,omitempty"`
	// Lines are the last that tell of a drain or a denial. They begin with their time, where the log has one.
	Lines []string `json:"lines"`
	// Errors are the last distinct ones, in the order in which each last occurred.
	Errors []LoggedError `json:"errors,omitempty"`
	// Final is the last line of a previous log, which is often why the container ended, in whatever words.
	Final string `json:"final,omitempty"`
}

// LoggedError stands for the lines of a log that differ only in their numbers.
type LoggedError struct {
	Text  string `json:"text"`
	Count int    `json:"count"`
	// First and Last are zero in a log without times.
	First time.Time `json:"first,omitzero"`
	Last  time.Time `json:"last,omitzero"`
	// Origin is the earlier, different error with which the same retries began.
	Origin string `json:"origin,omitempty"`
	// Pattern is that of the user's rule which the line matches. Such a line need not be an error.
	Pattern string `json:"pattern,omitempty"`
}

// Logs gives the logs that the snapshot holds from a namespace. Those of nodes are in the namespace "".
func (s *Snapshot) Logs(namespace string) []Log {
	return slices.DeleteFunc(slices.Clone(s.details.Logs), func(log Log) bool { return log.Pod.Namespace != namespace })
}

// logPatterns compiles those of the rules, which may be nil.
func logPatterns(set *rules.Set) (patterns []*regexp.Regexp) {
	if set == nil {
		return nil
	}
	for _, rule := range set.Rules {
		if pattern, err := regexp.Compile(rule.Log); err == nil && rule.Log != "" {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// digest makes a Log of lines.
type digest struct {
	log      Log
	patterns []*regexp.Regexp
	// shapes tells the Errors apart, in their order.
	shapes []string
	final  []byte
}

func (d *digest) add(raw []byte) {
	if d.log.Previous && len(bytes.TrimSpace(raw)) > 0 {
		d.final = append(d.final[:0], raw...)
	}
	for _, pattern := range d.patterns {
		if pattern.Match(raw) {
			d.count(logline.Parse(string(raw)), pattern.String())
		}
	}
	if !logline.MayBeError(raw) {
		return
	}
	if tellingLine.Match(raw) {
		d.log.Lines = append(d.log.Lines[max(len(d.log.Lines)+1-logLinesKept, 0):], redact.Secrets(string(raw)))
	}
	d.count(logline.Parse(string(raw)), "")
}

func (d *digest) count(line logline.Line, pattern string) {
	shape := pattern
	if pattern == "" {
		shape = logline.Shape(line.Text)
	}
	var entry LoggedError
	if i := slices.Index(d.shapes, shape); i >= 0 {
		entry = d.log.Errors[i]
		d.drop(i)
	} else {
		entry = LoggedError{First: line.Time, Pattern: pattern, Origin: d.originOf(line)}
	}
	entry.Text = line.Text
	entry.Last = line.Time
	entry.Count++
	d.shapes = append(d.shapes, shape)
	d.log.Errors = append(d.log.Errors, entry)
	if len(d.shapes) > errorsKept+len(d.patterns) {
		d.drop(slices.IndexFunc(d.log.Errors, func(old LoggedError) bool { return old.Pattern == "" }))
	}
}

func (d *digest) drop(i int) {
	d.shapes = slices.Delete(d.shapes, i, i+1)
	d.log.Errors = slices.Delete(d.log.Errors, i, i+1)
}

// originOf finds the attempt before a new error. A step that fails half-way leaves each later attempt to fail for another reason.
func (d *digest) originOf(line logline.Line) string {
	const recent = 8
	for _, earlier := range d.log.Errors[max(len(d.log.Errors)-recent, 0):] {
		if earlier.Pattern != "" || line.Time.Sub(earlier.Last) > retrySpan || !logline.Alike(earlier.Text, line.Text) {
			continue
		}
		if earlier.Origin != "" {
			return earlier.Origin
		}
		return earlier.Text
	}
	return ""
}

// finish masks the few lines that are left, which is far less work than masking each that was read.
func (d *digest) finish() Log {
	for i := range d.log.Errors {
		entry := &d.log.Errors[i]
		entry.Text = redact.Line(entry.Text, 2*platform.MessageLimit)
		entry.Origin = redact.Line(entry.Origin, 2*platform.MessageLimit)
	}
	d.log.Final = redact.Line(logline.Parse(string(d.final)).Text, platform.MessageLimit)
	return d.log
}

// eachLine gives a longer line than its buffer in pieces, which is good enough to search.
func eachLine(content io.Reader, visit func(line []byte)) error {
	reader := bufio.NewReaderSize(content, 1<<16)
	for {
		line, _, err := reader.ReadLine()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		visit(line)
	}
}

func readLog(of Log, patterns []*regexp.Regexp, content io.Reader) (Log, error) {
	d := &digest{log: of, patterns: patterns}
	err := eachLine(content, d.add)
	return d.finish(), err
}

// readJournal sorts the lines of a service's log by the host that wrote them. A must-gather has one file for all masters.
func readJournal(service string, wanted func(host string) bool, patterns []*regexp.Regexp, content io.Reader) ([]Log, error) {
	var digests []*digest
	byHost := map[string]*digest{}
	err := eachLine(content, func(line []byte) {
		host := logline.Host(line)
		if _, met := byHost[host]; !met {
			byHost[host] = nil
			if host != "" && wanted(host) {
				byHost[host] = &digest{log: Log{Pod: Ref{Kind: "Node", Name: host}, Container: service}, patterns: patterns}
				digests = append(digests, byHost[host])
			}
		}
		if d := byHost[host]; d != nil {
			d.add(line)
		}
	})
	var logs []Log
	for _, d := range digests {
		logs = append(logs, d.finish())
	}
	return logs, err
}
