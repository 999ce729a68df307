package cli

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/hopcheck/hopcheck/cli/internal/minimize"
	"github.com/hopcheck/hopcheck/cli/internal/stuck"
	"github.com/hopcheck/hopcheck/internal/testing/corpus"
)

// minimizeTightPDB gives the scenario for a real must-gather to which a customer's database is added.
func (u *user) minimizeTightPDB() string {
	captures := corpus.Path(u.t, "captures", "mg-4.18-ci") + " " + u.write("shop.yaml", customerDatabase)
	stdout, _ := u.hopcheck(0, "repro --minimize "+captures)
	u.Expect(strings.Count(stdout, "\n")).To(BeNumerically("<", 60), stdout)
	return stdout
}

func TestAMustGatherMinimizesToItsPDB(t *testing.T) {
	long(t)
	u := withClusters(t)
	text := u.minimizeTightPDB()
	u.Expect(text).NotTo(ContainSubstring("hunter2"))

	stdout, _ := u.hopcheck(1, "run "+u.write("bug.yaml", text))
	u.expectCause("bug", stdout, "PodDisruptionBudget/shop/db")

	u.hopcheck(0, "run "+u.write("fixed.yaml", strings.Replace(text, "minAvailable: 1", "maxUnavailable: 1", 1)))
}

func BenchmarkMinimize(b *testing.B) {
	u := newUser(b)
	for b.Loop() {
		u.Expect(u.minimizeTightPDB()).To(ContainSubstring("fails on PodDisruptionBudget/shop/db"))
	}
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/run")
}

func (u *user) saveStuck(name string) string {
	u.Expect(stuck.Cases()[name].Snapshot().Save(filepath.Join(u.dir, name), nil)).To(Succeed())
	return name
}

func (u *user) minimize(code int, args string) (answer minimize.Answer) {
	u.t.Helper()
	stdout, stderr := u.hopcheck(code, "repro --minimize -o json "+args)
	u.t.Log(stderr)
	u.Expect(json.Unmarshal([]byte(stdout), &answer)).To(Succeed())
	return answer
}

func TestEveryKindOfCauseIsMinimized(t *testing.T) {
	long(t)
	for name, c := range stuck.Cases() {
		t.Run(name, func(t *testing.T) {
			u := withClusters(t)
			answer := u.minimize(0, "--stall 15s "+u.saveStuck(name))
			u.Expect(root(answer.Causes)).To(HavePrefix(c.Root))
		})
	}
}

func TestTheAnonymizedScenarioIsTheOneThatIsProved(t *testing.T) {
	long(t)
	u := withClusters(t)
	answer := u.minimize(0, "--anonymize "+u.saveStuck("pinned-pods"))
	u.Expect(root(answer.Causes)).To(Equal("Deployment/namespace-1/deployment-1"))
	u.Expect(answer.Scenario).NotTo(ContainSubstring(stuck.Customer))
}

func TestAStoppedSearchLeavesNoCluster(t *testing.T) {
	long(t)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			u := withClusters(t)
			u.env = []string{"TMPDIR=" + u.dir}
			search := u.start("repro --minimize " + u.saveStuck("pdb"))
			u.Eventually(search.Err, patience).Should(gbytes.Say("run 1: "))
			u.Eventually(u.leftovers, patience).Should(ContainElement(ContainSubstring("kube-scheduler")))

			search.Signal(signal)

			u.Expect(u.exitCode(search)).To(BeElementOf(3, 128+int(syscall.SIGKILL)))
			u.Expect(search.Out.Contents()).To(BeEmpty())
			u.Eventually(u.leftovers, patience).Should(BeEmpty())
		})
	}
}

func TestMinimizeSaysWhyItCannot(t *testing.T) {
	u := newUser(t)
	capture := corpus.Path(t, "captures", "mg-4.9-metal")

	stdout, stderr := u.hopcheck(3, "repro --minimize "+capture)
	u.Expect(stdout).To(BeEmpty())
	u.Expect(stderr).To(ContainSubstring("install-b8pzk [install-plan-failed] cannot be reproduced: it depends on an operator's bundle"))

	_, stderr = u.hopcheck(2, "repro --minimize --keep "+capture)
	u.Expect(stderr).To(ContainSubstring("--keep does not go with it"))
}
