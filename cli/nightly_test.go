package cli

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/testing/corpus"
)

func repositoryFile(name string) string {
	path, _ := filepath.Abs(filepath.Join("..", name)) // a wrong one fails where it is used
	return path
}

func TestShardsEndInTheGate(t *testing.T) {
	long(t)
	u := withClusters(t)
	u.write("nightly.yaml", `apiVersion: hopcheck/v1
cluster: {topology: single-node}
workloads: {skip: true}
matrix:
  paths: [{name: newest, from: 4.16.20, path: [latest]}]
  platforms: [AWS, GCP, None]
`)
	stdout, _ := u.hopcheck(0, "run nightly.yaml --shard 1/2 --parallel 2 --artifacts nights/1")
	u.Expect(stdout).To(MatchRegexp(`SCENARIO +VERDICT.*\nnightly-newest-aws +passed.*\nnightly-newest-none +passed.*\n$`))
	phases := string(u.read("nights/1/junit_hopcheck_batch.xml"))
	u.Expect(phases).To(ContainSubstring(`tests="3" failures="0" skipped="0"`))
	gate := "gate nights --policy " + repositoryFile("ci/policy.yaml")
	stdout, _ = u.hopcheck(1, gate)
	u.Expect(stdout).To(And(MatchRegexp(`nightly-newest-gcp +required +missing`), MatchRegexp(`aws +4.16.20 → 4.16.40 +required +passed`)))

	u.hopcheck(1, "run nightly.yaml --shard 2/2 --retries 2 --confirm 1s --fault unsigned-release --artifacts nights/2")
	u.Expect(filepath.Join(u.dir, "nights/2/nightly-newest-gcp/attempts")).NotTo(BeADirectory())
	stdout, _ = u.hopcheck(1, gate)
	u.Expect(stdout).To(ContainSubstring("new failure in nightly-newest-gcp: ClusterVersion/version (release-not-verified)"))
}

func TestAnErrorIsTriedAgainAndKept(t *testing.T) {
	u := newUser(t)
	u.env = []string{"PATH=" + u.dir, "KIND_EXPERIMENTAL_PROVIDER="}
	_, stderr := u.hopcheck(3, "run --provider kind --from 1.29.4 --to 1.30.3 --retries 2")
	u.Expect(strings.Count(stderr, "gave no answer")).To(Equal(2))
	u.Expect([]report.Result{u.result("adhoc/attempts/1"), u.result("adhoc/attempts/2"), u.result("adhoc")}).
		To(HaveEach(HaveField("Verdict", report.Error)))
	attempts := filepath.Join(u.dir, "_artifacts/adhoc/attempts/*")
	u.Expect(filepath.Glob(attempts+"/*.xml")).To(And(HaveLen(2), HaveEach(Not(ContainSubstring("junit")))), "Sippy would load them")
}

func TestAPlanBecomesAMatrix(t *testing.T) {
	u, graph := newUser(t), "plan --graph "+corpus.Path(t, "graphs", "cincinnati-e2e_stable-4.8_amd64_v1.json")
	stdout, _ := u.hopcheck(0, graph+" --to 4.8 -o scenario")
	s, err := scenario.Load(filepath.Join(u.dir, u.write("planned.yaml", stdout)))
	u.Expect(err).NotTo(HaveOccurred())
	u.Expect(s.Cells()[0]).To(And(HaveField("Name", "planned-previous-patch"),
		HaveField("From", "4.8.53"), HaveField("Path", ConsistOf(HaveField("To", "4.8.54")))))
	stdout, _ = u.hopcheck(1, graph+" --from 4.8 --to 4.7")
	u.Expect(stdout).To(ContainSubstring("no graph offers a downgrade"))
	_, stderr := u.hopcheck(2, "plan --to 4.8 --graph planned.yaml")
	u.Expect(stderr).To(ContainSubstring("planned.yaml: line 1: not JSON"))
}

func TestAPlanForACandidateWarnsOfWhatItLeavesOut(t *testing.T) {
	u := newUser(t)
	plan := "plan --graph " + corpus.Path(t, "graphs", "oc-mirror_amd64-stable-4.13.json")
	_, stderr := u.hopcheck(0, plan+" --to 4.13.10 -o scenario")
	u.Expect(stderr).To(MatchRegexp(`warning: known risks block every edge from 4.12 to 4.13.10, .* --accept-risks \w+`))

	image := "a.test/release@sha256:" + strings.Repeat("a", 64)
	_, stderr = u.hopcheck(2, plan+" --to "+image)
	u.Expect(stderr).To(ContainSubstring("give its version too"))
	stdout, _ := u.hopcheck(0, plan+" --version 4.13.44 --to "+image)
	u.Expect(stdout).To(And(HavePrefix("4.13.43 → 4.13.44"), ContainSubstring("newest-in-previous-minor)\n  4.13.44  "+image)))
}

func TestTheProwStepAndTheJob(t *testing.T) {
	long(t)
	needOC(t)
	u := withClusters(t)
	u.up("--version 4.16.20 --topology single-node")
	u.Expect(u.oc("create --dry-run=server --validate=strict -f " + repositoryFile("ci/kubernetes/job.yaml"))).
		To(HavePrefix("job.batch/hopcheck-nightly-"))
	u.oc("create --dry-run=server --validate=strict -f " + repositoryFile("ci/kubernetes/pages.yaml"))

	self, err := os.Executable()
	u.Expect(os.Symlink(self, filepath.Join(u.dir, "hopcheck")), err).To(Succeed())
	u.Expect(os.Symlink(u.kubeconfig, filepath.Join(u.dir, "kubeconfig"))).To(Succeed())
	step := func(target string, more ...string) *gexec.Session {
		command := u.command(repositoryFile("ci/prow/hopcheck-upgrade-commands.sh"))
		command.Env = append(append(command.Env, "PATH="+u.dir+":"+os.Getenv("PATH"),
			"OPENSHIFT_CI=true", "SHARED_DIR="+u.dir, "ARTIFACT_DIR="+filepath.Join(u.dir, "_artifacts"),
			"OPENSHIFT_UPGRADE_RELEASE_IMAGE_OVERRIDE=registry.ci.test/ocp/release:"+target), more...)
		return u.launch(command)
	}
	stopped := step("4.16.21", "HOPCHECK_POLICY={apiVersion: hopcheck/v1, evidence: [simulated]}")
	u.Eventually(stopped.Err, patience).Should(gbytes.Say("installing the workloads"))
	stdout, _ := u.finish(stopped.Signal(syscall.SIGTERM), 1)
	u.Expect(stdout).To(MatchRegexp(`required +error +.*interrupted`))

	stdout, _ = u.finish(step("4.16.22", "HOPCHECK_ARGUMENTS=--junit-suite lp-interop--test",
		"HOPCHECK_POLICY={apiVersion: hopcheck/v1, evidence: [simulated], candidate: 4.16.22}"), 0)
	u.Expect(stdout).To(ContainSubstring("gate PASSED for 4.16.22"))
	u.Expect(string(u.read("_artifacts/adhoc/junit_hopcheck.xml"))).To(ContainSubstring(`name="lp-interop--test"`))
	u.Expect(filepath.Join(u.dir, "_artifacts/gate-summary.html")).To(BeARegularFile())
}
