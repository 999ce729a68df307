package history

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/page"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// widestSpan is the largest colspan that browsers honour.
const widestSpan = 1000

// grid is the builds of one minor or operator, by the rows that ran them.
type grid struct {
	Stream string
	Builds []string
	Lines  []gridLine
}

type gridLine struct {
	*Row
	Cells []gridCell
}

// gridCell holds the runs of one build, or stands for Span builds that the row did not run.
type gridCell struct {
	Span     int
	FirstBad bool
	Marks    []mark
}

// mark is the link to one run.
type mark struct{ Class, Symbol, Title, Link string }

type rowView struct {
	*Row
	Charts []chart
}

func (h History) html(base string) ([]byte, error) {
	view := struct {
		History
		Recent, Older []*Cause
		Grids         []grid
		Paths         []rowView
	}{History: h}
	for _, cause := range h.Causes {
		if cause.recent {
			view.Recent = append(view.Recent, cause)
		} else {
			view.Older = append(view.Older, cause)
		}
	}
	byStream := map[string][]*Row{}
	for _, row := range h.Rows {
		byStream[row.series.stream()] = append(byStream[row.series.stream()], row)
		charts := []chart{chartOf(row.Builds, (*Build).duration, row.Duration), chartOf(row.Builds, (*Build).disruption, row.Disruption)}
		view.Paths = append(view.Paths, rowView{row, charts})
	}
	for _, stream := range slices.SortedFunc(maps.Keys(byStream), newestMinorFirst) {
		view.Grids = append(view.Grids, gridOf(stream, byStream[stream], base))
	}
	return page.Render("history", view)
}

func newestMinorFirst(a, b string) int {
	first, _ := release.Parse(a) // an operator's name is no version, and goes last
	second, _ := release.Parse(b)
	return cmp.Or(second.Compare(first), cmp.Compare(a, b))
}

func gridOf(stream string, rows []*Row, base string) grid {
	sightings := map[string]results.Sighting{}
	for _, row := range rows {
		for _, build := range row.Builds {
			if known, found := sightings[build.Name]; !found || build.sighting.At.Before(known.At) {
				sightings[build.Name] = build.sighting
			}
		}
	}
	g := grid{Stream: stream}
	places := map[string]int{}
	for i, build := range results.Order(slices.Collect(maps.Values(sightings))) {
		places[build.String()] = i
		g.Builds = append(g.Builds, build.String())
	}
	if slices.ContainsFunc(rows, func(row *Row) bool { return len(row.UnknownBuild) > 0 }) {
		g.Builds = append(g.Builds, "unknown")
	}
	for _, row := range rows {
		filled := map[int]gridCell{}
		for _, build := range row.Builds {
			filled[places[build.Name]] = gridCell{FirstBad: build.Name == row.FirstBad, Marks: marksOf(build.Name, build.Runs, base)}
		}
		if len(row.UnknownBuild) > 0 {
			filled[len(g.Builds)-1] = gridCell{Marks: marksOf("an unknown build", row.UnknownBuild, base)}
		}
		g.Lines = append(g.Lines, gridLine{row, withGaps(filled, len(g.Builds))})
	}
	return g
}

// withGaps joins empty cells, so that the page grows with the runs and not with builds times rows.
func withGaps(filled map[int]gridCell, width int) (cells []gridCell) {
	next := 0
	for _, place := range append(slices.Sorted(maps.Keys(filled)), width) {
		for ; next < place; next += widestSpan {
			cells = append(cells, gridCell{Span: min(place-next, widestSpan)})
		}
		if place < width {
			cells = append(cells, filled[place])
		}
		next = place + 1
	}
	return cells
}

func marksOf(build string, runs []Run, base string) (marks []mark) {
	for _, run := range runs {
		m := mark{Class: "error", Symbol: "?", Link: results.Link(base, run.Dir)}
		switch {
		case run.passed():
			m.Class = "passed"
			m.Symbol = "✓"
		case run.failed():
			m.Class = "failed"
			m.Symbol = "✕"
		}
		title := fmt.Sprintf("%s, %s: %s\n%s",
			build, run.Started.UTC().Format("2006-01-02 15:04"), run.Verdict, redact.Line(run.Reason, lineLimit))
		m.Title = strings.TrimSpace(title)
		marks = append(marks, m)
	}
	return marks
}
