package gate

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/atomicfile"
	"github.com/hopcheck/hopcheck/internal/junitname"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/testing/browser"
)

// nights is a folder of results.
type nights struct {
	*WithT
	dir string
}

func resultOf(name string, daysAgo int, changes ...func(*report.Result)) report.Result {
	result := report.Result{
		SchemaVersion: 1, Scenario: name, Verdict: report.Passed, Evidence: report.OpenShift, Started: sample.Now().AddDate(0, 0, -daysAgo),
		Start: report.Hop{Requested: "4.16", Version: "4.16.20"},
		Hops: []report.Hop{{
			Requested: "4.17", From: "4.16.20", Version: "4.17.5", Image: sample.Image, Ending: report.Reached, Seconds: 3600,
			Goals:      converge.Results{{Goal: converge.Version, State: converge.Met}},
			Disruption: []report.Disruption{{Backend: "api", Connection: "new", Seconds: 2, SampledSeconds: 3600}},
		}},
		Checks: []report.Check{
			{Name: junitname.Acknowledged, Status: report.CheckPassed}, {Name: junitname.Finished, Status: report.CheckPassed},
		},
	}
	for _, change := range changes {
		change(&result)
	}
	return result
}

func (n nights) add(name string, daysAgo int, changes ...func(*report.Result)) string {
	result := resultOf(name, daysAgo, changes...)
	dir := filepath.Join(n.dir, fmt.Sprint("night #", daysAgo), name)
	data, err := json.Marshal(result)
	n.Expect(err).NotTo(HaveOccurred())
	n.Expect(atomicfile.Write(dir, map[string][]byte{runfolder.Result: data, runfolder.JUnit: nil, runfolder.Summary: nil})).To(Succeed())
	return dir
}

func (n nights) decide(policyText string) Decision {
	var policy *Policy
	if policyText != "" {
		path := filepath.Join(n.dir, "policy.yaml")
		var err error
		n.Expect(os.WriteFile(path, []byte("apiVersion: hopcheck/v1\n"+policyText), 0o600)).To(Succeed())
		policy, err = LoadPolicy(path)
		n.Expect(err).NotTo(HaveOccurred())
	}
	return Decide(policy, "", Read([]string{n.dir}, nil), sample.Now().Add(2*time.Hour))
}

// expectBlocks expects that every row which closes the gate has this status, or with "" that the gate is open.
func (n nights) expectBlocks(policy, status string) {
	decision, blocks := n.decide(policy), map[Status]bool{}
	for _, row := range decision.Rows {
		if row.Blocks() {
			blocks[row.Status] = true
		}
	}
	if status == "" {
		n.Expect(decision.Verdict).To(Equal(report.Passed), "%v", decision.Rows)
		return
	}
	n.Expect(blocks).To(Equal(map[Status]bool{Status(status): true}), "%v", decision.Rows)
	n.Expect(decision.Verdict).To(Equal(report.Failed))
}

const waiver = `waivers: [{object: Pod/a/dns*, link: "https://b.test/1", reason: known, expires: 2025-03-01}]`

func crash(pods ...string) func(*report.Result) {
	return func(r *report.Result) {
		r.Verdict = report.Failed
		for _, pod := range pods {
			r.Causes = append(r.Causes, diagnose.Cause{
				Rule:      "crash",
				Certainty: diagnose.Overdue,
				Blocking:  true,
				Object:    snapshot.Ref{Kind: "Pod", Namespace: "a", Name: pod},
				Summary:   "<b>exits</b>",
			})
		}
	}
}

func errored(r *report.Result) {
	r.Verdict, r.Evidence, r.Hops = report.Error, "", []report.Hop{{Requested: "4.17"}}
}

func simulated(r *report.Result) { r.Evidence = report.Simulated }

