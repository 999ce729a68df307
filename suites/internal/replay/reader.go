package replay

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hopcheck/hopcheck/internal/usage"
)

// longestLine is far above the 1.5 MiB that etcd takes for an object.
const longestLine = 64 << 20

// reader gives a recording's lines one by one.
type reader struct {
	path  string
	lines *bufio.Scanner
	close func()
	// number is that of the last line read.
	number int
}

func openReader(path string) (*reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, usage.Errorf("%w; give a run's folder, or a file of watch events", err)
	}
	r := &reader{path: path, close: func() { file.Close() }}
	buffered := bufio.NewReader(file)
	var text io.Reader
	if isCompressed(buffered) {
		decoder, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		text = decoder
		r.close = func() {
			decoder.Close()
			file.Close()
		}
	} else {
		text = transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
	}
	r.lines = bufio.NewScanner(text)
	r.lines.Buffer(nil, longestLine)
	return r, nil
}

func isCompressed(file *bufio.Reader) bool {
	start, _ := file.Peek(zstd.HeaderMaxSize) // a shorter file gives what it has
	var frame zstd.Header
	return frame.Decode(start) == nil
}

// next gives io.EOF after the last whole line. A kill leaves a torn one behind it, which is passed over.
func (r *reader) next() (line, error) {
	for r.lines.Scan() {
		r.number++
		text := bytes.TrimSpace(r.lines.Bytes())
		if len(text) == 0 {
			continue
		}
		var read line
		err := json.Unmarshal(text, &read)
		if err == nil && (read.Time.IsZero() || read.Type == "") {
			return line{}, r.errorf(errors.New("it has no time or no type"))
		}
		if err == nil {
			return read, nil
		}
		if r.number == 1 || r.lines.Scan() {
			return line{}, r.errorf(err)
		}
	}
	if err := r.lines.Err(); err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return line{}, r.errorf(err)
	}
	return line{}, io.EOF
}

func (r *reader) errorf(err error) error { return badLine(r.path, r.number, err) }

func badLine(path string, number int, err error) error {
	return usage.Errorf(`%s:%d: %w; give a run's folder, or a file with one {"time", "type", "object"} to a line`,
		path, max(number, 1), err)
}

// eachLine calls visit with every whole line of a file.
func eachLine(path string, visit func(line) error) error {
	r, err := openReader(path)
	if err != nil {
		return err
	}
	defer r.close()
	for {
		read, err := r.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := visit(read); err != nil {
			return r.errorf(err)
		}
	}
}
