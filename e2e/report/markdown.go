package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// DiagnosisMarkdown gives a diagnosis for a bug report.
func DiagnosisMarkdown(d diagnose.Diagnosis) string {
	var text strings.Builder
	fmt.Fprintf(&text, "# Diagnosis: %s\n\n", escape(heading(d)))
	for _, line := range remarks(d) {
		fmt.Fprintf(&text, "- %s\n", escape(line))
	}
	for i, cause := range slices.Concat(d.Causes, d.OtherFaults) {
		label := string(cause.Certainty)
		if !cause.Blocking {
			label += ", not blocking"
		}
		fmt.Fprintf(&text, "\n## %d. %s\n\n**%s** (`%s`): %s\n\n", i+1, escape(cause.Object.String()), label, cause.Rule, escape(cause.Summary))
		for step, link := range cause.Chain {
			fmt.Fprintf(&text, "%d. **%s**: %s\n", step+1, escape(link.Object.String()), escape(link.Fact))
		}
		fmt.Fprintf(&text, "\n**Remedy:** %s\n", escape(cause.Remedy))
		text.WriteString(codeBlock("Evidence", cause.Commands) + codeBlock("Still to collect", cause.Collect))
	}
	return redact.Text(text.String())
}

// escape keeps a cluster's text from becoming markup, a link or a mention.
func escape(text string) string {
	return strings.NewReplacer(
		`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "<", "&lt;", ">", "&gt;", "&", "&amp;",
		"|", `\|`, "#", `\#`, "~", `\~`, "@", "&#64;", "\n", " ",
	).Replace(text)
}

// codeBlock indents, since a fence could be closed by the text inside it.
func codeBlock(title string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return fmt.Sprintf("\n%s:\n\n    %s\n", title, strings.ReplaceAll(strings.Join(lines, "\n"), "\n", "\n    "))
}
