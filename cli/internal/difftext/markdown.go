package difftext

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/diff"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// Markdown is Text for a bug report.
func Markdown(result diff.Result, all bool) string {
	l := layout{result, all}
	var text strings.Builder
	fmt.Fprintf(&text, "# Cluster diff\n\n- **A:** %s\n- **B:** %s\n\n%s\n",
		redact.Markdown(describeSide(result.A)), redact.Markdown(describeSide(result.B)), l.conclusion())
	var area diff.Area
	for _, block := range l.blocks() {
		if block.area != area {
			area = block.area
			fmt.Fprintf(&text, "\n## %s\n\n| Object | Field | A | B |\n|---|---|---|---|\n", areaTitle(area))
		}
		for _, d := range block.differences {
			cell := func(value json.RawMessage, absent bool) string {
				if absent {
					return "*absent*"
				}
				return cmp.Or(redact.Markdown(strings.TrimPrefix(l.value(value), "{}")), "*present*")
			}
			fmt.Fprintf(&text, "| %s | %s | %s | %s |\n",
				redact.Markdown(block.heading), redact.Markdown(d.Field),
				cell(d.A, d.Change == diff.Added), cell(d.B, d.Change == diff.Removed))
		}
	}
	if remarks := l.remarks(); len(remarks) > 0 {
		text.WriteString("\n## Not compared\n\n")
		for _, remark := range remarks {
			fmt.Fprintf(&text, "- %s\n", redact.Markdown(remark))
		}
	}
	return text.String()
}
