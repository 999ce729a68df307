package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/runfolder"
)

// killAt runs a command line until it says something, and gives the line that resumes it.
func (u *user) killAt(said, line string) string {
	u.t.Helper()
	session := u.start(line)
	u.Eventually(session.Err, patience).Should(gbytes.Say(said))
	u.exitCode(session.Kill())
	return line + " --resume"
}

func TestAKilledRunResumes(t *testing.T) {
	needOC(t)
	u := withClusters(t)
	u.up("--version 4.16.20 --topology single-node --workers 2")
	resume := u.killAt(`(?s)requested.*requested`, "run --to 4.16.21,4.17.5 --control-plane-only --kubeconfig "+u.kubeconfig)
	u.Expect(u.result("adhoc")).
		To(And(HaveField("Verdict", report.Error), HaveField("Notes", ContainElement(ContainSubstring("pool worker is paused")))))

	// Every report comes back from the timeline alone, even with its last line torn.
	u.Expect(os.Remove(filepath.Join(u.dir, "_artifacts/adhoc/result.json"))).To(Succeed())
	u.write("_artifacts/adhoc/timeline.jsonl", string(u.read("_artifacts/adhoc/timeline.jsonl"))+`{"at":"20`)
	stdout, _ := u.hopcheck(0, "report _artifacts")
	u.Expect(stdout).To(And(ContainSubstring("4.16.20 → 4.16.21: reached"), ContainSubstring("has not finished")))
	u.Expect(string(u.read("_artifacts/adhoc/" + runfolder.Summary))).To(ContainSubstring(`"name":"kube-apiserver"`))

	_, stderr := u.hopcheck(2, "run --resume --to 4.17.5 --kubeconfig "+u.kubeconfig)
	u.Expect(stderr).To(ContainSubstring("had another path"))
	_, stderr = u.hopcheck(0, resume)
	u.Expect(stderr).NotTo(ContainSubstring("requested"))
	u.Expect(u.history()).To(Equal("4.17.5=Completed 4.16.21=Completed 4.16.20=Completed "))
	result := u.result("adhoc")
	u.Expect(result).To(And(HaveField("Resumed", true), HaveField("Partial", false)))
	u.Expect(result.Notes).To(ConsistOf(`left on the cluster: the channel is "stable-4.17", and was "stable-4.16"`))
	u.Expect(result.Hops[1].UnobservedSeconds).To(BeNumerically(">", 0))
	u.Expect(result.Checks).To(ContainElements(
		And(HaveField("Name", "Operator upgrade etcd"), HaveField("Status", report.CheckPassed)),
		check("Deployment survives [hop 2]", report.CheckPassed, "went unobserved"), check("reboot once [hop 3]", report.CheckPassed, "")))
	u.Expect(strings.Count(string(u.read("_artifacts/adhoc/timeline.jsonl")), `"kind":"unobserved"`)).To(Equal(1))
	u.expectSameReplay(0, "adhoc")
	_, stderr = u.hopcheck(2, resume)
	u.Expect(stderr).To(ContainSubstring("nothing to resume"))
}

func TestObserve(t *testing.T) {
	long(t)
	needOC(t)
	u := withClusters(t)
	u.up("--version 4.16.20 --topology single-node")
	line := "run --observe --kubeconfig " + u.kubeconfig
	stdout, _ := u.hopcheck(3, line+" --timeout 3s")
	u.Expect(stdout).To(ContainSubstring("nothing asked for an update"))

	early := u.start(line)
	u.Eventually(early.Err, patience).Should(gbytes.Say("for something else to ask"))
	u.oc("adm upgrade --to 4.16.22")
	stdout, _ = u.hopcheck(0, line+" --to 4.16.22 --artifacts late")
	u.Expect(stdout).To(And(ContainSubstring("4.16.20 → 4.16.22: reached"), ContainSubstring("had begun before the run")))
	u.finish(early, 0)
	u.Expect(u.result("adhoc").Hops).To(ConsistOf(HaveField("Version", "4.16.22")))
	u.Expect(u.oc("get namespaces -o name")).NotTo(ContainSubstring("hopcheck"))
}
