package gate

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/hopcheck/hopcheck/e2e/render"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/page"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/internal/runfolder"
)

// Files maps each format to the name of its file.
func Files() map[string]string {
	return map[string]string{"text": "gate.txt", "json": "gate.json", "markdown": "gate.md", "junit": "junit_gate.xml", "html": "gate-summary.html"}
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
		fmt.Fprintf(&out, "## %s\n\n| scenario | path | | status | reason |\n|---|---|---|---|---|\n", redact.Markdown(d.Headline()))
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
	fmt.Fprintln(table, "SCENARIO\tPATH\t\tSTATUS\tREASON")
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
	for _, note := range r.Notes {
		remarks = append(remarks, "note: "+redact.Line(note, limit))
	}
	return append(cells, escape(strings.TrimPrefix(strings.Join(remarks, "; "), "; ")))
}

// Headline is the answer in one line.
func (d Decision) Headline() string {
	required, blocking := 0, 0
	for _, row := range d.Rows {
		if row.Required {
			required++
		}
		if row.Blocks() {
			blocking++
		}
	}
	return fmt.Sprintf("gate %s%s: %d of %d required results let it through", strings.ToUpper(string(d.Verdict)),
		strings.TrimSuffix(" for "+d.Candidate, " for "), required-blocking, required)
}

func (f Failure) String() string {
	age := "new failure"
	if !f.New {
		age = "failure seen since " + f.FirstSeen.Format(time.DateOnly)
	}
	return fmt.Sprintf("%s in %s: %s (%s): %s", age, strings.Join(f.Scenarios, ", "), f.Object, f.Rule, redact.Line(f.Summary, 400))
}

func (d Decision) remarks() (lines []string) {
	for _, failure := range d.Failures {
		lines = append(lines, failure.String())
	}
	return append(lines, d.Notes...)
}

// junit fails only what closes the gate. Rows of one scenario share a case, since a repeated name would be a flake.
func (d Decision) junit() ([]byte, error) {
	result := report.Result{Scenario: "gate", Verdict: d.Verdict, Started: d.Time}
	for _, rows := range d.byScenario() {
		check := report.Check{Name: "[sig-hopcheck] Gate accepts " + rows[0].Scenario, Status: report.CheckPassed}
		for _, row := range rows {
			if row.Status != Passed {
				check.Status, check.Message = report.CheckSkipped, check.Message+fmt.Sprintf("%s %s: %s\n", row.Status, row.Path, row.Reason)
			}
		}
		if slices.ContainsFunc(rows, Row.Blocks) {
			check.Status = report.CheckFailed
		}
		result.Checks = append(result.Checks, check)
	}
	return render.JUnit(&result, "hopcheck gate")
}

func (d Decision) byScenario() (groups [][]Row) {
	for i, row := range d.Rows {
		if i == 0 || row.Scenario != d.Rows[i-1].Scenario {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], row)
	}
	return groups
}

func (d Decision) html(base string) ([]byte, error) {
	type cell struct {
		Row
		Link string
	}
	// A matrix's cells share a column for each shape, so that the grid is not a diagonal.
	grid := map[string]map[string][]cell{}
	var columns []string
	for _, row := range d.Rows {
		path, column := cmp.Or(row.Path, "no result"), row.Scenario
		if row.run != nil && row.run.Matrix != "" {
			column = strings.Join(strings.Fields(row.run.Matrix+" "+row.run.Topology+" "+row.run.Platform), " · ")
		}
		if grid[path] == nil {
			grid[path] = map[string][]cell{}
		}
		grid[path][column], columns = append(grid[path][column], cell{row, linkTo(base, row.Dir)}), append(columns, column)
	}
	slices.Sort(columns)
	return page.Render("gate", struct {
		Decision
		Columns []string
		Grid    map[string]map[string][]cell
	}{d, slices.Compact(columns), grid})
}

func linkTo(base, dir string) string {
	from, _ := filepath.Abs(base) // without one the link is left out
	to, _ := filepath.Abs(filepath.Join(dir, runfolder.Summary))
	link, err := filepath.Rel(from, to)
	if _, missing := os.Stat(to); dir == "" || err != nil || missing != nil {
		return ""
	}
	return "./" + strings.NewReplacer("%", "%25", "#", "%23", "?", "%3F").Replace(link)
}
