package reports

import (
	"encoding/json"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/diff"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/testing/browser"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

// eventfulRun writes the summary of a hop of 100 s, in which the watches lose the API for 20 s that no probe notices.
func eventfulRun(t *testing.T) (page string) {
	at := func(second int) time.Time { return sample.Now().Add(time.Duration(second) * time.Second) }
	node := snapshot.Ref{Kind: "Node", Name: "master-0"}
	intervals := []timeline.Interval{
		{Kind: timeline.Hop, Object: snapshot.Ref{Kind: "Hop", Name: "1"}, From: at(0)},
		{Kind: timeline.Sampled, Object: timeline.Backend(timeline.Workload), Detail: timeline.NewConnections, From: at(0)},
		{Kind: timeline.Sampled, Object: timeline.Backend(timeline.API), Detail: timeline.NewConnections, From: at(0)},
		{
			Kind:    timeline.Blind,
			Object:  snapshot.Ref{Kind: "Run", Name: "hopcheck"},
			Message: "connection refused",
			From:    at(40),
			To:      at(60),
		},
	}
	for i, kind := range []timeline.Kind{timeline.Updating, timeline.Cordoned, timeline.Unready, timeline.Degraded, timeline.TooManyDown} {
		intervals = append(intervals, timeline.Interval{Kind: kind, Object: node, From: at(i), To: at(i + 1)})
	}
	change := diff.Difference{Object: diff.Object{Ref: node}, Field: markup, Change: diff.Added, B: json.RawMessage(`"<img src=x>"`)}
	changes := &report.Changes{Compared: 1, Total: 1, Differences: []diff.Difference{change}}
	hop := report.Hop{Started: at(0), Seconds: 100, Ending: report.Reached, Configuration: changes}
	result := report.Result{Verdict: report.Passed, Started: at(0), Seconds: 100, Hops: []report.Hop{hop}}
	dir := t.TempDir()
	NewWithT(t).Expect(WriteTimeline(&result, dir, intervals)).To(Succeed())
	return filepath.Join(dir, runfolder.Summary)
}

func TestTheLegendTheWatchesAndTheChangesInABrowser(t *testing.T) {
	const script = `
		const all = query => [...document.querySelectorAll(query)];
		const texts = query => all(query).map(found => found.textContent);
		const paint = found => ["background", "height"].map(name => getComputedStyle(found)[name]).join();
		const fill = found => getComputedStyle(found).background;
		const box = query => all(query)[0].getBoundingClientRect();
		const swatches = all("#legend .swatch");
		const seen = {
			legend: texts("#legend li"),
			looks: new Set(swatches.map(paint)).size,
			unexplained: all(".bar").filter(bar => !swatches.map(fill).includes(fill(bar))).length,
			legendIsAbove: box("#legend").bottom <= box(".chart").top,
			rows: texts(".row .name").slice(2, 5),
			outage: all(".bar.unreadable")[0].title,
			shadeOffset: Math.abs(box(".shade").left - box(".bar.unreadable").left) + Math.abs(box(".shade").right - box(".bar.unreadable").right),
			hop: texts(".hops li")[0],
			change: texts(".changes td"),
			images: all("img").length,
		};
		byId("problems").click();
		seen.problems = texts(".row .name");
		return seen;`
	var seen struct {
		Legend, Rows, Problems, Change []string
		Looks, Unexplained, Images     int
		LegendIsAbove                  bool
		Outage, Hop                    string
		ShadeOffset                    float64
	}
	browser.Ask(t, eventfulRun(t), script, &seen)

	NewWithT(t).Expect(seen).To(And(
		HaveField("Legend", ConsistOf(
			"hop", "answering", "updating", "cordoned", "not ready", "degraded, too many down", "API outage seen by the watches")),
		HaveField("Looks", 7),
		HaveField("Unexplained", 0),
		HaveField("LegendIsAbove", true),
		HaveField("Rows", HaveExactElements("api (new)", "api (watches)", "workload (new)")),
		HaveField("Outage", HaveSuffix("for 20.0 s — connection refused")),
		HaveField("ShadeOffset", BeNumerically("<", 2)),
		HaveField("Hop", HaveSuffix("api (watches) out 20s")),
		HaveField("Problems", And(ContainElement("api (watches)"), Not(ContainElement("api (new)")))),
		HaveField("Change", HaveExactElements("Node/master-0", markup, "absent", `"<img src=x>"`)),
		HaveField("Images", 0),
	))
}
