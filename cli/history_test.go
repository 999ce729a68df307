package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/cli/internal/history"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/runfolder"
)

// writeRun fills a run's folder with a result that the first release wrote, as if it were another scenario's for another build.
func (u *user) writeRun(dir string, verdict report.Verdict, build string, started time.Time) {
	u.t.Helper()
	var result report.Result
	data, err := os.ReadFile(repositoryFile("fixtures/testdata/cfb8c80/" + string(verdict) + "/result.json"))
	u.Expect(json.Unmarshal(data, &result), err).To(Succeed())
	result.Scenario = filepath.Base(dir)
	result.Topology = ""
	result.Platform = ""
	result.Faults = nil
	result.Started = started
	result.Hops[0].Requested = build
	result.Hops[0].Version = build
	result.Hops[0].Image = ""
	data, err = json.MarshalIndent(result, "", "  ")
	u.Expect(os.MkdirAll(filepath.Join(u.dir, dir), 0o700), err).To(Succeed())
	u.write(filepath.Join(dir, runfolder.Result), string(data))
	u.write(filepath.Join(dir, runfolder.Summary), build)
}

func daysAgo(days int) time.Time { return time.Now().AddDate(0, 0, -days).Add(-time.Hour) }

func TestHistoryAndTheGateNameTheSameBuild(t *testing.T) {
	u := newUser(t)
	u.writeRun("nights/1/minor", report.Passed, "4.17.9", daysAgo(2))
	u.writeRun("nights/2/minor", report.Failed, "4.17.10", daysAgo(1))
	u.writeRun("nights/3/minor", report.Failed, "4.17.11", daysAgo(0))

	stdout, _ := u.hopcheck(0, "history nights nights/3 -o json --reports nights")
	var answer struct {
		Rows []struct{ Scenario, LastGood, FirstBad string }
	}
	u.Expect(json.Unmarshal([]byte(stdout), &answer)).To(Succeed())
	u.Expect(answer.Rows).
		To(ConsistOf(And(HaveField("Scenario", "minor"), HaveField("LastGood", "4.17.9"), HaveField("FirstBad", "4.17.10"))))
	u.Expect(string(u.read("nights/history-summary.html"))).To(ContainSubstring(`href="./2/minor/hopcheck-summary.html"`))

	stdout, _ = u.hopcheck(1, "gate nights/3 --history nights")
	u.Expect(stdout).To(And(ContainSubstring("first bad build 4.17.10, last good 4.17.9"), ContainSubstring("the only required result")))
}

func TestHistoryNeedsResults(t *testing.T) {
	u := newUser(t)
	for line, message := range map[string]string{
		"history .":               "there is no result.json in or below .",
		"history typo":            "typo: no such file or directory; name a folder of results",
		"gate . --history absent": "absent: no such file or directory",
	} {
		_, stderr := u.hopcheck(2, line)
		u.Expect(stderr).To(ContainSubstring(message))
	}
	u.write(runfolder.Result, "{")
	_, stderr := u.hopcheck(2, "history .")
	u.Expect(stderr).To(ContainSubstring("no result can be read: result.json"))
}

// BenchmarkHistory reads 200 nights of 50 scenarios, and writes every format. Every tenth scenario breaks halfway.
func BenchmarkHistory(b *testing.B) {
	const nights, scenarios = 200, 50
	u := newUser(b)
	for night := range nights {
		for scenario := range scenarios {
			verdict := report.Passed
			if scenario%10 == 0 && night >= nights/2 {
				verdict = report.Failed
			}
			u.writeRun(fmt.Sprintf("nights/%d/s%d", night, scenario), verdict, fmt.Sprint("4.17.", night), daysAgo(nights-night))
		}
	}
	for b.Loop() {
		session := u.start("history nights --reports nights")
		stdout, _ := u.finish(session, 0)
		u.Expect(stdout).To(ContainSubstring(fmt.Sprintf("10000 runs on 50 paths: 5 %s, 45 passing", history.StillFailing)))
		b.ReportMetric(peakMiB(session), "MiB")
		process := session.Command.ProcessState
		b.ReportMetric((process.UserTime() + process.SystemTime()).Seconds(), "cpu-s")
	}
}
