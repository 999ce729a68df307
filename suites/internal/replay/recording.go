package replay

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
)

// firstList is how long the ADDED events that a watch opens with may take to come in.
const firstList = time.Second

// Recording is a file that has been read through once.
type Recording struct {
	Path string
	// Start and End are the times of its first and last lines.
	Start, End time.Time

	// header is nil for a file of plain watch events.
	header  *header
	answers map[string][]answer
	// kinds are those that plain watch events show, and listed is how many lines make their starting state.
	kinds  []string
	listed int
}

// answer is a line of that type, and its place among all the lines.
type answer struct {
	line
	position int
}

// Find gives the file of the recording at path, which is a run's folder or the file itself.
// Found is false if what is there does not begin as a recording does.
func Find(path string) (file string, found bool) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return path, false
	case info.IsDir():
		return Find(filepath.Join(path, runfolder.Recording))
	case !info.Mode().IsRegular():
		return path, false // a pipe can be read only once
	}
	r, err := openReader(path)
	if err != nil {
		return path, false
	}
	defer r.close()
	first, err := r.next()
	return path, err == nil && (first.Type == lineHeader || first.Object != nil)
}

// Open reads a recording through, to check it and to find its answers.
func Open(path string) (*Recording, error) {
	file, _ := Find(path)
	r := &Recording{Path: file, answers: map[string][]answer{}}
	position := 0
	err := eachLine(file, func(next line) error {
		position++
		return r.index(next, position)
	})
	if err != nil {
		return nil, err
	}
	if position == 0 {
		return nil, usage.Errorf("%s is empty; give a run's folder, or a file of watch events", file)
	}
	return r, nil
}

func (r *Recording) index(next line, position int) error {
	if position == 1 {
		r.Start = next.Time
	}
	if next.Time.After(r.End) {
		r.End = next.Time
	}
	switch {
	case next.Type == lineHeader && position == 1:
		return r.readHeader(next.Value)
	case next.Type == lineAnswer:
		r.answers[next.Name] = append(r.answers[next.Name], answer{next, position})
	case r.header == nil:
		var object metav1.TypeMeta
		if json.Unmarshal(next.Object, &object) != nil || object.Kind == "" {
			return errors.New("it has no object with a kind")
		}
		if !slices.Contains(r.kinds, object.Kind) {
			r.kinds = append(r.kinds, object.Kind)
		}
		if r.listed == position-1 && next.Type == string(watch.Added) && next.Time.Sub(r.Start) < firstList {
			r.listed = position
		}
	}
	return nil
}

func (r *Recording) readHeader(value json.RawMessage) error {
	r.header = &header{}
	if err := json.Unmarshal(value, r.header); err != nil {
		return err
	}
	if r.header.SchemaVersion != formatVersion {
		return fmt.Errorf("its schemaVersion is %d, and this hopcheck reads %d", r.header.SchemaVersion, formatVersion)
	}
	if r.header.Config.Scenario == nil || len(r.header.Config.Scenario.Path) == 0 {
		return errors.New("it names no scenario")
	}
	r.header.Config.Scenario.CellOf = r.header.Matrix
	return nil
}

// Config gives what the recorded run was given. Recorded is false for plain watch events, which say nothing of that.
func (r *Recording) Config() (config runner.Config, recorded bool, err error) {
	switch {
	case r.header == nil:
		return config, false, nil
	case r.header.MidRun:
		return config, true, usage.Errorf("%s begins where its run was resumed, so the run cannot be judged again; "+
			"use `hopcheck diagnose` with --at to see a moment of it", r.Path)
	}
	return r.header.Config, true, nil
}

// At gives the cluster as it was last seen at an instant, and what the run was then waiting for.
func (r *Recording) At(instant time.Time) (*snapshot.Snapshot, converge.Target, error) {
	if instant.Before(r.Start) {
		return nil, converge.Target{}, usage.Errorf("the recording is from %s to %s; give --at a time within that",
			r.Start.Format(time.RFC3339), r.End.Format(time.RFC3339))
	}
	t, err := r.openTape()
	if err != nil {
		return nil, converge.Target{}, err
	}
	defer t.close()
	for {
		next, err := t.peek()
		if errors.Is(err, io.EOF) || (err == nil && next.Time.After(instant) && t.position >= r.listed) {
			break
		}
		if err == nil {
			err = t.advance()
		}
		if err != nil {
			return nil, converge.Target{}, err
		}
	}
	if t.seen == nil && r.header != nil {
		return nil, converge.Target{}, usage.Errorf("the run had not reached its cluster at %s; give --at a later time",
			instant.Format(time.RFC3339))
	}
	t.now = instant
	return t.snapshot(), t.awaited, nil
}
