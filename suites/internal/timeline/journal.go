package timeline

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/hopcheck/hopcheck/internal/usage"
)

// entry is one line of a journal. With only a time, it says that the run was alive.
type entry struct {
	At time.Time `json:"at"`
	// Interval replaces any earlier one with its ID, and Checkpoint any earlier one.
	Interval   *Interval       `json:"interval,omitempty"`
	Checkpoint json.RawMessage `json:"checkpoint,omitempty"`
}

// Journal is what a timeline file holds.
type Journal struct {
	Intervals  []Interval
	Checkpoint json.RawMessage
	// Last is when the run was last alive.
	Last time.Time
	// intact is the length of the file without a last line that a kill has torn.
	intact int64
}

// ReadJournal reads a timeline file, even one that is still being written.
func ReadJournal(path string) (Journal, error) {
	var journal Journal
	file, err := os.Open(path)
	if err != nil {
		return journal, usage.Errorf("%w; give the folder in which a run wrote its reports", err)
	}
	defer file.Close()
	lines := bufio.NewReader(file)
	for number := 1; ; number++ {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return journal, nil
		}
		if err == nil {
			err = journal.add(line)
		}
		if err != nil {
			return journal, usage.Errorf("%s:%d: %w; use the file as hopcheck wrote it", path, number, err)
		}
	}
}

func (j *Journal) add(line []byte) error {
	var next entry
	if err := json.Unmarshal(line, &next); err != nil {
		return err
	}
	switch interval := next.Interval; {
	case next.Checkpoint != nil:
		j.Checkpoint = next.Checkpoint
	case interval == nil:
	case interval.ID < 0 || interval.ID > len(j.Intervals):
		return fmt.Errorf("interval %d follows %d others, so lines are missing", interval.ID, len(j.Intervals))
	case interval.ID == len(j.Intervals):
		j.Intervals = append(j.Intervals, *interval)
	default:
		j.Intervals[interval.ID] = *interval
	}
	j.Last = next.At
	j.intact += int64(len(line))
	return nil
}
