package bisect

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// A run ends in one of these. Any other word is the Deployment for which it fails.
const (
	passes       = "passes"
	errs         = "errs"
	failsInstall = "fails to install"
	bug          = "router"
)

func name(patch int) string { return fmt.Sprintf("4.17.%d", patch) }

func named(text string) release.Release {
	build, err := release.ParseRelease(text)
	if err != nil {
		panic(err)
	}
	return build
}

func runOf(patch int, ending string) results.Run {
	hop := report.Hop{Requested: name(patch), From: "4.16.20", Version: name(patch), Ending: report.Reached}
	result := report.Result{
		Verdict: report.Passed, Scenario: "upgrade", Provider: "local", Evidence: report.Simulated,
		Start: report.Hop{Requested: "4.16.20", Version: "4.16.20"},
	}
	switch ending {
	case passes:
	case errs:
		result.Verdict, result.Reason = report.Error, "no quota"
	case failsInstall:
		hop = report.Hop{Requested: name(patch)}
		fallthrough
	default:
		object := snapshot.Ref{Kind: "Deployment", Namespace: "a", Name: ending}
		result.Verdict, result.Causes = report.Failed, []diagnose.Cause{{Rule: "crash", Object: object, Blocking: true}}
	}
	result.Hops = []report.Hop{hop}
	return results.Run{Result: result, Dir: name(patch)}
}

func searchOf(builds int) *Search {
	s := &Search{Scenario: "upgrade", Repeat: 1, Parallel: 1}
	for patch := range builds {
		s.Builds = append(s.Builds, Build{Release: named(name(patch))})
	}
	return s
}

// lab makes runs in memory.
type lab struct {
	// ending takes a build, and how often it has been run before.
	ending func(patch, earlier int) string
	tried  []int
	runs   []results.Run
	rounds []int
}

func brokenFrom(first int, others map[int]string) *lab {
	return &lab{ending: func(patch, _ int) string {
		switch {
		case others[patch] != "":
			return others[patch]
		case patch >= first:
			return bug
		}
		return passes
	}}
}

func (l *lab) run(_ context.Context, builds []release.Release) (runs []results.Run, _ error) {
	for _, build := range builds {
		patch := build.Version.Patch()
		earlier := len(slices.DeleteFunc(slices.Clone(l.tried), func(tried int) bool { return tried != patch }))
		runs = append(runs, runOf(patch, l.ending(patch, earlier)))
		l.tried = append(l.tried, patch)
	}
	l.runs = append(l.runs, runs...)
	l.rounds = append(l.rounds, len(builds))
	return runs, nil
}

func (l *lab) search(t *testing.T, s *Search) Answer {
	return s.Run(t.Context(), l.run, func(string) {})
}

func blames(patch int) OmegaMatcher {
	return And(HaveField("Verdict", report.Passed), HaveField("LastGood", name(patch-1)), HaveField("FirstBad", name(patch)))
}

func TestEveryFirstBadBuildIsFoundWithinTheForecast(t *testing.T) {
	g := NewWithT(t)
	for _, builds := range []int{2, 3, 4, 7, 16, 17} {
		for _, c := range [][2]int{{1, 1}, {1, 3}, {2, 1}, {3, 1}, {3, 2}, {2, 3}, {5, 2}, {20, 1}} {
			for first := 1; first < builds; first++ {
				s, l := searchOf(builds), brokenFrom(first, nil)
				s.Parallel, s.Repeat = c[0], c[1]
				need := s.Forecast().Need
				about := fmt.Sprintf("build %d of %d, parallel and repeat %v", first, builds, c)

				answer := l.search(t, s)

				g.Expect(answer).To(And(blames(first), HaveField("Notes", BeEmpty()), HaveField("Runs", len(l.tried))), about)
				g.Expect(answer.Builds[first-1].Passed).To(Equal(s.Repeat), about)
				g.Expect(len(l.tried)).To(BeNumerically("<=", need.Runs), about)
				g.Expect(len(l.rounds)).To(BeNumerically("<=", need.Rounds), about)
				g.Expect(l.rounds).To(HaveEach(BeNumerically("<=", s.Parallel)), about)
			}
		}
	}
}

