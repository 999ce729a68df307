package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/hopcheck/hopcheck/cli/internal/bisect"
	"github.com/hopcheck/hopcheck/cli/internal/history"
)

const sixteenBuilds = " --good 4.17.1 --bad 4.17.16 --builds builds.txt"

// writeBisectInputs writes 16 builds, and a scenario for the smallest cluster that fails from 4.17.11 on.
func (u *user) writeBisectInputs() {
	var builds strings.Builder
	for patch := 1; patch <= 16; patch++ {
		fmt.Fprintf(&builds, "4.17.%d\n", patch)
	}
	u.write("builds.txt", builds.String())
	u.write("fault.yaml", "apiVersion: hopcheck/v1\nsince: 4.17.11\nmechanisms: {unsignedUpdates: true}\n")
	u.write("small.yaml", `apiVersion: hopcheck/v1
cluster: {topology: single-node}
workloads: {skip: true}
timings: {confirm: 1s}
from: 4.17.0
path: [latest]
`)
}

func (u *user) bisect(code int, args string) (answer bisect.Answer, stderr string) {
	u.t.Helper()
	stdout, stderr := u.hopcheck(code, "bisect -o json "+args)
	u.Expect(json.Unmarshal([]byte(stdout), &answer)).To(Succeed())
	return answer, stderr
}

func TestBisectSaysFirstWhatItNeeds(t *testing.T) {
	u := newUser(t)
	u.writeBisectInputs()
	controller := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(response, `{"tags": [{"name": "4.17.16"}, {"name": "4.17.9"}, {"name": "4.17.1"}]}`)
	}))
	defer controller.Close()
	for flags, want := range map[string]string{
		"": "at most 5 runs, each",
		"--builds " + controller.URL + "/releasestream/4-stable": "over 3 builds",
	} {
		stdout, _ := u.hopcheck(0, "bisect small.yaml --dry-run"+sixteenBuilds+" "+flags)
		u.Expect(stdout).To(ContainSubstring(want))
	}
	u.Expect(os.ReadDir(u.dir)).To(HaveLen(3))

	for flags, want := range map[string]string{
		"small.yaml --provider kubeconfig": "local, kind, installer",
		"small.yaml --from 4.17.16":        "cannot be run on the bad build 4.17.16",
		"small.yaml --history gone":        "name a folder of results",
		"nightly":                          "choose one with --cell",
	} {
		_, stderr := u.hopcheck(2, "bisect"+sixteenBuilds+" "+flags)
		u.Expect(stderr).To(ContainSubstring(want))
	}
}

func TestBisectFindsTheFirstBadBuildAfterAKill(t *testing.T) {
	long(t)
	u := withClusters(t)
	u.writeBisectInputs()
	const search = "small.yaml --fault fault.yaml" + sixteenBuilds
	found := And(HaveField("LastGood", "4.17.10"), HaveField("FirstBad", "4.17.11"))

	killed := u.start("bisect " + search)
	u.Eventually(killed.Err, patience).Should(gbytes.Say(`(?s)at most 5 runs.*run 3: .*starting local cluster`))
	u.exitCode(killed.Kill())
	answer, _ := u.bisect(0, search)

	u.Expect(answer).To(And(found, HaveField("Runs", 3)))
	u.Expect(root(answer.Causes)).To(Equal("ClusterVersion/version"))
	u.Expect(filepath.Glob(filepath.Join(u.dir, "_artifacts/bisect/small/*/*/small/result.json"))).To(HaveLen(5))

	var past history.History
	stdout, _ := u.hopcheck(0, "history -o json _artifacts")
	u.Expect(json.Unmarshal([]byte(stdout), &past)).To(Succeed())
	u.Expect(past.Rows).To(ConsistOf(found))

	answer, _ = u.bisect(0, search+" --artifacts again --history _artifacts")
	u.Expect(answer).To(And(found, HaveField("Runs", 0)))
	stdout, stderr := u.hopcheck(0, "bisect small.yaml --dry-run --history _artifacts"+sixteenBuilds)
	u.Expect(stdout).To(ContainSubstring("at most 5 runs"))
	u.Expect(stderr).To(ContainSubstring("leaving out 5 results with a difference in faults"))
}

