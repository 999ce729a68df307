// Package corpus gives tests the real captures and recordings, which are kept outside the repository.
package corpus

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Path gives a path in the corpus, or skips the test.
func Path(t testing.TB, parts ...string) string {
	t.Helper()
	root := os.Getenv("HOPCHECK_CORPUS")
	if root == "" {
		t.Skip("HOPCHECK_CORPUS does not name the folder of real captures and recordings")
	}
	return filepath.Join(append([]string{root}, parts...)...)
}

// Event is one line of a recording.
type Event struct {
	Time   time.Time
	Type   string
	Object json.RawMessage
}

// Events reads a recording of watch events.
func Events(t testing.TB, name string) (events []Event) {
	t.Helper()
	data, err := os.ReadFile(Path(t, "traces", name+".jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var event Event
		if err := json.Unmarshal(line, &event); err != nil {
			t.Fatal(err)
		}
		events = append(events, event)
	}
	return events
}