func TestTheForecastIsOneRunMoreThanHalving(t *testing.T) {
	g := NewWithT(t)
	for builds := 2; builds <= 65; builds++ {
		g.Expect(searchOf(builds).Forecast().Need.Runs).To(Equal(1+bits.Len(uint(builds-1))), "%d builds", builds)
	}
	s := searchOf(16)
	g.Expect(s.Forecast().Text()).To(ContainSubstring("over 16 builds, from 4.17.0 to 4.17.15\nit needs at most 5 runs, each"))
	s.Parallel = 4
	g.Expect(s.Forecast().Text()).To(ContainSubstring("at most 7 runs in 2 rounds"))
}

func TestASearchThatIsStartedAgainRepeatsNoRun(t *testing.T) {
	g := NewWithT(t)
	for first := 1; first < 16; first++ {
		for stop := 1; stop < 5; stop++ {
			l, stopped, again := brokenFrom(first, nil), searchOf(16), searchOf(16)
			stopped.MaxRuns = stop
			g.Expect(l.search(t, stopped)).
				To(And(HaveField("Verdict", report.Error), HaveField("Reason", ContainSubstring("run the same command again"))))
			for _, run := range l.runs {
				g.Expect(again.Learn(run)).To(BeTrue())
			}
			g.Expect(again.Forecast().Need.Runs).To(Equal(5 - stop))
			g.Expect(l.search(t, again)).To(blames(first))
			g.Expect(l.tried).To(HaveLen(5))
		}
	}
}

func TestWhatAKillLeavesIsNotLearnt(t *testing.T) {
	g, s := NewWithT(t), searchOf(16)
	filtered, cutShort := runOf(3, passes), runOf(15, "dns")
	filtered.Partial, cutShort.Partial = true, true
	for _, run := range []results.Run{runOf(3, errs), runOf(3, failsInstall), runOf(16, passes), filtered, cutShort, {}} {
		g.Expect(s.Learn(run)).To(BeFalse())
	}
}

func TestANeighbourIsTriedAfterAnErrorOrAnotherFailure(t *testing.T) {
	for _, ending := range []string{errs, "dns", failsInstall} {
		for _, first := range []int{3, 12} {
			g, l := NewWithT(t), brokenFrom(first, map[int]string{7: ending})
			g.Expect(l.search(t, searchOf(16))).To(blames(first), ending)
			g.Expect(l.tried[:3]).To(Equal([]int{15, 7, 8}))
		}
	}
}

func TestBuildsWithNoAnswerLeaveARange(t *testing.T) {
	g, l := NewWithT(t), brokenFrom(7, map[int]string{6: errs, 7: "dns"})

	answer := l.search(t, searchOf(16))

	g.Expect(answer).To(And(HaveField("Verdict", report.Error), HaveField("LastGood", name(5)), HaveField("FirstBad", name(8))))
	g.Expect(answer.Suspects).To(Equal([]string{name(6), name(7), name(8)}))
	g.Expect(answer.Builds[6]).To(And(HaveField("Outcome", NoAnswer), HaveField("Dirs", HaveLen(2))))
	g.Expect(answer.Builds[7]).To(And(HaveField("Outcome", OtherFailure), HaveField("Dirs", HaveLen(1))))
	g.Expect(answer.Text()).To(And(
		ContainSubstring("first bad build: one of the 3 from 4.17.6 to 4.17.8\n"),
		ContainSubstring("no quota"), ContainSubstring("Deployment/a/dns")))
}

func TestAnErrorThatPassesLeavesNoRange(t *testing.T) {
	l := brokenFrom(8, nil)
	steady := l.ending
	l.ending = func(patch, earlier int) string {
		if earlier == 0 && (patch == 7 || patch == 15) {
			return errs
		}
		return steady(patch, earlier)
	}
	NewWithT(t).Expect(l.search(t, searchOf(16))).To(blames(8))
}

func TestABrokenStretchIsJumpedOver(t *testing.T) {
	broken := map[int]string{}
	for patch := 20; patch < 45; patch++ {
		broken[patch] = "dns"
	}
	for _, first := range []int{5, 55} {
		NewWithT(t).Expect(brokenFrom(first, broken).search(t, searchOf(64))).
			To(And(blames(first), HaveField("Runs", BeNumerically("<=", 10))))
	}
	// The first bad build is among the broken ones, and only the limit ends the search.
	NewWithT(t).Expect(brokenFrom(30, broken).search(t, searchOf(64))).To(And(
		HaveField("Verdict", report.Error), HaveField("Runs", 7+spareRuns), HaveField("Suspects", ContainElement(name(30)))))
}

