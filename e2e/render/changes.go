package render

import (
	"fmt"

	"github.com/hopcheck/hopcheck/e2e/diff"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// A terminal gets this many of a hop's changes, each on a line of about this length. The HTML summary has more.
const (
	changesListed = 3
	changeLength  = 160
)

// changesText gives the first of what a hop changed, as lines of a run's summary.
func changesText(changes *report.Changes) string {
	if changes == nil {
		return ""
	}
	text := "    configuration: " + changes.String() + "\n"
	for _, d := range changes.Differences[:min(len(changes.Differences), changesListed)] {
		line := fmt.Sprintf("%s %s %s", d.Change, d.Object, d.Field)
		if d.Change == diff.Changed {
			line += fmt.Sprintf(": %s → %s", d.A, d.B)
		}
		text += "      " + redact.Line(line, changeLength) + "\n"
	}
	return text
}
