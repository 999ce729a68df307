package difftext

import (
	"fmt"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/diff"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// oneLine keeps a name or a key from a capture from forging a line of its own.
func oneLine(text string) string { return strings.ReplaceAll(redact.Text(text), "\n", " ") }

// Text gives a comparison for a terminal. All adds what only follows the release, and cuts nothing short.
func Text(result diff.Result, all bool) string {
	l := layout{result, all}
	lines := []string{"A: " + oneLine(describeSide(result.A)), "B: " + oneLine(describeSide(result.B))}
	var area diff.Area
	for _, block := range l.blocks() {
		if block.area != area {
			area = block.area
			lines = append(lines, "", areaTitle(area))
		}
		if whole := block.differences[0]; whole.Field == "" {
			lines = append(lines, fmt.Sprintf("  %s  %s", oneLine(block.heading), sideWords(whole.Change)))
			continue
		}
		lines = append(lines, "  "+oneLine(block.heading))
		for _, d := range block.differences {
			line := fmt.Sprintf("    %-9s  %s  %s", sideWords(d.Change), oneLine(d.Field), l.values(d))
			lines = append(lines, strings.TrimRight(line, " "))
		}
	}
	if remarks := l.remarks(); len(remarks) > 0 {
		lines = append(lines, "", "Not compared")
		for _, remark := range remarks {
			lines = append(lines, "  "+oneLine(remark))
		}
	}
	return strings.Join(append(lines, "", l.conclusion()), "\n") + "\n"
}