func TestDecisions(t *testing.T) {
	one := func(changes ...func(*report.Result)) func(nights) {
		return func(n nights) { n.add("a", 0, changes...) }
	}
	after := func(earlier func(*report.Result), changes ...func(*report.Result)) func(nights) {
		return func(n nights) { n.add("a", 1, earlier); n.add("a", 0, changes...) }
	}
	fine := func(*report.Result) {}
	for name, c := range map[string]struct {
		fill   func(nights)
		policy string
		// blocks is the status of each row that closes the gate.
		blocks string
	}{
		"a real pass":                      {one(), "", ""},
		"an empty folder":                  {func(nights) {}, "", "missing"},
		"only informing results":           {one(), "informing: [a]", "missing"},
		"simulated, without a policy":      {one(simulated), "", "wrong evidence"},
		"simulated, where allowed":         {one(simulated), "required: [{scenario: a, evidence: [simulated]}]", ""},
		"simulated cannot supersede":       {after(crash("x"), simulated), "required: [a]", "failed"},
		"an old failure, without a policy": {after(crash("x")), "", "failed"},
		"an old failure, with one":         {after(crash("x")), "required: [a]", ""},
		"an error after a pass":            {after(fine, errored), "candidate: 4.17.5", "error"},
		"filtered":                         {one(func(r *report.Result) { r.Partial = true }), "", "cut short"},
		"a pass that contradicts itself":   {one(func(r *report.Result) { r.Hops[0].Ending = report.Stalled }), "", "unreadable"},
		"a later format":                   {one(func(r *report.Result) { r.SchemaVersion = 2 }), "", "unreadable"},
		"a lost result file": {func(n nights) {
			n.add("a", 1)
			n.Expect(os.Remove(n.add("a", 0) + "/result.json")).To(Succeed())
		}, "required: [a]", "unreadable"},
		"a lost shard": {
			one(func(r *report.Result) { r.Batch = []string{"a", "b"} }), "required: ['*']", "missing",
		},
		"a scenario that never ran": {one(), "required: [a, b]", "missing"},
		"a path that never ran":     {one(), "required: [{from: 4.16}, {from: 4.15}]", "missing"},
		"another path hides no failure": {after(func(r *report.Result) {
			crash("x")(r)
			r.Start.Requested = "4.15"
		}), "required: [a]", "failed"},
		"an informing failure": {func(n nights) { n.add("a", 0); n.add("b", 0, crash("x")) }, "informing: [b]", ""},
		"stale":                {func(n nights) { n.add("a", 3) }, "maxAge: 48h", "stale"},
		"from the future":      {func(n nights) { n.add("a", -3) }, "", "stale"},
		"another version":      {one(), "candidate: 4.17.6", "other release"},
		"another image":        {one(), "candidate: " + sample.NextImage, "other release"},
		"the image":            {one(), "candidate: " + sample.Image, ""},
		"a rollback from the candidate": {one(func(r *report.Result) {
			r.Hops[0].Requested, r.Hops[0].Version = "4.16.21", "4.16.20"
		}), "candidate: 4.16.21", ""},
		"a rollback to the candidate": {one(func(r *report.Result) {
			r.Hops[0].Requested, r.Hops[0].Version = "4.16.21", "4.16.20"
		}), "candidate: " + sample.Image, "other release"},
		"too low a pass rate":   {after(errored), "passRate: {runs: 5, percent: 60}", "failed"},
		"enough of a pass rate": {after(errored), "passRate: {runs: 5, percent: 50}", ""},
		"too few runs":          {one(), "passRate: {runs: 5, percent: 50, minRuns: 2}", "failed"},
		"slower": {
			after(func(r *report.Result) { r.Hops[0].Seconds = 2900 }), "duration: {percent: 20}", "failed",
		},
		"slower, within the slack": {
			after(func(r *report.Result) { r.Hops[0].Seconds = 2900 }), "duration: {percent: 20, slack: 15m}", "",
		},
		"more disruption": {after(fine, func(r *report.Result) {
			r.Hops[0].Disruption[0].Seconds = 8
		}), "disruption: {slack: 5s}", "failed"},
		"disruption that was not measured": {
			after(fine, func(r *report.Result) { r.Hops[0].Disruption = nil }), "disruption: {slack: 5s}", "failed",
		},
		"a waiver on its last day":           {one(crash("dns")), waiver, ""},
		"an expired waiver":                  {one(crash("dns")), strings.Replace(waiver, "03-01", "02-28", 1), "failed"},
		"a second bug behind a waived one":   {one(crash("dns", "etcd")), waiver, "failed"},
		"a waived failure, then interrupted": {one(crash("dns"), func(r *report.Result) { r.Partial = true }), waiver, "cut short"},
		"a timeout behind a waived failure": {one(crash("etcd", "dns"), func(r *report.Result) {
			r.Causes[0].Certainty = diagnose.Suspect
		}), waiver, "failed"},
		"a waived failure of an unknown release": {one(crash("dns"), func(r *report.Result) {
			r.Hops[0] = report.Hop{Requested: "latest"}
		}), "candidate: 4.17.5\n" + waiver, "other release"},
		"a waived failure of the candidate": {one(crash("dns"), func(r *report.Result) {
			r.Hops[0].Ending = report.Stalled
		}), "candidate: 4.17.5\n" + waiver, ""},
		"a failure from the future": {func(n nights) { n.add("a", 0); n.add("a", -3, crash("x")) }, "required: [a]", "failed"},
		"a failure behind a link, and a loop": {func(n nights) {
			n.add("a", 0)
			n.Expect(errors.Join(os.Symlink(nights{n.WithT, t.TempDir()}.add("b", 0, crash("x")), n.dir+"/b"),
				os.Symlink(n.dir, n.dir+"/loop"))).To(Succeed())
		}, "", "failed"},
		"a link to a shard that is gone": {func(n nights) {
			n.add("a", 0)
			n.Expect(os.Symlink("gone", n.dir+"/b")).To(Succeed())
		}, "", "unreadable"},
		"a waiver does not excuse an error": {one(errored), strings.Replace(waiver, "object: Pod/a/dns*", "scenario: a", 1), "error"},
	} {
		t.Run(name, func(t *testing.T) {
			n := nights{NewWithT(t), t.TempDir()}
			c.fill(n)
			n.expectBlocks(c.policy, c.blocks)
		})
	}
}

