package history

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/internal/atomicfile"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/testing/browser"
)

func rendered(t *testing.T, h History, format, base string) string {
	t.Helper()
	text, err := h.Render(format, base)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(text)
}

func hostile(run *results.Run) {
	for i := range run.Causes {
		run.Causes[i].Summary = "<b>\"bold\"</b> | \x1b[2J password=hunter2"
	}
}

func TestText(t *testing.T) {
	h := historyOf(nights("minor", "+ + x x"), nights("patch", "+ ? x+ +"))
	NewWithT(t).Expect(rendered(t, h, "text", ".")).To(Equal(
		`STATE          SCENARIO  PATH            LAST GOOD  FIRST BAD  PASS RATE  DURATION  DISRUPTION  BUILDS
still failing  minor     4.16.20 → 4.17  4.17.2     4.17.3     50% of 4   60m       -           ++xx
flaky          patch     4.16.20 → 4.17  4.17.4     -          75% of 4   60m       -           +?~+
Builds, oldest first: + good, x bad, ~ flaky, ? no answer.

Causes:
  still failing: Pod/shop/x (crash): it exits; 3 failures in minor, patch, from 2025-03-03 to 2025-03-04; first bad build 4.17.3

Notes:
  patch, 4.16.20 → 4.17: 4.17.3 both passed and failed

History of 9 runs on 2 paths: 1 still failing, 1 flaky
`))
}

func TestEveryFormatKeepsClusterTextHarmlessAndNamesWhatIsUnreadable(t *testing.T) {
	g := NewWithT(t)
	h := Of(nights("a", "+ x", hostile), []results.Damage{{Dir: "lost", Err: errors.New("lost/result.json: cut off")}})
	for format := range Files() {
		text := rendered(t, h, format, ".")
		g.Expect(text).To(And(ContainSubstring("bold"), ContainSubstring("cut off")), format)
		g.Expect(text).NotTo(Or(ContainSubstring("hunter2"), ContainSubstring("\x1b")), format)
	}
	g.Expect(rendered(t, h, "markdown", ".")).To(And(ContainSubstring(`&lt;/b&gt; \|`), ContainSubstring("| new | a |")))
}

// writePage gives the path of a page, beside a folder for each run.
func writePage(t *testing.T, scenarios ...[]results.Run) string {
	t.Helper()
	g, dir := NewWithT(t), t.TempDir()
	for _, runs := range scenarios {
		for i := range runs {
			runs[i].Dir = filepath.Join(dir, runs[i].Dir)
			g.Expect(os.MkdirAll(runs[i].Dir, 0o700)).To(Succeed())
			g.Expect(os.WriteFile(filepath.Join(runs[i].Dir, runfolder.Summary), nil, 0o600)).To(Succeed())
		}
	}
	page := rendered(t, historyOf(scenarios...), "html", dir)
	g.Expect(atomicfile.Write(dir, map[string][]byte{"index.html": []byte(page)})).To(Succeed())
	return filepath.Join(dir, "index.html")
}

func TestThePageInABrowser(t *testing.T) {
	g := NewWithT(t)
	gaps := nights("gaps", "+ + + + +")
	page := writePage(t, nights("broken", "+ ? +x + x", hostile, slowing), []results.Run{gaps[0], gaps[3]})
	var seen struct {
		Runs, Links, Outlined []string
		Heights               []float64
		Markup                int
	}
	browser.Ask(t, page, `
		const all = selector => [...document.querySelectorAll(selector)];
		const buildAbove = element => {
			const {left, right} = element.getBoundingClientRect();
			return all(".builds thead th").find(head => head.getBoundingClientRect().right > (left + right) / 2).textContent;
		};
		return {
			runs: all(".builds a").map(link => buildAbove(link) + link.textContent),
			links: all(".builds a").map(link => decodeURIComponent(link.getAttribute("href"))),
			outlined: all(".first-bad").map(buildAbove),
			heights: [...all("#paths polyline")[0].points].map(point => point.y),
			markup: all("b, [src], link").length,
		}`, &seen)

	g.Expect(strings.Join(seen.Runs, " ")).To(Equal("4.17.1✓ 4.17.2? 4.17.3✓ 4.17.3✕ 4.17.4✓ 4.17.5✕ 4.17.1✓ 4.17.4✓"))
	g.Expect(seen.Outlined).To(ConsistOf("4.17.5"))
	g.Expect(seen.Heights).To(HaveLen(3), "a point for each build that passed")
	g.Expect(seen.Markup).To(BeZero())
	g.Expect(seen.Links[5]).To(ContainSubstring("night #5/broken-0"))
	for _, link := range seen.Links {
		g.Expect(filepath.Join(filepath.Dir(page), link)).To(BeARegularFile())
	}
}

func TestALongHistoryOpensAtItsNewestBuildInTheDark(t *testing.T) {
	g := NewWithT(t)
	var seen struct {
		NewestInView, NameInView, PageScrolls bool
		Background                            string
	}
	browser.Ask(t, writePage(t, nights("long", strings.Repeat("+ ", 120)+"x")), `
		const inView = selector => {
			const element = document.querySelector(selector), box = element.getBoundingClientRect();
			return element.contains(document.elementFromPoint(box.left + 5, box.top + 5));
		};
		return {
			newestInView: inView(".builds a.failed"),
			nameInView: inView(".builds tbody th"),
			pageScrolls: document.documentElement.scrollWidth > innerWidth,
			background: getComputedStyle(document.body).backgroundColor,
		}`, &seen, "--blink-settings=preferredColorScheme=0")

	g.Expect(seen).To(And(HaveField("NewestInView", true), HaveField("NameInView", true), HaveField("PageScrolls", false)))
	g.Expect(seen.Background).To(Equal("rgb(20, 23, 29)"))
}