func TestTheSameCauseCountsBesideAnother(t *testing.T) {
	s, both := searchOf(3), runOf(1, "dns")
	both.Causes = append(both.Causes, runOf(1, bug).Causes...)
	for _, run := range []results.Run{runOf(0, passes), both, runOf(2, bug), runOf(2, bug), runOf(2, "etcd")} {
		s.Learn(run)
	}
	NewWithT(t).Expect(brokenFrom(0, nil).search(t, s)).To(And(blames(1), HaveField("Runs", 0)))
}

func TestEndsThatAreNotAsToldBlameNoBuild(t *testing.T) {
	for _, c := range []struct {
		lab     *lab
		verdict report.Verdict
		reason  string
		runs    int
	}{
		{brokenFrom(16, nil), report.Failed, "the bad build 4.17.15 passed 1 time and never failed", 1},
		{brokenFrom(0, nil), report.Failed, "the good build 4.17.0 fails for the same cause", 5},
		{brokenFrom(3, map[int]string{15: errs}), report.Error, "no failure to look for: no quota", 2},
		{brokenFrom(3, map[int]string{15: failsInstall}), report.Error, "it failed before the hop", 2},
	} {
		NewWithT(t).Expect(c.lab.search(t, searchOf(16))).
			To(And(HaveField("Verdict", c.verdict), HaveField("Reason", ContainSubstring(c.reason)),
				HaveField("Runs", c.runs), HaveField("LastGood", ""), HaveField("Suspects", BeEmpty())))
	}
}

func TestAGoodBuildThatCannotBeRunIsTakenOnTrust(t *testing.T) {
	g, s, l := NewWithT(t), searchOf(17), brokenFrom(1, nil)
	s.Builds[0].Unusable = errors.New("the hop starts from it")
	g.Expect(s.Forecast().Need.Runs).To(Equal(5))
	g.Expect(l.search(t, s)).To(And(blames(1), HaveField("Notes", ConsistOf(HaveSuffix("no run has shown that: the hop starts from it")))))
	g.Expect(l.tried).NotTo(ContainElement(0))
}

func TestRepeatFindsAFlakyBug(t *testing.T) {
	g := NewWithT(t)
	flaky := func(patch, earlier int) string {
		if patch >= 5 && earlier%3 == patch%3 {
			return bug
		}
		return passes
	}
	g.Expect((&lab{ending: flaky}).search(t, searchOf(16))).NotTo(blames(5))
	for _, parallel := range []int{1, 2, 6} {
		s := searchOf(16)
		s.Repeat, s.Parallel = 3, parallel
		g.Expect((&lab{ending: flaky}).search(t, s)).To(And(blames(5), HaveField("Notes", BeEmpty())))
	}
}

func TestSignsOfAFlakyBugAreNoted(t *testing.T) {
	s := searchOf(16)
	for _, run := range []results.Run{runOf(2, bug), runOf(8, passes), runOf(9, passes), runOf(9, bug)} {
		s.Learn(run)
	}
	NewWithT(t).Expect(brokenFrom(2, nil).search(t, s)).To(And(blames(9), HaveField("Notes", HaveExactElements(
		HavePrefix("the older 4.17.2 failed for the same cause"), HavePrefix("4.17.9 both passed and failed")))))
}

func TestAnInterruptionOrALostClusterEndsTheSearch(t *testing.T) {
	g, l := NewWithT(t), brokenFrom(3, nil)
	ctx, interrupt := context.WithCancel(t.Context())
	answer := searchOf(16).Run(ctx, func(ctx context.Context, builds []release.Release) ([]results.Run, error) {
		if len(l.tried) == 1 {
			interrupt()
		}
		return l.run(ctx, builds)
	}, func(string) {})
	g.Expect(answer).To(And(HaveField("Reason", ContainSubstring("interrupted")), HaveField("Runs", 2), HaveField("Suspects", HaveLen(7))))

	// Even the run that settles the search gives no success if its cluster stays.
	s := searchOf(2)
	s.Learn(runOf(0, passes))
	answer = s.Run(t.Context(), func(context.Context, []release.Release) ([]results.Run, error) {
		return []results.Run{runOf(1, bug)}, errors.New("cluster a may still exist")
	}, func(string) {})
	g.Expect(answer).To(And(HaveField("Verdict", report.Error),
		HaveField("Reason", "cluster a may still exist"), HaveField("FirstBad", name(1))))
}
