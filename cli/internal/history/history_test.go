package history

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

type change = func(*results.Run)

func nightOf(number int) time.Time { return time.Date(2025, 3, number, 2, 0, 0, 0, time.UTC) }

// nights gives the runs of a scenario. Each word of marks is a night with its own build, from 4.17.1 on, and each letter is a run:
// "+" passes, "?" is an error, "p" is a pass with checks left out, and any other is a crash of the pod with that name.
func nights(scenario, marks string, changes ...change) (runs []results.Run) {
	for i, word := range strings.Fields(marks) {
		for attempt, mark := range word {
			build := fmt.Sprint("4.17.", i+1)
			run := results.Run{Dir: fmt.Sprintf("night #%d/%s-%d", i+1, scenario, attempt), Result: report.Result{
				Scenario: scenario,
				Verdict:  report.Passed,
				Evidence: report.OpenShift,
				Started:  nightOf(i + 1).Add(time.Duration(attempt) * time.Hour),
				Start:    report.Hop{Requested: "4.16", Version: "4.16.20"},
				Hops:     []report.Hop{{Requested: build, From: "4.16.20", Version: build, Ending: report.Reached, Seconds: 3600}},
			}}
			applyMark(&run, mark)
			for _, change := range changes {
				change(&run)
			}
			runs = append(runs, run)
		}
	}
	return runs
}

func applyMark(run *results.Run, mark rune) {
	switch mark {
	case '+':
	case 'p':
		run.Partial = true
	case '?':
		run.Verdict = report.Error
		run.Reason = "no quota"
		run.Evidence = ""
		run.Start.Version = ""
		run.Hops = []report.Hop{{Requested: run.Hops[0].Requested}}
	default:
		run.Verdict = report.Failed
		run.Hops[0].Ending = report.Proven
		pod := snapshot.Ref{Kind: "Pod", Namespace: "shop", Name: string(mark)}
		run.Causes = []diagnose.Cause{{Rule: "crash", Object: pod, Summary: "it exits", Blocking: true}}
	}
}

func onNight(number int, apply change) change {
	return func(run *results.Run) {
		if run.Started.Day() == number {
			apply(run)
		}
	}
}

func historyOf(scenarios ...[]results.Run) History {
	runs := slices.Concat(scenarios...)
	slices.SortStableFunc(runs, func(a, b results.Run) int { return a.Started.Compare(b.Started) })
	return Of(runs, nil)
}

func TestStatesAndOrigins(t *testing.T) {
	for marks, want := range map[string]struct {
		state                      State
		lastGood, firstBad, remark string
	}{
		"+ + +":         {Passing, "4.17.3", "", ""},
		"+ + x":         {New, "4.17.2", "4.17.3", ""},
		"+ + xx":        {New, "4.17.2", "4.17.3", ""},
		"+ x x":         {StillFailing, "4.17.1", "4.17.2", ""},
		"+ x ? x":       {StillFailing, "4.17.1", "4.17.2", ""},
		"+ x y x":       {StillFailing, "4.17.1", "4.17.2", ""},
		"x + x x":       {StillFailing, "4.17.2", "4.17.3", ""},
		"x x":           {StillFailing, "", "4.17.1", "no older build passed"},
		"+ x ?":         {StillFailing, "4.17.1", "4.17.2", "the newest run gave no answer: no quota"},
		"+ x p":         {StillFailing, "4.17.1", "4.17.2", "left checks out"},
		"+ +x x":        {StillFailing, "4.17.1", "4.17.2", "4.17.2 also passed"},
		"+ +y x":        {New, "4.17.2", "4.17.3", ""},
		"+ ? ? x":       {New, "4.17.1", "4.17.4", "may have begun in 4.17.2 to 4.17.3"},
		"+ y x":         {New, "4.17.1", "4.17.3", "may have begun in 4.17.2,"},
		"+ x+":          {Flaky, "4.17.1", "", "4.17.2 both passed and failed"},
		"+ x+ +x":       {Flaky, "4.17.1", "", "for this cause since 4.17.2"},
		"x+ +":          {Flaky, "4.17.2", "", "4.17.1 both passed and failed"},
		"+ ?+":          {Passing, "4.17.2", "", ""},
		"+ x x + +":     {Fixed, "4.17.5", "", "broken in 4.17.2, fixed in 4.17.4"},
		"x + + + + +":   {Passing, "4.17.6", "", ""},
		"x + ? ? ? + +": {Fixed, "4.17.7", "", "fixed in 4.17.2"},
		"? p":           {NoAnswer, "", "", "gave no answer"},
	} {
		t.Run(marks, func(t *testing.T) {
			g, rows := NewWithT(t), historyOf(nights("a", marks)).Rows
			g.Expect(rows).To(HaveLen(1))
			g.Expect(rows[0].State).To(Equal(want.state))
			g.Expect([]string{rows[0].LastGood, rows[0].FirstBad}).To(Equal([]string{want.lastGood, want.firstBad}))
			if want.remark == "" {
				g.Expect(rows[0].Remarks()).To(BeEmpty())
			} else {
				g.Expect(rows[0].Remarks()).To(ContainElement(ContainSubstring(want.remark)))
			}
		})
	}
}

func TestAnErrorIsNoPartOfThePassRate(t *testing.T) {
	g := NewWithT(t)
	row := historyOf(nights("a", "+ ? + p x")).Rows[0]
	g.Expect(row.Rate()).To(Equal("66% of 3"))
	g.Expect(row.Unanswered).To(Equal(2))
	g.Expect(historyOf(nights("a", "?")).Rows[0].PassRate).To(BeNil())
}

