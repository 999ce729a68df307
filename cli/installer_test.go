package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/clusters"
)

const installerHeader = "apiVersion: hopcheck/v1\nkind: Installer\n"

// withVendors puts the fake tools on PATH, and writes an installer file for openshift-install.
func withVendors(t *testing.T) *user {
	u := withClusters(t)
	self, err := os.Executable()
	u.Expect(err).NotTo(HaveOccurred())
	u.Expect(os.Mkdir(filepath.Join(u.dir, "vendors"), 0o700)).To(Succeed())
	for _, name := range []string{"openshift-install", "hcp", "rosa", "oc"} {
		u.Expect(os.Symlink(self, filepath.Join(u.dir, "vendors", name))).To(Succeed())
	}
	cloud := filepath.Join(u.dir, "cloud")
	u.env = []string{"PATH=" + filepath.Join(u.dir, "vendors") + ":" + os.Getenv("PATH"), "VENDOR_CLOUD=" + cloud}
	t.Cleanup(func() { u.Expect(filepath.Glob(cloud + "/clusters/*")).To(BeEmpty()) })
	u.write("pull-secret", `{"auths": {"quay.io": {"hunter2": "in a shape that no pattern knows"}}}`)
	u.write("install-config.yaml", "apiVersion: v1\nmetadata: {name: {{.Name}}}\ncontrolPlane: "+
		"{replicas: {{.Masters}}}\npullSecret: {{file \"pull-secret\" | json}}\n")
	u.write("ipi.yaml", installerHeader+"tool: openshift-install\ninstallConfig: install-config.yaml\ncreate: [--log-level, debug]\n")
	return u
}

func (u *user) trouble(what string) { u.env = append(u.env, "VENDOR_TROUBLE="+what) }

func (u *user) clusters(command string) []clusters.Entry {
	u.t.Helper()
	var answer struct{ Clusters []clusters.Entry }
	stdout, _ := u.hopcheck(0, "cluster "+command+" -o json")
	u.Expect(json.Unmarshal([]byte(stdout), &answer)).To(Succeed())
	return answer.Clusters
}

const installAndUpgrade = "run --installer ipi.yaml --topology single-node --from 4.17.5 --to 4.17.6"

func TestOpenShiftInstall(t *testing.T) {
	long(t)
	u := withVendors(t)
	stdout, _ := u.hopcheck(2, "run --installer ipi.yaml --from 4.16.20 --to 4.17.6")
	u.Expect(stdout).To(ContainSubstring("installs 4.17.5, but the scenario starts from 4.16.20"))

	stdout, stderr := u.hopcheck(0, installAndUpgrade)
	u.Expect(u.result("adhoc").Provider).To(Equal("installer"))
	u.Expect(string(u.read("_artifacts/adhoc/logs/install.log"))).To(ContainSubstring(`user: "kubeadmin", and password: "xxxxx"`))
	u.Expect(strings.Contains(u.artifacts()+stdout+stderr, "hunter2")).To(BeFalse())
}

func TestAFailedInstallIsDiagnosedAndDestroyed(t *testing.T) {
	u := withVendors(t)
	u.trouble("operator")
	stdout, _ := u.hopcheck(1, installAndUpgrade)
	u.expectCause("adhoc", stdout, "ClusterOperator/authentication")
	u.Expect(stdout).To(ContainSubstring("the install did not complete"))
}

func TestAFailedDestroyKeepsItsRecord(t *testing.T) {
	u := withVendors(t)
	u.trouble("infrastructure destroy")
	stdout, _ := u.hopcheck(3, installAndUpgrade)
	left := u.clusters("list")
	u.Expect(left).To(ConsistOf(HaveField("State", "destroy failed")))
	u.Expect(stdout).To(And(ContainSubstring("VpcLimitExceeded"), ContainSubstring("openshift-install destroy cluster --dir "+u.state()),
		ContainSubstring("run: hopcheck cluster down "+left[0].Name)))
	u.hopcheck(3, "cluster down "+left[0].Name)
	u.trouble("")
	u.hopcheck(0, "cluster down "+left[0].Name)
}

func TestAKilledInstallIsListedAndPruned(t *testing.T) {
	u := withVendors(t)
	u.trouble("hang")
	for _, c := range []struct {
		ttl    string
		signal syscall.Signal
	}{{"1h", syscall.SIGTERM}, {"1h", syscall.SIGKILL}, {"1ms", syscall.SIGKILL}} {
		u.Expect(os.RemoveAll(u.dir + "/_artifacts")).To(Succeed())
		session := u.start(installAndUpgrade + " --ttl " + c.ttl)
		u.Eventually(os.ReadFile, patience).WithArguments(u.dir + "/_artifacts/adhoc/logs/install.log").
			Should(ContainSubstring("Creating infrastructure"))
		u.Expect(u.clusters("prune")).To(BeEmpty())
		u.exitCode(session.Signal(c.signal))
	}
	u.Eventually(u.leftovers, patience).Should(HaveLen(2)) // the two folders, and no process
	u.Expect(u.clusters("list")).To(And(HaveLen(2), HaveEach(And(HaveField("State", "left behind"), HaveField("Provider", "installer")))))
	u.Expect(os.Mkdir(u.state()+"/clusters/not-ours", 0o700)).To(Succeed())
	u.Expect(u.clusters("prune --dry-run")).To(HaveLen(1))
	u.Expect(u.clusters("prune")).To(HaveLen(1))
	u.hopcheck(2, "cluster down not-ours")
	u.Expect(os.Remove(u.state() + "/clusters/not-ours")).To(Succeed())
	u.hopcheck(0, "cluster down "+u.clusters("list")[0].Name)
}

