package cli

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/testing/packed"
)

// expectCause checks that a failed run, each of its reports, its must-gather and its replay all give one root.
func (u *user) expectCause(scenario, stdout, wanted string) {
	u.t.Helper()
	causes := u.result(scenario).Causes
	u.Expect(root(causes)).To(HavePrefix(wanted), "%s", stdout)
	u.Expect(stdout).To(HaveSuffix(causes[0].Headline() + "\n"))
	_, failures := u.junit(scenario)
	// A regression's own assertion names the same object in its own words.
	u.Expect(failures).To(And(ContainElement(HavePrefix(causes[0].Headline())), HaveEach(HavePrefix(causes[0].Object.String()+": "))))
	u.Expect(u.diagnose(1, "_artifacts/"+scenario+"/must-gather").Causes[0]).To(And(
		HaveField("Object", causes[0].Object), HaveField("Rule", causes[0].Rule), HaveField("Certainty", causes[0].Certainty)))
	u.expectSameReplay(1, scenario)
}

func (u *user) artifacts() string {
	var all strings.Builder
	u.Expect(filepath.WalkDir(filepath.Join(u.dir, "_artifacts"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var data []byte
			data, err = packed.ReadFile(path)
			all.Write(data)
		}
		return err
	})).To(Succeed())
	return all.String()
}

// expectSameReplay checks that a run's recording gives the run's own answer.
func (u *user) expectSameReplay(code int, scenario string) {
	u.t.Helper()
	u.hopcheck(code, "replay _artifacts/"+scenario)
	ran, replayed := u.result(scenario), u.result("replays/"+scenario)
	u.Expect(replayed).To(And(HaveField("Verdict", ran.Verdict), HaveField("Replayed", true)))
	u.Expect(root(replayed.Causes)).To(Equal(root(ran.Causes)))
	statuses := func(result report.Result) (lines []string) {
		for _, check := range result.Checks {
			// The timeline and the recording date a kill a moment apart, which can decide whether half of a hop was sampled.
			turnsOnKill := ran.Resumed && strings.Contains(check.Name, "Disruption of")
			if turnsOnKill && (check.Status == report.CheckPassed || check.Status == report.CheckSkipped) {
				continue
			}
			lines = append(lines, check.Name+": "+string(check.Status))
		}
		return lines
	}
	u.Expect(statuses(replayed)).To(ConsistOf(statuses(ran)))
}

func TestFaults(t *testing.T) {
	long(t)
	t.Parallel()
	for fault, c := range map[string]struct {
		root   string
		ending report.Ending
		// saved is something that the evidence must hold.
		saved string
	}{
		"on-disk-drift":      {"Node/worker-1", report.Proven, "kubelet.conf"},
		"unsigned-release":   {"ClusterVersion/version", report.Proven, "was withdrawn"},
		"image-pull-fails":   {"ImageContentSourcePolicy/release-mirror", report.Proven, "manifest unknown"},
		"webhook-down":       {"ValidatingWebhookConfiguration/pod-policy", report.Proven, "no endpoints available"},
		"admin-ack-required": {"ConfigMap/openshift-config/admin-acks", report.Proven, "was withdrawn"},
		"node-never-returns": {"Node/master-2", report.Stalled, "NodeController_MasterNodesReady"},
		"operator-crash-loops": {
			"Pod/openshift-dns-operator/dns-operator-", report.Stalled, "Z panic: runtime error",
		}, // a log line, after its time
	} {
		t.Run(fault, func(t *testing.T) {
			u := withClusters(t)
			stdout, stderr := u.hopcheck(1, "run --skip-preflight --skip-workloads --confirm 2s --stall 20s --fault "+
				fault+" "+u.write("proxied.yaml", `apiVersion: hopcheck/v1
cluster: {workers: 2, proxy: {httpsProxy: "http://bob:hunter2@proxy.test:3128"}}
from: 4.16.20
path: [4.17.5]
`))
			u.expectCause("proxied", stdout, c.root)
			u.Expect(u.result("proxied").Hops[0].Ending).To(Equal(c.ending))
			everything := u.artifacts() + stdout + stderr
			u.Expect([]bool{
				strings.Contains(everything, c.saved), strings.Contains(everything, "bob:xxxxx@"), strings.Contains(everything, "hunter2"),
			}).
				To(Equal([]bool{true, true, false}))
		})
	}
}

func TestSlowButHealthyPasses(t *testing.T) {
	long(t)
	u := withClusters(t)
	_, stderr := u.hopcheck(0, "run minor-upgrade --fault slow-but-healthy --confirm 1s --stall 25s")
	u.Expect(stderr).NotTo(ContainSubstring("proven cause"))
	// A master that is slow to come back degrades operators, here as on OpenShift.
	u.expectNothingTripped("minor-upgrade", "[sig-hopcheck] Operators do not degrade")
}
