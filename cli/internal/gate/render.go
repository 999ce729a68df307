package gate

import (
	"bytes"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/hopcheck/hopcheck/e2e/render"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// Files maps each format to the name of its file.
func Files() map[string]string {
	return map[string]string{
		"text":     "gate.txt",
		"json":     "gate.json",
		"markdown": "gate.md",
		"junit":    "junit_gate.xml",
		"html":     "gate-summary.html",
	}
}

// Render gives the decision in a format. Links are relative to the folder base.
func (d Decision) Render(format, base string) ([]byte, error) {
	var out bytes.Buffer
	switch format {
	case "json":
		err := render.JSON(&out, d)
		return out.Bytes(), err
	case "junit":
		return d.junit()
	case "html":
		return d.html(base)
	case "markdown":
		fmt.Fprintf(&out, "## %s\n\n| scenario | path | role | status | reason |\n|---|---|---|---|---|\n", redact.Markdown(d.Headline()))
		for _, row := range d.Rows {
			fmt.Fprintf(&out, "| %s |\n", strings.Join(row.cells(redact.Markdown), " | "))
		}
		out.WriteString("\n")
		for _, remark := range d.remarks() {
			fmt.Fprintf(&out, "- %s\n", redact.Markdown(remark))
		}
		return out.Bytes(), nil
	}
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SCENARIO\tPATH\tROLE\tSTATUS\tREASON")
	for _, row := range d.Rows {
		fmt.Fprintln(table, strings.Join(row.cells(strings.TrimSpace), "\t"))
	}
	err := table.Flush()
	out.WriteString(redact.Text("\n" + strings.Join(append(d.remarks(), d.Headline()), "\n") + "\n"))
	return out.Bytes(), err
}

func (r Row) cells(escape func(string) string) []string {
	const limit = 240
	need := "informing"
	if r.Required {
		need = "required"
	}
	var cells []string
	for _, text := range []string{r.Scenario, r.Path, need, string(r.Status)} {
		cells = append(cells, escape(redact.Line(text, limit)))
	}
	remarks := []string{redact.Line(r.Reason, limit)}
	if r.FirstBad != "" {
		remarks = append(remarks, redact.Line(r.Origin(), limit))
	}
	for _, note := range r.Notes {
		remarks = append(remarks, "note: "+redact.Line(note, limit))
	}
	return append(cells, escape(strings.TrimPrefix(strings.Join(remarks, "; "), "; ")))
}

// Origin says where a row's failure began, or gives "".
func (r Row) Origin() string {
	switch {
	case r.FirstBad == "":
		return ""
	case r.LastGood == "":
		return "first bad build " + r.FirstBad
	}
	return "first bad build " + r.FirstBad + ", last good " + r.LastGood
}

// Headline is the answer in one line.
func (d Decision) Headline() string {
	required, blocking, waived := 0, 0, 0
	for _, row := range d.Rows {
		if !row.Required {
			continue
		}
		required++
		if row.Blocks() {
			blocking++
		}
		if row.Status == Waived {
			waived++
		}
	}
	var answer string
	switch {
	case blocking > 0 && required == 1:
		answer = "the only required result blocks the release"
	case blocking > 0:
		answer = fmt.Sprintf("the release is blocked by %d of the %d required results", blocking, required)
	case waived > 0 && required == 1:
		answer = "the only required result is waived"
	case waived > 0:
		answer = fmt.Sprintf("of the %d required results, %d passed and waivers excuse %d", required, required-waived, waived)
	case required == 1:
		answer = "the only required result passed"
	default:
		answer = fmt.Sprintf("all %d required results passed", required)
	}
	return fmt.Sprintf("gate %s%s: %s", strings.ToUpper(string(d.Verdict)), strings.TrimSuffix(" for "+d.Candidate, " for "), answer)
}

func (f Failure) String() string {
	age := "new failure"
	if !f.New {
		age = "failure seen since " + f.FirstSeen.Format(time.DateOnly)
	}
	line := fmt.Sprintf("%s in %s: %s (%s): %s", age, strings.Join(f.Scenarios, ", "), f.Subject(), f.Rule, redact.Line(f.Summary, 400))
	if !f.Blocking {
		line += " (does not block)"
	}
	return line
}

func (d Decision) remarks() (lines []string) {
	for _, failure := range d.Failures {
		lines = append(lines, failure.String())
	}
	return append(lines, d.Notes...)
}
