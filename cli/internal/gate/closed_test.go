package gate

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
)

type change = func(*report.Result)

// entry is one result in a folder of nights.
type entry struct {
	scenario string
	daysAgo  int
	changes  []change
}

func night(daysAgo int, scenario string, changes ...change) entry {
	return entry{scenario, daysAgo, changes}
}

func inBatch(r *report.Result) { r.Batch = []string{"a", "b"} }
func partial(r *report.Result) { r.Partial = true }
func noStart(r *report.Result) { r.Start = report.Hop{} }

func unobserved(r *report.Result) { r.Hops[0].UnobservedSeconds = r.Hops[0].Seconds }

func from(requested, version string) change {
	return func(r *report.Result) { r.Start = report.Hop{Requested: requested, Version: version} }
}

func startedAt(offset time.Duration) change {
	return func(r *report.Result) { r.Started = sample.Now().Add(offset) }
}

func ending(how report.Ending) change {
	return func(r *report.Result) { r.Hops[0].Ending = how }
}

func TestTheGateVouchesOnlyForWhatResultsShow(t *testing.T) {
	const (
		candidate = "candidate: 4.17.5\n" + waiver
		from416   = "required: [{from: 4.16}]"
		all       = "required: ['*']"
	)
	dns, bug, older := crash("dns"), crash("etcd"), from("4.15", "4.15.9")
	notBegun := func(r *report.Result) { r.Hops[0] = report.Hop{Requested: "4.17.5"} }
	firstOfTwo := func(r *report.Result) {
		r.Hops = []report.Hop{{Requested: "4.16.21", Version: "4.16.21", Ending: report.Proven}, {Requested: "4.17.5"}}
	}
	notAccepted := func(r *report.Result) { r.Checks[0].Status = report.CheckFailed }
	unmet := func(r *report.Result) { r.Hops[0].Goals[0].State = converge.Unmet }
	skipped := func(r *report.Result) { r.Checks[0].Status = report.CheckSkipped }
	sayPassed := func(r *report.Result) { r.Verdict = report.Passed }
	slow := func(r *report.Result) { r.Hops[0].Seconds *= 2 }
	for name, test := range map[string]struct {
		entries        []entry
		policy, blocks string
	}{
		"waived before the first hop":  {[]entry{night(0, "a", dns, notBegun)}, candidate, "cut short"},
		"waived in the first of two":   {[]entry{night(0, "a", dns, firstOfTwo)}, candidate, "cut short"},
		"waived at the preflight":      {[]entry{night(0, "a", dns, ending(report.Blocked))}, candidate, "cut short"},
		"waived, and never accepted":   {[]entry{night(0, "a", dns, ending(report.Proven), notAccepted)}, candidate, "cut short"},
		"waived, and slower than ever": {[]entry{night(1, "a"), night(0, "a", dns, slow)}, "duration: {}\n" + waiver, "failed"},

		"a lost shard of any start": {[]entry{night(0, "a", inBatch)}, from416, "missing"},
		"an error of any start":     {[]entry{night(0, "a"), night(0, "b", errored, noStart)}, from416, "error"},
		"an error of the same minor": {
			[]entry{night(0, "a"), night(0, "b", errored, from("4.16", ""))}, "required: [{from: 4.16.20}]", "error",
		},
		"an error of another start":  {[]entry{night(0, "a"), night(0, "b", errored, older)}, from416, ""},
		"an error that is made good": {[]entry{night(1, "a", errored, noStart), night(0, "a")}, from416, ""},

		"yesterday for tonight":    {[]entry{night(1, "a", inBatch), night(1, "b", inBatch), night(0, "a", inBatch)}, all, "missing"},
		"only yesterday's other":   {[]entry{night(1, "b", inBatch), night(0, "a", inBatch)}, "", "missing"},
		"yesterday's loss is over": {[]entry{night(1, "a", inBatch), night(0, "a", inBatch), night(0, "b", inBatch)}, all, ""},
		"a shard that queued":      {[]entry{night(0, "a", inBatch, startedAt(-3*time.Hour)), night(0, "b", inBatch)}, all, ""},
		"a loss, run by itself":    {[]entry{night(1, "a", inBatch), night(0, "b")}, all, ""},
		"a loss minutes after a whole batch": {[]entry{
			night(1, "a", inBatch, startedAt(-2*time.Minute)), night(1, "b", inBatch, startedAt(-time.Minute)), night(0, "a", inBatch),
		}, all, "missing"},

		"a second path, failed and old":       {[]entry{night(3, "a", bug, older), night(0, "a")}, "maxAge: 48h", "stale"},
		"a second path, failed in simulation": {[]entry{night(1, "a", bug, older, simulated), night(0, "a")}, all, "wrong evidence"},
		"a later failure in simulation":       {[]entry{night(1, "a"), night(0, "a", bug, simulated)}, all, "wrong evidence"},
		"a later pass in simulation":          {[]entry{night(1, "a"), night(0, "a", simulated)}, all, ""},
		"a failure from another patch":        {[]entry{night(1, "a", bug, from("4.16", "4.16.3")), night(0, "a")}, from416, "failed"},
		"an old pass from another patch":      {[]entry{night(9, "a", from("4.16", "4.16.3")), night(0, "a")}, "maxAge: 48h", ""},
		"a pass a little in the future":       {[]entry{night(1, "a", bug), night(0, "a", startedAt(150*time.Minute))}, all, "failed"},
		"a pass in the same second": {
			[]entry{night(1, "a", bug, startedAt(0)), night(0, "a", startedAt(time.Second/2))}, all, "failed",
		},

		"passed, with an unmet goal":    {[]entry{night(0, "a", unmet)}, "", "unreadable"},
		"passed, with no goals":         {[]entry{night(0, "a", func(r *report.Result) { r.Hops[0].Goals = nil })}, "", "unreadable"},
		"passed, with a blocking cause": {[]entry{night(0, "a", bug, sayPassed)}, "", "unreadable"},
		"passed, with no checks":        {[]entry{night(0, "a", func(r *report.Result) { r.Checks = nil })}, "", "unreadable"},
		"passed, with checks skipped":   {[]entry{night(0, "a", skipped)}, "", "unreadable"},
		"passed, and never observed":    {[]entry{night(0, "a", unobserved)}, "", "cut short"},
		"unreadable, and named":         {[]entry{night(1, "a"), night(0, "a", unmet)}, "required: [a]\ninforming: ['*']", "unreadable"},
	} {
		t.Run(name, func(t *testing.T) {
			n := nights{NewWithT(t), t.TempDir()}
			for _, e := range test.entries {
				n.add(e.scenario, e.daysAgo, e.changes...)
			}
			n.expectBlocks(test.policy, test.blocks)
		})
	}
}

