package reports

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/e2e/render"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/atomicfile"
	"github.com/hopcheck/hopcheck/internal/page"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

const (
	// Fewer repeats of a warning are on every cluster, and would bury the rest.
	repeatsCharted = 5
	// watchesRow is named as the rows of the API's probes are, and stands beside them.
	watchesRow = timeline.API + " (watches)"
)

// chart is what the page's script draws. Times are milliseconds from the start.
type chart struct {
	Start int64 `json:"start"`
	End   int64 `json:"end"`
	Rows  []row `json:"rows"`
}

type row struct {
	Group string `json:"group"`
	Name  string `json:"name"`
	// Blamed is true for an object in the first cause's chain.
	Blamed bool  `json:"blamed,omitempty"`
	Bars   []bar `json:"bars"`
}

type bar struct {
	From    int64         `json:"f"`
	To      int64         `json:"t"`
	Kind    timeline.Kind `json:"k"`
	Message string        `json:"m,omitempty"`
}

func groups() []string {
	return []string{"hops", "outages", "alerts", "operators", "pools", "nodes", "pods", "events"}
}

// rowOf gives an empty name for an interval that is not charted.
func rowOf(interval timeline.Interval) (group, name string) {
	object := interval.Object
	switch {
	case interval.Kind == timeline.Boot, interval.Kind == timeline.Warnings && interval.Count < repeatsCharted:
		return "", ""
	case interval.Kind == timeline.Warnings:
		return "events", object.String()
	case interval.Kind == timeline.Blind, interval.Kind == timeline.Missed:
		return "outages", watchesRow
	case object.Kind == "Backend":
		return "outages", object.Name + " (" + interval.Detail + ")"
	case object.Kind == "Pod":
		return "pods", object.Namespace + "/" + object.Name
	}
	group = map[string]string{"Alert": "alerts", "ClusterOperator": "operators", "MachineConfigPool": "pools", "Node": "nodes"}[object.Kind]
	if group == "" {
		return "hops", "path"
	}
	return group, object.Name
}

func chartOf(r *report.Result, intervals []timeline.Interval) chart {
	blamed := map[string]bool{}
	for _, cause := range r.Causes[:min(len(r.Causes), 1)] {
		blamed[cause.Object.String()] = true
		for _, link := range cause.Chain {
			blamed[link.Object.String()] = true
		}
	}
	drawn := chart{Start: r.Started.UnixMilli(), End: int64(r.Seconds * 1000), Rows: []row{}}
	position := map[[2]string]int{}
	for _, interval := range intervals {
		group, name := rowOf(interval)
		if name == "" {
			continue
		}
		i, known := position[[2]string{group, name}]
		if !known {
			i, position[[2]string{group, name}] = len(drawn.Rows), len(drawn.Rows)
			drawn.Rows = append(drawn.Rows, row{Group: group, Name: redact.Text(name), Blamed: blamed[interval.Object.String()]})
		}
		if interval.Count > 0 {
			interval.Message = fmt.Sprintf("%d × %s", interval.Count, interval.Message)
		}
		drawn.Rows[i].Bars = append(drawn.Rows[i].Bars,
			bar{interval.From.Sub(r.Started).Milliseconds(), interval.To.Sub(r.Started).Milliseconds(), interval.Kind, interval.Message})
	}
	slices.SortStableFunc(drawn.Rows, func(a, b row) int {
		return cmp.Compare(slices.Index(groups(), a.Group), slices.Index(groups(), b.Group))
	})
	return drawn
}

// hopLine is a hop as the page lists it.
type hopLine struct {
	report.Hop
	// WatchOutageSeconds is how long the watches could not read the API.
	WatchOutageSeconds float64
}

func hopLines(r *report.Result, intervals []timeline.Interval) (lines []hopLine) {
	for _, hop := range r.Hops {
		end := hop.Started.Add(time.Duration(hop.Seconds * float64(time.Second)))
		window := timeline.Window{From: hop.Started, To: end, Intervals: intervals}
		lines = append(lines, hopLine{hop, window.Spans(window.Of(timeline.Blind)...).Length().Seconds()})
	}
	return lines
}

// WriteTimeline writes the HTML summary and Sippy's intervals into dir.
func WriteTimeline(r *report.Result, dir string, intervals []timeline.Interval) error {
	intervals = slices.Clone(intervals)
	for i := range intervals {
		end := r.Started.Add(time.Duration(r.Seconds * float64(time.Second)))
		if interval := &intervals[i]; interval.To.IsZero() {
			interval.To = slices.MaxFunc([]time.Time{end, interval.From}, time.Time.Compare)
		}
	}
	checks := map[report.Status][]report.Check{}
	for _, check := range r.Checks {
		check.Name = strings.TrimPrefix(check.Name, "[sig-hopcheck] ")
		checks[check.Status] = append(checks[check.Status], check)
	}
	type section struct {
		Status report.Status
		Checks []report.Check
	}
	var sections []section
	for _, status := range []report.Status{report.CheckFailed, report.CheckFlaked, report.CheckPassed, report.CheckSkipped} {
		sections = append(sections, section{status, checks[status]})
	}
	compared := slices.DeleteFunc(slices.Clone(r.Hops), func(hop report.Hop) bool { return hop.Configuration == nil })
	html, err := page.Render("summary", struct {
		*report.Result
		Hops     []hopLine
		Compared []report.Hop
		Sections []section
		Chart    chart
	}{r, hopLines(r, intervals), compared, sections, chartOf(r, intervals)})
	var events, spyglass bytes.Buffer
	all, shown := sippy(r, intervals)
	err = errors.Join(err, render.JSON(&events, all), render.JSON(&spyglass, shown))
	if err != nil {
		return err
	}
	stamp := r.Started.UTC().Format("20060102-150405") + ".json"
	return atomicfile.Write(dir, map[string][]byte{
		runfolder.Summary:                 html,
		"e2e-events_" + stamp:             events.Bytes(),
		"e2e-timelines_spyglass_" + stamp: spyglass.Bytes(),
	})
}
