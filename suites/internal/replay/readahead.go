package replay

import (
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// linesAhead is enough to even out the bursts of an upgrade.
const linesAhead = 256

// builtLine is a line, with the cluster's state after it.
type builtLine struct {
	line
	// state is nil for a line of a run's recording at which the run took no snapshot.
	state *snapshot.Snapshot
	// unreadable is io.EOF or a line that cannot be parsed, and invalid a change that cannot be made. Nothing follows either.
	unreadable, invalid error
	// number is the line's own in the file.
	number int
}

// readAhead decodes a recording and builds its snapshots on a goroutine of its own, while the run judges the earlier ones.
type readAhead struct {
	lines chan builtLine
	stop  chan struct{}
}

func (r *Recording) readAhead() (*readAhead, error) {
	source, err := openReader(r.Path)
	if err != nil {
		return nil, err
	}
	ahead := &readAhead{lines: make(chan builtLine, linesAhead), stop: make(chan struct{})}
	go func() {
		defer close(ahead.lines)
		defer source.close()
		ahead.build(r, source)
	}()
	return ahead, nil
}

func (a *readAhead) build(recording *Recording, source *reader) {
	builder := snapshot.NewBuilder(recording.kinds...)
	for position := 1; ; position++ {
		var next builtLine
		next.line, next.unreadable = source.next()
		next.number = source.number
		switch {
		case next.unreadable != nil:
		case next.Type == lineResumed:
			builder = snapshot.NewBuilder()
		case next.isChange():
			next.invalid = builder.Apply(next.Change)
		}
		// A file of watch events may be looked at after any line, once its starting state is complete.
		if !next.ClusterTime.IsZero() || (recording.header == nil && position >= recording.listed) {
			next.state = builder.Snapshot(next.ClusterTime)
		}
		select {
		case <-a.stop:
			return
		case a.lines <- next:
		}
		if next.unreadable != nil || next.invalid != nil {
			return
		}
	}
}

// close returns once the file is closed.
func (a *readAhead) close() {
	close(a.stop)
	for range a.lines {
	}
}