// withCloud gives a search whose clusters are files in the folder cloud. Their install fails, or with the file hang never ends.
func withCloud(t *testing.T) (u *user, search string) {
	long(t)
	u = withClusters(t)
	u.writeBisectInputs()
	u.Expect(os.Mkdir(filepath.Join(u.dir, "cloud"), 0o700)).To(Succeed())
	t.Cleanup(func() { u.Expect(u.cloud()).To(BeEmpty()) })
	u.write("cloud.yaml", installerHeader+`tool: commands
create: [sh, -c, 'touch "cloud/$0"; test -e hang && exec sleep 900', "{{.Name}}"]
destroy: [sh, -c, 'test ! -e locked && rm -f "cloud/$0"', "{{.Name}}"]
`)
	return u, "small.yaml --installer cloud.yaml" + sixteenBuilds
}

func (u *user) cloud() ([]string, error) { return filepath.Glob(filepath.Join(u.dir, "cloud", "*")) }

// children gives the processes that one has started.
func (u *user) children(pid int) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list) // a thread may have ended
		for word := range strings.FieldsSeq(string(text)) {
			child, err := strconv.Atoi(word)
			u.Expect(err).NotTo(HaveOccurred())
			pids = append(pids, child)
		}
	}
	return pids
}

func TestBisectRemovesItsClustersWhenItIsStopped(t *testing.T) {
	u, search := withCloud(t)
	u.write("hang", "")
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		session := u.start("bisect --parallel 2 " + search)
		u.Eventually(u.cloud, patience).Should(HaveLen(2))
		_, stderr := u.hopcheck(2, "bisect "+search)
		u.Expect(stderr).To(ContainSubstring("another hopcheck is bisecting"))
		u.exitCode(session.Signal(signal))
		if signal == syscall.SIGINT {
			u.Expect(u.cloud()).To(BeEmpty())
		}
		u.Eventually(u.leftovers, patience).Should(BeEmpty())
	}
}

func TestBisectRemovesTheClusterOfARunThatWasKilledWithIt(t *testing.T) {
	u, search := withCloud(t)
	u.write("hang", "")
	session := u.start("bisect " + search)
	u.Eventually(u.cloud, patience).Should(HaveLen(1))
	session.Signal(syscall.SIGSTOP)
	runs := u.children(session.Command.Process.Pid)
	u.Expect(runs).To(HaveLen(1))
	u.Expect(syscall.Kill(runs[0], syscall.SIGKILL)).To(Succeed())
	u.exitCode(session.Kill())
	u.Expect(u.cloud()).To(HaveLen(1))
	u.Expect(os.Remove(filepath.Join(u.dir, "hang"))).To(Succeed())

	answer, stderr := u.bisect(3, search)

	u.Expect(stderr).To(ContainSubstring("which a run has left behind"))
	u.Expect(answer).To(And(HaveField("Runs", 2), HaveField("Reason", ContainSubstring("no failure to look for"))))
}

func TestBisectMakesNoMoreClustersWhileOneCannotBeRemoved(t *testing.T) {
	u, search := withCloud(t)
	u.write("locked", "")
	answer, _ := u.bisect(3, search)
	u.Expect(answer).To(And(HaveField("Runs", 1), HaveField("Reason", ContainSubstring("hopcheck cluster down"))))
	u.hopcheck(3, "bisect "+search)
	u.Expect(u.cloud()).To(HaveLen(1))

	u.Expect(os.Remove(filepath.Join(u.dir, "locked"))).To(Succeed())
	u.bisect(3, search+" --max-runs 1")
}