func TestBuildsGoByVersionAndNotByWhenTheyRan(t *testing.T) {
	g := NewWithT(t)
	newestFirst := func(run *results.Run) { run.Started = nightOf(20 - run.Started.Day()) }
	row := historyOf(nights("a", "+ + + + + + + + + x x", newestFirst)).Rows[0]
	g.Expect(row.Origin).To(Equal(Origin{LastGood: "4.17.9", FirstBad: "4.17.10"}))
}

func TestAFailureOfAnEarlierNightIsNotNew(t *testing.T) {
	g := NewWithT(t)
	row := historyOf(nights("a", "+ x"), nights("b", "+ + + +")).Rows[0]
	g.Expect(row.State).To(Equal(StillFailing))
	g.Expect(row.Remarks()).To(ConsistOf("it last ran on 2025-03-02"))
}

func TestWhatElseChangedIsNoted(t *testing.T) {
	g := NewWithT(t)
	row := historyOf(nights("a", "+ x", onNight(2, func(run *results.Run) {
		run.Start.Version = "4.16.21"
		run.Faults = []string{"own"}
	}))).Rows[0]
	g.Expect(row.Path).To(Equal("4.16 → 4.17"))
	g.Expect(row.Notes).To(ConsistOf("the start changed too, from 4.16.20 to 4.16.21", ContainSubstring("different faults")))
}

func TestRunsThatCannotBeComparedGetRowsOfTheirOwn(t *testing.T) {
	for name, differ := range map[string]change{
		"evidence": func(run *results.Run) { run.Evidence = report.Simulated },
		"platform": func(run *results.Run) { run.Platform = "AWS" },
		"topology": func(run *results.Run) { run.Topology = "hosted" },
		"minor":    func(run *results.Run) { run.Start = report.Hop{Requested: "4.15", Version: "4.15.9"} },
		"patch":    func(run *results.Run) { run.Start = report.Hop{Requested: "4.16.3", Version: "4.16.3"} },
	} {
		elsewhere := func(run *results.Run) { run.Dir += name }
		rows := historyOf(nights("a", "+ x"), nights("a", "+ +", differ, elsewhere)).Rows
		g := NewWithT(t)
		g.Expect(rows).To(HaveExactElements(HaveField("State", New), HaveField("State", Passing)), name)
		g.Expect(rows[0].Title()).NotTo(Equal(rows[1].Title()), name)
	}
}

func TestAFailureBeforeTheBuildWasKnown(t *testing.T) {
	g := NewWithT(t)
	early := onNight(2, func(run *results.Run) { run.Hops = []report.Hop{{Requested: "latest"}} })
	g.Expect(historyOf(nights("a", "+ x", early)).Rows).To(ConsistOf(And(
		HaveField("State", New), HaveField("LastGood", "4.17.1"), HaveField("FirstBad", ""), HaveField("UnknownBuild", HaveLen(1)))))
	g.Expect(historyOf(nights("a", "+ x +", early)).Rows).To(ConsistOf(HaveField("State", Passing)))
}

func TestAnImageTakesItsVersionFromAnotherRun(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("ab", 32)
	known := nights("a", "+", func(run *results.Run) { run.Hops[0].Image = "quay.test/release" + digest })
	refused := nights("b", "x", func(run *results.Run) { run.Hops = []report.Hop{{Requested: "mirror.test/release" + digest}} })
	NewWithT(t).Expect(historyOf(known, refused).Rows[0].FirstBad).To(Equal("4.17.1"))
}

func TestCausesAreGroupedAcrossScenarios(t *testing.T) {
	cause := func(pod string, state State, scenarios ...string) OmegaMatcher {
		return And(HaveField("Object", "Pod/shop/"+pod), HaveField("State", state), HaveField("Scenarios", Equal(scenarios)))
	}
	h := historyOf(nights("a", "+ x x"), nights("b", "+ + x"), nights("c", "+ h n"), nights("d", "f + +"), nights("e", "+ + +k"))
	NewWithT(t).Expect(h.Causes).To(HaveExactElements(
		cause("n", New, "c"),
		And(cause("x", StillFailing, "a", "b"), HaveField("Failures", 3), HaveField("FirstBad", ConsistOf("4.17.2", "4.17.3"))),
		cause("k", Flaky, "e"),
		cause("f", Fixed, "d"),
		cause("h", NoAnswer, "c"),
	))
}

// slowing makes the builds from 4.17.5 on take half as long again, with a longer outage. A failure ends early.
func slowing(run *results.Run) {
	hop := &run.Hops[0]
	outage := 2.0
	if run.Started.Day() >= 5 {
		hop.Seconds *= 1.5
		outage = 8
	}
	if run.Verdict != report.Passed {
		hop.Seconds = 1
	}
	hop.Disruption = []report.Disruption{
		{Backend: "api", Connection: "new", Seconds: outage, SampledSeconds: hop.Seconds},
		{Backend: "ingress", Connection: "new", Seconds: 1, SampledSeconds: hop.Seconds},
	}
}

func TestTrendsTakeOnlyPasses(t *testing.T) {
	g := NewWithT(t)
	row := historyOf(nights("a", "+ + + + + + + x x", slowing)).Rows[0]
	g.Expect(row.Duration.String()).To(Equal("60m → 90m (+50%)"))
	g.Expect(row.Disruption.String()).To(Equal("2s → 8s (+300%)"))

	row = historyOf(nights("a", "+")).Rows[0]
	g.Expect(row.Duration.String()).To(Equal("60m"))
	g.Expect(row.Disruption).To(BeNil(), "what was not sampled is not zero")
}
