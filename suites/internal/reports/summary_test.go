package reports

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/testing/browser"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

const markup = `</script><img src=x onerror="document.title='run'"><!--`

// largeRun writes the timeline of 500 nodes, each of which restarts 20 pods in a minute of its own.
func largeRun(t testing.TB) (dir string) {
	dir = t.TempDir()
	at := func(minute int) time.Time { return sample.Now().Add(time.Duration(minute) * time.Minute) }
	dns := snapshot.Ref{Kind: "ClusterOperator", Name: "dns"}
	intervals := []timeline.Interval{
		{Kind: timeline.Hop, Object: snapshot.Ref{Kind: "Hop", Name: "1"}, From: at(0)},
		{Kind: timeline.Degraded, Object: dns, Message: markup, From: at(1), To: at(2)},
	}
	for i := range 500 {
		intervals = append(intervals, timeline.Interval{
			Kind:   timeline.Unready,
			Object: snapshot.Ref{Kind: "Node", Name: fmt.Sprint("worker-", i)},
			From:   at(i),
			To:     at(i + 1),
		})
		for pod := range 20 {
			intervals = append(intervals, timeline.Interval{
				Kind:   timeline.Unready,
				Object: snapshot.Ref{Kind: "Pod", Namespace: "shop", Name: fmt.Sprint(i, "-", pod)},
				From:   at(i),
				To:     at(i + 1),
			})
		}
	}
	result := report.Result{
		Verdict:  report.Failed,
		Scenario: "large",
		Reason:   markup,
		Started:  at(0),
		Seconds:  500 * 60,
		Hops:     []report.Hop{{Ending: report.Stalled}},
		Causes:   []diagnose.Cause{{Object: dns, Summary: markup, Chain: []diagnose.Link{{Object: dns, Fact: markup}}}},
		Checks:   []report.Check{{Status: report.CheckFailed, Message: markup}},
	}
	NewWithT(t).Expect(WriteTimeline(&result, dir, intervals)).To(Succeed())
	return dir
}

func TestTheSummaryInABrowser(t *testing.T) {
	g, page := NewWithT(t), filepath.Join(largeRun(t), runfolder.Summary)
	var seen struct {
		Title, Cause, Detail, Page string
		Images, Elements, Fetched  int
		Filtered, Zoomed, Last     []string
	}
	const script = `
		const all = query => [...document.querySelectorAll(query)], names = () => all(".row .name").map(name => name.textContent);
		const type = text => { byId("filter").value = text; byId("filter").dispatchEvent(new Event("input")); };
		const seen = {title: document.title, cause: all(".cause summary")[0].textContent, elements: all("*").length, page: getComputedStyle(document.body).backgroundColor};
		all(".blamed .bar")[0].dispatchEvent(new Event("pointerenter"));
		Object.assign(seen, {detail: byId("detail").textContent, images: all("img").length, fetched: performance.getEntriesByType("resource").length});
		byId("scroller").scrollTop = 1e9;
		byId("scroller").dispatchEvent(new Event("scroll"));
		seen.last = names().slice(-1);
		type("WORKER-499");
		seen.filtered = names();
		type("");
		const axis = byId("axis").getBoundingClientRect(), at = share => ({clientX: axis.left + share * axis.width});
		byId("rows").dispatchEvent(new MouseEvent("pointerdown", at(0.501)));
		dispatchEvent(new MouseEvent("pointerup", at(0.601)));
		seen.zoomed = names().slice(0, 3);
		return seen;`
	browser.Ask(t, page, script, &seen)
	g.Expect(seen).To(And(
		HaveField("Title", "large: failed"), HaveField("Cause", HaveSuffix(markup)),
		HaveField("Detail", HaveSuffix(markup)), HaveField("Images", 0), HaveField("Fetched", 0),
		HaveField("Elements", BeNumerically("<", 1000)),
		HaveField("Last", ConsistOf("shop/499-19")), HaveField("Page", "rgb(255, 255, 255)"),
		HaveField("Filtered", HaveExactElements("path", "nodes (1)", "worker-499")),
		HaveField("Zoomed", HaveExactElements("path", MatchRegexp(`nodes \(5[012]\)`), MatchRegexp(`worker-2(49|50)`))),
	))
	browser.Ask(t, page, script, &seen, "--blink-settings=preferredColorScheme=0")
	g.Expect(seen.Page).To(Equal("rgb(20, 23, 29)"))
}

func TestSippyIntervals(t *testing.T) {
	g := NewWithT(t)
	var file sippyFile
	data, err := os.ReadFile(filepath.Join(largeRun(t), "e2e-timelines_spyglass_20250301-120000.json"))
	g.Expect(json.Unmarshal(data, &file), err).To(Succeed())
	g.Expect(file.Items).To(HaveLen(503))
	g.Expect([]sippyInterval{file.Items[0], file.Items[2], file.Items[502]}).To(HaveExactElements(
		And(HaveField("Source", "KubeEvent"), HaveField("Locator.Keys", HaveKeyWithValue("clusterversion", "cluster")),
			HaveField("Message.Reason", "UpgradeStarted")),
		And(HaveField("Source", "OperatorState"), HaveField("Level", "Error"),
			HaveField("Message.Annotations", HaveKeyWithValue("condition", "Degraded"))),
		And(HaveField("Message.Reason", "UpgradeFailed"), HaveField("From", sample.Now().Add(500*time.Minute))),
	))
}
