// Package display shows a run's progress: live on a terminal, and elsewhere as plain lines of changes.
package display

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/hopcheck/hopcheck/internal/redact"
)

// Display is safe for concurrent use.
type Display struct {
	out   io.Writer
	now   func() time.Time
	began time.Time
	// width gives the terminal's, and is nil for any other output.
	width func() int

	mutex sync.Mutex
	// shown is the block on the terminal, or the lines last written elsewhere.
	shown []string
	// state is the one that the lines last written are about.
	state string
	nodes nodeCounter
	// reminder says again what the run is at, once the display has been silent for long. It is nil unless Remind is on.
	reminder *time.Timer
	// doing is what a reminder would say. Since is when that step began, or zero for a wait that has its own clock.
	doing string
	since time.Time
}

// longestSilence is how long a run may write nothing, and so look hung.
const longestSilence = time.Minute

// New makes a display on out, which counts time by a clock.
func New(out io.Writer, now func() time.Time) *Display {
	d := &Display{out: out, now: now, began: now()}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" && os.Getenv("NO_COLOR") == "" {
		d.width = func() int {
			if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
				return width
			}
			return 80
		}
	}
	return d
}

// Remind has the display say what the run is at whenever it has been silent for a minute, until stop is called.
func (d *Display) Remind() (stop func()) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.reminder = time.AfterFunc(longestSilence, d.remind)
	return func() {
		d.mutex.Lock()
		defer d.mutex.Unlock()
		if d.reminder != nil {
			d.reminder.Stop()
			d.reminder = nil
		}
	}
}

func (d *Display) remind() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	switch {
	case d.reminder == nil:
	case d.doing == "":
		d.postponeReminder()
	case d.since.IsZero():
		d.erase()
		d.write(d.doing)
	default:
		d.erase()
		d.write(fmt.Sprintf("still busy after %s: %s", d.now().Sub(d.since).Round(time.Second), d.doing))
	}
}

func (d *Display) postponeReminder() {
	if d.reminder != nil {
		d.reminder.Reset(longestSilence)
	}
}

// Step writes a line that stays.
func (d *Display) Step(text string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.erase()
	d.write(text)
	d.doing, d.since = text, d.now()
	// A wait that goes on after this line says so again.
	d.shown = nil
}

// Clear removes the live block.
func (d *Display) Clear() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.erase()
}

func (d *Display) elapsed() string {
	seconds := int(d.now().Sub(d.began).Seconds())
	return fmt.Sprintf("%02d:%02d", seconds/60, seconds%60)
}

func (d *Display) write(text string) {
	fmt.Fprintf(d.out, "%s %s\n", d.elapsed(), redact.Line(text, 400))
	d.postponeReminder()
}

func (d *Display) erase() {
	if d.width != nil && len(d.shown) > 0 {
		fmt.Fprintf(d.out, "\x1b[%dA\r\x1b[J", len(d.shown))
		d.shown = nil
	}
}

// writeChanges says each limit and each warning once while the state lasts, since both can flicker.
func (d *Display) writeChanges(view view) {
	lines := view.changes()
	for _, line := range lines {
		if !slices.Contains(d.shown, line) {
			d.write(line)
			d.shown = append(d.shown, line)
		}
	}
	if view.state() != d.state {
		d.state, d.shown = view.state(), lines
	}
}

func (d *Display) show(view view) {
	d.doing, d.since = view.reminder(), time.Time{}
	if d.width == nil {
		d.writeChanges(view)
		return
	}
	lines := view.block(d.elapsed())
	for i, line := range lines {
		// A line that wrapped would throw off the next erase.
		runes := []rune(strings.NewReplacer("\n", " ", "\t", " ").Replace(redact.Text(line)))
		lines[i] = string(runes[:min(len(runes), d.width()-1)])
	}
	if !slices.Equal(lines, d.shown) {
		d.erase()
		fmt.Fprintln(d.out, strings.Join(lines, "\n"))
		d.shown = lines
		d.postponeReminder()
	}
}
