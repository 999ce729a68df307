package history

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/hopcheck/hopcheck/cli/internal/plural"
	"github.com/hopcheck/hopcheck/e2e/render"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/redact"
)

const (
	lineLimit = 400
	// A row in a terminal shows only its newest builds.
	stripLength = 20
	stripLegend = "Builds, oldest first: + good, x bad, ~ flaky, ? no answer."
)

// Files maps each format to the name of its file. Prow shows a page of this name inline.
func Files() map[string]string {
	return map[string]string{"text": "history.txt", "json": "history.json", "markdown": "history.md", "html": "history-summary.html"}
}

// Render gives the history in a format. Links are relative to the folder base.
func (h History) Render(format, base string) ([]byte, error) {
	var out bytes.Buffer
	var err error
	switch format {
	case "html":
		return h.html(base)
	case "json":
		err = render.JSON(&out, h)
	case "markdown":
		h.markdown(&out)
	default:
		err = h.text(&out)
	}
	return out.Bytes(), err
}

func columns() []string {
	return []string{"state", "scenario", "path", "last good", "first bad", "pass rate", "duration", "disruption", "builds"}
}

func (r *Row) cells() []string {
	cells := []string{
		string(r.State), r.Scenario, r.Title(), cmp.Or(r.LastGood, "-"), cmp.Or(r.FirstBad, "-"), r.Rate(),
		r.Duration.String(), r.Disruption.String(), r.strip(),
	}
	for i, cell := range cells {
		cells[i] = redact.Line(cell, lineLimit)
	}
	return cells
}

func (h History) text(out *bytes.Buffer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.ToUpper(strings.Join(columns(), "\t")))
	for _, row := range h.Rows {
		fmt.Fprintln(table, strings.Join(row.cells(), "\t"))
	}
	err := table.Flush()
	fmt.Fprintln(out, stripLegend)
	for _, section := range h.sections() {
		fmt.Fprintf(out, "\n%s:\n", section.title)
		for _, line := range section.lines {
			fmt.Fprintf(out, "  %s\n", redact.Line(line, 3*lineLimit))
		}
	}
	fmt.Fprintf(out, "\n%s\n", h.Headline())
	return err
}

func (h History) markdown(out *bytes.Buffer) {
	fmt.Fprintf(out, "## %s\n\n| %s |\n%s|\n", h.Headline(), strings.Join(columns(), " | "), strings.Repeat("|---", len(columns())))
	for _, row := range h.Rows {
		for _, cell := range row.cells() {
			fmt.Fprintf(out, "| %s ", redact.Markdown(cell))
		}
		fmt.Fprintln(out, "|")
	}
	fmt.Fprintf(out, "\n%s\n", redact.Markdown(stripLegend))
	for _, section := range h.sections() {
		fmt.Fprintf(out, "\n### %s\n\n", section.title)
		for _, line := range section.lines {
			fmt.Fprintf(out, "- %s\n", redact.Markdown(redact.Line(line, 3*lineLimit)))
		}
	}
}

type section struct {
	title string
	lines []string
}

// sections are what follows the table.
func (h History) sections() (all []section) {
	var causes, notes, unreadable []string
	older := 0
	for _, cause := range h.Causes {
		if !cause.recent {
			older++
			continue
		}
		causes = append(causes, fmt.Sprintf("%s: %s (%s): %s; %s", cause.State, cause.Subject(), cause.Rule,
			redact.Line(cause.Summary, lineLimit), cause.Spread()))
	}
	if older > 0 {
		causes = append(causes, plural.Count(older, "older cause")+" in the JSON and on the page")
	}
	for _, row := range h.Rows {
		if remarks := row.Remarks(); len(remarks) > 0 {
			notes = append(notes, fmt.Sprintf("%s, %s: %s", row.Scenario, row.Title(), strings.Join(remarks, "; ")))
		}
	}
	for _, broken := range h.Unreadable {
		unreadable = append(unreadable, broken.Reason)
	}
	for _, s := range []section{{"Causes", causes}, {"Notes", notes}, {"Unreadable, and left out", unreadable}} {
		if len(s.lines) > 0 {
			all = append(all, s)
		}
	}
	return all
}

// Headline counts the runs, and the rows in each state.
func (h History) Headline() string {
	runs, rows := 0, map[State]int{}
	for _, row := range h.Rows {
		runs += len(row.series.runs)
		rows[row.State]++
	}
	var parts []string
	for _, state := range states() {
		if rows[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", rows[state], strings.Replace(string(state), "no answer", "with no answer", 1)))
		}
	}
	return fmt.Sprintf("History of %s on %s: %s", plural.Count(runs, "run"), plural.Count(len(h.Rows), "path"), strings.Join(parts, ", "))
}

// Title is the path, with whatever else sets the row apart from another of its scenario.
func (r *Row) Title() string {
	traits := r.Topology + " " + r.Platform
	if r.Evidence == report.Simulated {
		traits += " " + string(r.Evidence)
	}
	if words := strings.Fields(traits); len(words) > 0 {
		return fmt.Sprintf("%s (%s)", r.Path, strings.Join(words, ", "))
	}
	return r.Path
}

// Rate is the pass rate. It is rounded down, so that only a row without a failure has 100%.
func (r *Row) Rate() string {
	if r.PassRate == nil {
		return "-"
	}
	answers := r.Passed + r.Failed
	return fmt.Sprintf("%d%% of %d", 100*r.Passed/answers, answers)
}

// Remarks are a row's notes, and what its cells do not say.
func (r *Row) Remarks() (remarks []string) {
	if r.State == Fixed {
		remarks = append(remarks, fmt.Sprintf("broken in %s, fixed in %s", r.BrokenIn, r.FixedIn))
	}
	remarks = append(remarks, r.Notes...)
	if newest := runOf(r.series.newest()); !newest.passed() && !newest.failed() {
		remarks = append(remarks, "the newest run gave no answer: "+redact.Line(newest.Reason, lineLimit))
	}
	if r.idle && r.State != Passing {
		remarks = append(remarks, "it last ran on "+r.series.newest().Started.UTC().Format(time.DateOnly))
	}
	return remarks
}

func (r *Row) strip() string {
	var marks strings.Builder
	if len(r.Builds) > stripLength {
		marks.WriteString("…")
	}
	for _, build := range r.Builds[max(len(r.Builds)-stripLength, 0):] {
		marks.WriteString(map[Outcome]string{Good: "+", Bad: "x", Mixed: "~", Undecided: "?"}[build.Outcome])
	}
	return cmp.Or(marks.String(), "-")
}

// Spread says where and when a cause was seen.
func (c *Cause) Spread() string {
	const namesShown = 8
	names := strings.Join(c.Scenarios[:min(len(c.Scenarios), namesShown)], ", ")
	if more := len(c.Scenarios) - namesShown; more > 0 {
		names += fmt.Sprintf(" and %d more", more)
	}
	first := c.FirstSeen.UTC().Format(time.DateOnly)
	last := c.LastSeen.UTC().Format(time.DateOnly)
	days := "on " + first
	if last != first {
		days = "from " + first + " to " + last
	}
	spread := fmt.Sprintf("%s in %s, %s", plural.Count(c.Failures, "failure"), names, days)
	if len(c.FirstBad) > 0 {
		spread += "; first bad build " + strings.Join(c.FirstBad, ", ")
	}
	return spread
}
