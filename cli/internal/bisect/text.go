package bisect

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/hopcheck/hopcheck/cli/internal/plural"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/redact"
)

const reasonWidth = 160

// Text gives the forecast in a line or two.
func (f Forecast) Text() string {
	text := fmt.Sprintf("bisecting %s over %d builds, from %s to %s", f.Scenario, f.Builds, f.Good, f.Bad)
	if f.Known > 0 {
		text += ", with " + plural.Count(f.Known, "earlier result")
	}
	if f.Need.Runs == 0 {
		return text + "\nit needs no run\n"
	}
	text += "\nit needs at most " + plural.Count(f.Need.Runs, "run")
	if f.Need.Rounds < f.Need.Runs {
		text += " in " + plural.Count(f.Need.Rounds, "round")
	}
	return text + fmt.Sprintf(", each on a new cluster; errors and other failures add more, and it stops at %d (--max-runs)\n", f.MaxRuns)
}

func (s *Search) describeRound(builds []release.Release) string {
	var names []string
	for _, build := range builds {
		names = append(names, build.String())
	}
	runs := fmt.Sprintf("run %d", s.made+1)
	if len(builds) > 1 {
		runs = fmt.Sprintf("runs %d to %d", s.made+1, s.made+len(builds))
	}
	good, bad := s.state().bounds()
	return fmt.Sprintf("%s: trying %s, with %s left", runs, strings.Join(names, ", "), plural.Count(max(bad-max(good, 0), 1), "suspect"))
}

func (r Row) line() string {
	return strings.TrimSuffix(fmt.Sprintf("%s: %s: %s", r.Build, r.Outcome, redact.Line(r.Reason, reasonWidth)), ": ")
}

// Text gives the builds of which something is known, and then the answer.
func (a Answer) Text() string {
	var text strings.Builder
	a.writeTable(&text)
	facts := tabwriter.NewWriter(&text, 0, 0, 1, ' ', 0)
	fact := func(label, value string) {
		if value != "" {
			fmt.Fprintf(facts, "%s:\t%s\n", label, value)
		}
	}
	switch {
	case a.Verdict == report.Passed:
		fact("first bad build", a.FirstBad)
	case len(a.Suspects) > 1:
		fact("first bad build", fmt.Sprintf("one of the %d from %s to %s", len(a.Suspects), a.Suspects[0], a.FirstBad))
	default:
		fact("oldest bad build", a.FirstBad)
	}
	fact("last good build", a.LastGood)
	fact("cause", redact.Line(a.headline, 2*reasonWidth))
	fact("evidence", string(a.Evidence))
	fact("reports", a.Reports)
	fact("changes", a.Changelog)
	facts.Flush()
	for _, note := range a.Notes {
		text.WriteString("note: " + note + "\n")
	}
	if a.Reason != "" {
		text.WriteString("inconclusive: " + a.Reason + "\n")
	}
	return redact.Text(text.String())
}

func (a Answer) writeTable(text *strings.Builder) {
	rows := slices.DeleteFunc(slices.Clone(a.Builds), func(row Row) bool { return row.Outcome == NotRun && row.Reason == "" })
	if len(rows) == 0 {
		return
	}
	table := tabwriter.NewWriter(text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "BUILD\tOUTCOME\tPASSED")
	for _, row := range rows {
		fmt.Fprintf(table, "%s\t%s\t%d of %d", row.Build, row.Outcome, row.Passed, len(row.Dirs))
		// Every bad build has the cause that the answer gives.
		if row.Outcome != Bad && row.Reason != "" {
			fmt.Fprint(table, "  ", redact.Line(row.Reason, reasonWidth))
		}
		fmt.Fprintln(table)
	}
	table.Flush()
	text.WriteString("\n")
}