func TestFailuresAreGroupedInEveryFormat(t *testing.T) {
	n := nights{NewWithT(t), t.TempDir()}
	n.add("a", 2, crash("dns-5d9c7b6f4d-x2k9p"))
	n.add("a", 0, crash("dns-7f8b9c5d6c-q7w4z"))
	n.add("b", 0, crash("dns-7f8b9c5d6c-bbbbb"))
	n.add("c", 0, crash("etcd"))
	decision := n.decide("required: ['*']")
	n.Expect(decision.Failures).To(HaveExactElements(
		And(HaveField("New", true), HaveField("Object", "Pod/a/etcd")),
		And(HaveField("New", false), HaveField("Scenarios", ConsistOf("a", "b")), HaveField("FirstSeen", sample.Now().AddDate(0, 0, -2)))))
	for format, want := range map[string]string{
		"text":     "failure seen since 2025-02-27 in a, b: Pod/a/dns*",
		"markdown": "| failed | Pod/a/etcd: &lt;b&gt;exits",
		"junit":    `failures="3"`,
		"json":     `"verdict": "failed"`,
		"html":     "<table",
	} {
		text, err := decision.Render(format, n.dir)
		n.Expect(string(text), err).To(ContainSubstring(want))
		n.Expect(os.WriteFile(filepath.Join(n.dir, Files()[format]), text, 0o600)).To(Succeed())
	}
	var seen struct {
		Links []string
		Bold  int
	}
	browser.Ask(t, filepath.Join(n.dir, Files()["html"]), `return {bold: document.querySelectorAll("b").length,
		links: [...document.querySelectorAll("#grid a")].map(a => decodeURIComponent(a.getAttribute("href")))}`, &seen)
	n.Expect(seen).To(And(HaveField("Bold", 0), HaveField("Links", HaveLen(3))))
	n.Expect(filepath.Join(n.dir, seen.Links[0])).To(BeARegularFile())
}