func TestOwnCommandsGetArgumentsAndNoShell(t *testing.T) {
	u := withVendors(t)
	stdout, _ := u.hopcheck(3, "run --to 4.17.6 --installer "+u.write("own.yaml", installerHeader+`tool: commands
create: [touch, "made; $(touch injected)"]
destroy: [mv, "made; $(touch injected)", "destroyed-{{.Name}}"]
`))
	u.Expect(stdout).To(ContainSubstring("wrote no kubeconfig"))
	u.Expect(filepath.Glob(u.dir + "/[di][en][sj][te][rc]*")).To(ConsistOf(ContainSubstring("destroyed-hc-")))

	for content, want := range map[string]string{
		"tool: rosa\ncreate: [--cluster-name=theirs]": "own.yaml:4: create[0]: hopcheck decides --cluster-name itself",
		"tool: hcp\nplatform: aws":                    "the current context is never used",
		"tool: rosa\ncreate: ['{{.Name']":             "not a valid template",
		"tool: openshift-instal":                      `did you mean "openshift-install"?`,
	} {
		_, stderr := u.hopcheck(2, "run --from 4.17.5 --to 4.17.6 --installer "+u.write("own.yaml", installerHeader+content))
		u.Expect(stderr).To(ContainSubstring(want))
	}
}

func TestHCP(t *testing.T) {
	long(t)
	u := withVendors(t)
	// The fake hcp replaces this management cluster with one of its own.
	empty := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"apiVersion": "hypershift.openshift.io/v1beta1", "kind": "HostedClusterList", "items": []}`)
	}))
	t.Cleanup(empty.Close)
	u.write("management", "current-context: a\ncontexts: [{name: a, context: "+
		"{cluster: a}}]\nclusters: [{name: a, cluster: {server: "+empty.URL+"}}]")
	u.write("creds", "{}")
	u.hopcheck(0, "run --from 4.17.5 --to 4.17.6 --control-plane-only --installer "+u.write("hcp.yaml", installerHeader+`tool: hcp
platform: aws
managementKubeconfig: management
create: [--pull-secret, pull-secret, --region=us-east-1, --base-domain, example.com, --role-arn, arn, --sts-creds, creds, --instance-type, m5.xlarge]
`))
	u.Expect(u.result("adhoc").Hops).To(HaveExactElements(HaveField("Version", "4.17.6")))
}

func TestAHostedInstallerGetsNoHopThatUnpausesPools(t *testing.T) {
	u := newUser(t)
	for tool, want := range map[string]string{
		"rosa": `4.17.5 → 4.18.3 +hosted`,
		"hcp\nplatform: aws\nmanagementKubeconfig: a": `4.17.5 → 4.18.3 +hosted`,
		"openshift-install\ninstallConfig: a":         `4.18.3 → unpause all +standard`,
	} {
		file := u.write("installer.yaml", installerHeader+"tool: "+tool)
		stdout, _ := u.hopcheck(0, "run --list --from 4.17.5 --to 4.18.3 --control-plane-only --installer "+file)
		u.Expect(stdout).To(MatchRegexp(want))
	}
}

func TestAMinorHopOnROSA(t *testing.T) {
	long(t)
	u := withVendors(t)

	_, stderr := u.hopcheck(0, "run --from 4.17.5 --to 4.18 --installer "+u.write("rosa.yaml", installerHeader+"tool: rosa"))

	u.Expect(stderr).To(MatchRegexp(`(?s)channel from "stable-4.17" to "stable-4.18".*gate agreements.*machine pool.*converged at 4.18.3`))
	cases, _ := u.junit("adhoc")
	u.Expect(cases).To(ContainElement(junitCase{Name: "[sig-mco] Machine config pools complete upgrade"}))
}

func TestROSA(t *testing.T) {
	long(t)
	u := withVendors(t)
	t.Cleanup(func() { u.Expect(u.dir + "/cloud/roles-deleted").To(BeAnExistingFile()) })
	u.up("--version 4.17.5 --installer " + u.write("rosa.yaml",
		installerHeader+"tool: rosa\ncreate: [--subnet-ids, 'a,b', --oidc-config-id, c]\n"))
	rosa := " --kubeconfig " + u.kubeconfig

	stdout, _ := u.hopcheck(1, "run --to 4.17.9 --accept 1s"+rosa)
	u.Expect(stdout).To(ContainSubstring("ROSA does not offer 4.17.9"))
	u.trouble("ignore")
	u.Expect(copyFile(u.kubeconfig, u.dir+"/guest")).To(Succeed())
	stdout, _ = u.hopcheck(3, "run --to 4.17.6 --kubeconfig guest --rosa-cluster "+u.clusters("list")[0].ProviderName)
	u.Expect(stdout).To(ContainSubstring("rosa exited 0, but scheduled no upgrade"))
	u.trouble("cancel")
	stdout, _ = u.hopcheck(1, "run --to 4.17.6"+rosa)
	u.expectCause("adhoc", stdout, "ROSACluster/hc-")

	u.trouble("")
	u.Expect(os.Remove(u.dir+"/cloud/policy")).To(Succeed(), "the cancelled upgrade")
	_, stderr := u.hopcheck(0, u.killAt("ROSA will upgrade the control plane", "run --to 4.17.6"+rosa))
	u.Expect(stderr).To(And(MatchRegexp(`(?s)ROSA will upgrade machine pool.*converged at 4.17.6`),
		Not(MatchRegexp("upgrade the control plane|proven"))))
	u.Expect(filepath.Glob(u.dir+"/cloud/policy*")).To(BeEmpty(), "the run ended before ROSA had finished")
	u.Expect(strings.Contains(u.artifacts(), "hunter2")).To(BeFalse())
}
