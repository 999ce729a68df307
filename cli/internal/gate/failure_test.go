package gate

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/testing/browser"
)

func TestAFailureNamesItsFirstBadBuildInEveryFormat(t *testing.T) {
	g := NewWithT(t)
	decision := decideOn(t, "candidate: 4.17.5", Input{Runs: runsOf(t, "4.17.2: 1+; 4.17.3: 1x; 4.17.4: 1?; 4.17.5: 1x")})
	g.Expect(decision.Rows).To(ConsistOf(And(HaveField("FirstBad", "4.17.3"), HaveField("LastGood", "4.17.2"))))
	for _, format := range []string{"text", "markdown", "junit", "html"} {
		g.Expect(decision.Render(format, ".")).To(ContainSubstring("first bad build 4.17.3, last good 4.17.2"), format)
	}
}

func TestOnlyTonightsFailureOfTheCandidateIsNew(t *testing.T) {
	n := nights{NewWithT(t), t.TempDir()}
	for daysAgo := range 3 {
		n.add("patch", daysAgo, crash("dns"))
	}
	n.add("other", 0, crash("etcd"), to("4.17.4"))
	n.Expect(n.decide("").remarks()).To(ContainElement(HavePrefix("failure seen since 2025-02-27 in patch: ")))
	n.Expect(n.decide("candidate: 4.17.5").Failures).To(ConsistOf(HaveField("Object", "Pod/a/dns")))

	inOneNight := Decide(nil, "", Input{Runs: runsOf(t, "4.17.4: 1x; 4.17.5: 1x")}, sample.Now())
	n.Expect(inOneNight.Failures).To(ConsistOf(HaveField("New", false)))
}

func TestEarlierNightsInformAndAreNotJudged(t *testing.T) {
	const rate = "passRate: {runs: 5, percent: 80}"
	n := nights{NewWithT(t), t.TempDir()}
	n.add("gone", 1, crash("dns"))
	yesterday := n.add("a", 1, crash("dns"))
	tonight := []string{n.add("a", 0)}
	verdict := func(policy string) report.Verdict { return decideOn(t, policy, Read(tonight, []string{n.dir})).Verdict }
	n.Expect(Decide(nil, "", Read(tonight, []string{n.dir}), sample.Now()).Rows).To(ConsistOf(HaveField("Status", Passed)))
	n.Expect(verdict(rate)).To(Equal(report.Failed))

	n.Expect(os.Truncate(filepath.Join(yesterday, runfolder.Result), 10)).To(Succeed())
	n.Expect(verdict(rate)).To(Equal(report.Failed), "breaking a failure's file must not raise the rate")
	n.Expect(decideOn(t, "required: [a]", Read(tonight, []string{n.dir}))).To(And(
		HaveField("Verdict", report.Passed), HaveField("Notes", ConsistOf(ContainSubstring("an earlier result is left out")))))
}

func TestTheHeadlineIsPlainEnglish(t *testing.T) {
	for want, statuses := range map[string][]Status{
		"the only required result passed":                          {Passed},
		"the only required result is waived":                       {Waived},
		"the only required result blocks the release":              {Missing},
		"all 2 required results passed":                            {Passed, Passed},
		"of the 3 required results, 2 passed and waivers excuse 1": {Passed, Waived, Passed},
		"the release is blocked by 2 of the 4 required results":    {Passed, Failed, Waived, Stale},
	} {
		decision := Decision{Rows: []Row{{Status: Failed}}}
		for _, status := range statuses {
			decision.Rows = append(decision.Rows, Row{Required: true, Status: status})
		}
		NewWithT(t).Expect(decision.Headline()).To(HaveSuffix(": " + want))
	}
}

func TestThePagePutsWhatBlocksFirst(t *testing.T) {
	n := nights{NewWithT(t), t.TempDir()}
	n.add("a-informs", 0, crash("dns"))
	n.add("b-blocks", 2, to("4.17.3"))
	n.add("b-blocks", 1, crash("etcd"), to("4.17.4"))
	n.add("b-blocks", 0, crash("etcd"))
	text, err := n.decide("candidate: 4.17.5\ninforming: [a-informs]").Render("html", n.dir)
	page := filepath.Join(n.dir, "gate.html")
	n.Expect(os.WriteFile(page, text, 0o600), err).To(Succeed())

	var seen struct{ Causes, Reasons []string }
	browser.Ask(t, page, `const texts = selector => [...document.querySelectorAll(selector)].map(element => element.innerText);
		return {causes: texts(".cause"), reasons: texts("#reasons tr")}`, &seen)
	n.Expect(seen.Causes).To(HaveExactElements(
		MatchRegexp(`(?s)seen since.*etcd.*first bad build 4.17.4`), MatchRegexp(`(?s)new.*dns.*does not block`)))
	n.Expect(seen.Reasons).To(HaveExactElements(
		MatchRegexp(`(?s)b-blocks\s+4.16.20 → 4.17.5\s+failed.*last good 4.17.3`),
		MatchRegexp(`a-informs\s+4.16.20 → 4.17.5\s+failed informing`)))
}
