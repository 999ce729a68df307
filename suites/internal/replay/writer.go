package replay

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/redact"
)

const (
	// flushPeriod is the most that a kill takes from a recording's end.
	flushPeriod = time.Second
	// An object differs little from its last revision, so a long window saves much.
	windowSize = 8 << 20
	queueSize  = 1024
)

// entry is a line to write, after the changes that lead to its state, if it has one.
type entry struct {
	line
	state *snapshot.Snapshot
	// stored is closed once the line is in the file. It is nil for a line that can wait for the next flush.
	stored chan struct{}
}

// writer appends to a recording on a goroutine of its own, so that encoding does not hold up the run.
type writer struct {
	queue chan entry
	done  chan struct{}

	file       *os.File
	compressor *zstd.Encoder
	encoder    *json.Encoder
	last       *snapshot.Snapshot
	err        error
}

// createWriter begins the recording at path. If the run is resumed, it keeps the whole lines of the one that is there.
func createWriter(path string, first header, now time.Time) (*writer, error) {
	// A kill leaves a compressed stream that cannot be appended to, so its lines are copied to a new one.
	file, err := os.Create(path + ".new")
	if err != nil {
		return nil, err
	}
	w := &writer{queue: make(chan entry, queueSize), done: make(chan struct{}), file: file}
	w.compressor, err = zstd.NewWriter(file, zstd.WithWindowSize(windowSize), zstd.WithEncoderConcurrency(1))
	if err == nil {
		w.encoder = json.NewEncoder(w.compressor)
		err = w.begin(path, first, now)
	}
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	go w.serve()
	return w, nil
}

func (w *writer) begin(path string, first header, now time.Time) error {
	copied := 0
	err := eachLine(path, func(earlier line) error {
		copied++
		return w.encoder.Encode(earlier)
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	opening := line{Time: now.UTC()}
	opening.Type = lineResumed
	if copied == 0 {
		opening.Type = lineHeader
		opening.Value, err = json.Marshal(first)
		if err != nil {
			return err
		}
	}
	return errors.Join(w.encoder.Encode(opening), w.compressor.Flush())
}

// add queues a line. State and value may each be nil. For an answer it gives a channel that closes once a kill cannot lose the line.
func (w *writer) add(at time.Time, lineType, name string, state *snapshot.Snapshot, value any) (stored <-chan struct{}) {
	next := entry{line: line{Time: at.UTC(), Name: name}, state: state}
	next.Type = lineType
	if state != nil {
		next.ClusterTime = state.Time().UTC()
	}
	if value != nil {
		encoded, _ := json.Marshal(value) // answers and intervals hold only plain values
		next.Value = redact.JSON(encoded)
	}
	if lineType == lineAnswer {
		next.stored = make(chan struct{})
	}
	w.queue <- next
	return next.stored
}

func (w *writer) serve() {
	defer close(w.done)
	flushes := time.NewTicker(flushPeriod)
	defer flushes.Stop()
	for {
		select {
		case next, open := <-w.queue:
			if !open {
				return
			}
			if w.err == nil {
				w.err = w.write(next)
			}
			if next.stored != nil {
				w.flush()
				close(next.stored)
			}
		case <-flushes.C:
			w.flush()
		}
	}
}

func (w *writer) flush() {
	if w.err == nil {
		w.err = w.compressor.Flush()
	}
}

func (w *writer) write(next entry) error {
	if next.state != nil && !next.state.Unchanged(w.last) {
		changes, err := next.state.ChangesSince(w.last)
		if err != nil {
			return err
		}
		w.last = next.state
		for _, change := range changes {
			if err := w.encoder.Encode(line{Time: next.Time, Change: change}); err != nil {
				return err
			}
		}
	}
	return w.encoder.Encode(next.line)
}

// close writes what is queued, and gives the first error in writing the file.
func (w *writer) close() error {
	close(w.queue)
	<-w.done
	if err := errors.Join(w.err, w.compressor.Close(), w.file.Close()); err != nil {
		return fmt.Errorf("the recording is cut short: %w", err)
	}
	return nil
}
