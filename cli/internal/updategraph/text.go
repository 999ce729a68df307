package updategraph

import (
	"fmt"
	"strings"

	"github.com/hopcheck/hopcheck/internal/redact"
)

// Text gives each path on a line, with its hops below.
func (p Plan) Text() string {
	var text strings.Builder
	for _, path := range p.Paths {
		if len(path.Hops) == 0 {
			text.WriteString("both name the same release, so no hop is needed\n")
			continue
		}
		text.WriteString(path.Hops[0].From)
		for _, hop := range path.Hops {
			text.WriteString(" → " + hop.To)
		}
		if len(path.Purposes) > 0 {
			text.WriteString("  (" + strings.Join(path.Purposes, ", ") + ")")
		}
		for _, hop := range path.Hops {
			fmt.Fprintf(&text, "\n  %s", strings.Join(strings.Fields(hop.To+" "+hop.Channel+" "+hop.Image), "  "))
			if len(hop.Risks) > 0 {
				text.WriteString("  risks: " + strings.Join(hop.Risks, ", "))
			}
		}
		text.WriteString("\n")
	}
	text.WriteString(p.Remarks())
	if p.Reason != "" {
		text.WriteString("no path: " + p.Reason + "\n")
	}
	return redact.Text(text.String())
}

// Remarks gives the notes and the warnings, each on a line.
func (p Plan) Remarks() string {
	var text strings.Builder
	for _, note := range p.Notes {
		text.WriteString("note: " + note + "\n")
	}
	for _, warning := range p.Warnings {
		text.WriteString("warning: " + warning + "\n")
	}
	return redact.Text(text.String())
}
