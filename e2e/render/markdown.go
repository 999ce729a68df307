package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// DiagnosisMarkdown gives a diagnosis for a bug report.
func DiagnosisMarkdown(d diagnose.Diagnosis) string {
	var text strings.Builder
	fmt.Fprintf(&text, "# Diagnosis: %s\n\n", redact.Markdown(heading(d)))
	text.WriteString(overviewMarkdown(d.Cluster))
	for _, line := range remarks(d) {
		fmt.Fprintf(&text, "- %s\n", redact.Markdown(line))
	}
	for i, cause := range slices.Concat(d.Causes, d.OtherFaults) {
		label := string(cause.Certainty)
		if !cause.Blocking {
			label += ", not blocking"
		}
		fmt.Fprintf(&text, "\n## %d. %s\n\n**%s** (`%s`): %s\n\n", i+1,
			redact.Markdown(cause.Object.String()), label, cause.Rule, redact.Markdown(cause.Summary))
		for step, link := range cause.Chain {
			fmt.Fprintf(&text, "%d. **%s**: %s\n", step+1, redact.Markdown(link.Object.String()), redact.Markdown(link.Fact))
		}
		fmt.Fprintf(&text, "\n**Remedy:** %s\n", redact.Markdown(cause.Remedy))
		if cause.KnownBug != "" {
			fmt.Fprintf(&text, "\n**Known bug:** <%s>\n", strings.NewReplacer("<", "%3C", ">", "%3E", " ", "%20").Replace(cause.KnownBug))
		}
		text.WriteString(codeBlock("Evidence", cause.Commands) + codeBlock("Still to collect", cause.Collect))
	}
	return redact.Text(text.String())
}

func overviewMarkdown(cluster diagnose.Overview) string {
	var text strings.Builder
	for _, row := range [][2]string{
		{"Platform", cluster.Platform},
		{"Topology", cluster.Topology},
		{"Nodes", cluster.Nodes},
		{"Path so far", strings.Join(cluster.Path, " → ")},
		{"Update", cluster.Update},
	} {
		fmt.Fprintf(&text, "- **%s:** %s\n", row[0], redact.Markdown(cmp.Or(row[1], "not known")))
	}
	return text.String()
}

// codeBlock indents, since a fence could be closed by the text inside it.
func codeBlock(title string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return fmt.Sprintf("\n%s:\n\n    %s\n", title, strings.ReplaceAll(strings.Join(lines, "\n"), "\n", "\n    "))
}