func TestARowShowsWhatQualifiesItsRun(t *testing.T) {
	n := nights{NewWithT(t), t.TempDir()}
	n.add("a", 0, func(r *report.Result) {
		r.Notes = []string{"Kubernetes 1.30 ran in its place"}
		r.Hops[0].UnobservedSeconds = 60
	})

	for _, format := range []string{"text", "markdown", "html", "json"} {
		text, err := n.decide("").Render(format, n.dir)
		n.Expect(string(text), err).To(And(ContainSubstring("ran in its place"), ContainSubstring("went unobserved")), format)
	}
}

// randomNights gives three nights of one batch, oldest first, in which most results are good.
func randomNights(random *rand.Rand, blemishes []change) (runs []results.Run) {
	names := []string{"a", "b", "c"}
	starts := []change{from("4.16", "4.16.20"), from("4.16", "4.16.20"), from("4.16", "4.16.3"), from("4.15", "4.15.9")}
	for daysAgo := 2; daysAgo >= 0; daysAgo-- {
		for i, name := range names {
			result := resultOf(name, daysAgo, starts[random.IntN(len(starts))])
			result.Batch = names
			result.Started = result.Started.Add(time.Duration(i) * time.Minute)
			if random.IntN(5) == 0 {
				blemishes[random.IntN(len(blemishes))](&result)
			}
			runs = append(runs, results.Run{Result: result, Dir: result.Started.String() + name})
		}
	}
	return runs
}

func TestNothingWorseOpensAClosedGate(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(14, 1))
	waivers := []Waiver{{Object: "Pod/a/dns*", Link: "https://b.test/1", Expires: "2999-01-01"}}
	policies := []*Policy{
		nil,
		{Waivers: waivers},
		{Candidate: "4.17.5", MaxAge: 36 * time.Hour, Waivers: waivers},
		{Required: []Selector{{From: "4.16"}}, Waivers: waivers},
		{Required: []Selector{{Scenario: "a"}, {Scenario: "b"}}},
		{Informing: []Selector{{Scenario: "c"}, {From: "4.15"}}},
	}
	failed := func(r *report.Result) {
		if r.Verdict == report.Passed {
			crash("dns")(r)
		}
	}
	early := func(r *report.Result) {
		r.Verdict, r.Hops = report.Failed, []report.Hop{{Requested: "4.17"}}
	}
	noAnswer := func(r *report.Result) { r.Verdict = report.Error }
	worsenings := []change{failed, crash("etcd"), early, noAnswer, partial, simulated, unobserved}
	isOpen := func(policy *Policy, runs []results.Run) bool {
		return Decide(policy, "", Input{Runs: runs}, sample.Now().Add(2*time.Hour)).Verdict == report.Passed
	}
	open := 0
	const rounds = 300
	for round := range rounds {
		policy, runs := policies[round%len(policies)], randomNights(random, worsenings)
		if isOpen(policy, runs) {
			open++
			continue
		}
		for i, run := range runs {
			if tonight := !run.Started.Before(sample.Now()); tonight {
				g.Expect(isOpen(policy, slices.Delete(slices.Clone(runs), i, i+1))).To(BeFalse(), "round %d without %s", round, run.Dir)
			}
			worse, how := slices.Clone(runs), random.IntN(len(worsenings))
			worse[i].Hops = slices.Clone(run.Hops)
			worsenings[how](&worse[i].Result)
			g.Expect(isOpen(policy, worse)).To(BeFalse(), "round %d with change %d to %s", round, how, run.Dir)
		}
	}
	g.Expect(open).To(BeNumerically("~", rounds/2, rounds*0.4), "the rounds must hold both answers")
}
