package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/hopcheck/hopcheck/e2e/report"
)

// as gives a kubeconfig for a user with the shipped roles. hopcheck does not know it for one of its own clusters'.
func (u *user) as(roles ...string) string {
	name := strings.Join(roles, "-")
	for _, role := range roles {
		u.oc("apply -f " + repositoryFile("ci/rbac/"+role+".yaml"))
		u.oc("create clusterrolebinding " + name + role + " --clusterrole hopcheck-" + role + " --user " + name)
	}
	config, err := clientcmd.LoadFromFile(u.kubeconfig)
	u.Expect(err).NotTo(HaveOccurred())
	config.AuthInfos["admin"].Impersonate = name
	u.Expect(clientcmd.WriteToFile(*config, filepath.Join(u.dir, name))).To(Succeed())
	return " --kubeconfig " + name
}

func TestTheShippedRolesSufficeAndSecretsStayOut(t *testing.T) {
	needOC(t)
	u := withClusters(t)
	u.up("--version 4.16.20 --topology single-node --workers 2 --fault admin-ack-required")
	reader, runner := u.as("reader"), u.as("reader", "runner")
	u.Expect(u.diagnose(0, reader).Goals.String()).NotTo(ContainSubstring("forbidden"))
	u.hopcheck(0, "diff reader "+u.kubeconfig)
	stdout, _ := u.hopcheck(1, "preflight --to 4.17.5"+reader)
	u.Expect(stdout).To(And(ContainSubstring("ack-4.16-kube-api-removals"), Not(ContainSubstring("forbidden"))))
	u.hopcheck(3, "run --to 4.17.5 --ack-admin-gates"+reader)

	line := "run --to 4.17.5 --ack-admin-gates --control-plane-only" + runner
	stdout, _ = u.hopcheck(1, "run --dry-run --to 4.17.5 --ack-admin-gates"+reader)
	u.Expect(stdout).To(ContainSubstring("patch clusterversions.config.openshift.io named version, to switch the channel"))
	stdout, _ = u.hopcheck(0, line+" --dry-run")
	u.Expect(stdout).To(And(ContainSubstring("hop 1: pause MachineConfigPool worker"), Not(ContainSubstring("Missing permissions"))))
	first := u.start(line)
	u.Eventually(first.Err, patience).Should(gbytes.Say("installing the workloads"))
	_, stderr := u.hopcheck(2, line)
	u.Expect(stderr).To(ContainSubstring("another hopcheck is writing to"))
	stdout, _ = u.hopcheck(2, line+" --artifacts elsewhere")
	u.Expect(stdout).To(ContainSubstring("is upgrading this cluster"))
	u.finish(first, 0)
	// The timeline may well hold the word, since an API server refuses everyone as it starts.
	u.Expect(string(u.read("_artifacts/adhoc/result.json"))).NotTo(ContainSubstring("forbidden"))
	u.Expect(u.result("adhoc").Checks).
		To(ContainElements(check("No critical alert", report.CheckPassed, ""), check("workload on new", report.CheckPassed, "")))

	const message = `via http://bob:hunter2@proxy.test with sha256~hunter2hunter2hunter2hunter2 \u001b]0;title\u0007 \u0000 ]]></testcase>`
	u.oc("create secret generic planted -n openshift-dns --from-literal key=hunter2")
	u.oc("create configmap planted -n openshift-config --from-literal key=hunter2")
	u.oc("patch proxy cluster --type merge -p", `{"spec":{"httpProxy":"http://bob:hunter2@proxy.test"}}`)
	u.oc("apply -f " + u.write("operator.yaml", "{apiVersion: config.openshift.io/v1, kind: ClusterOperator, metadata: {name: loud}}"))
	u.oc("patch co loud --subresource status --type merge -p",
		`{"status":{"conditions":[{"type":"Available","status":"False","message":"`+message+`"}]}}`)
	stdout, stderr = u.hopcheck(1, "run --to 4.17.6 --stall 3s"+runner)
	u.expectCause("adhoc", stdout, "ClusterOperator/loud")
	diagnosis, _ := u.hopcheck(1, "diagnose -o markdown _artifacts/adhoc/must-gather")
	everything := stdout + stderr + diagnosis + u.artifacts()
	u.Expect([]bool{
		strings.Contains(everything, "hunter2"), strings.ContainsAny(everything, "\x1b\x00\a"),
		strings.Contains(stdout, "via http://bob:xxxxx@"),
	}).
		To(Equal([]bool{false, false, true}))
}

func TestAFullDiskIsFoundBeforeAClusterIsMade(t *testing.T) {
	if exec.Command("unshare", "--map-root-user", "--mount", "true").Run() != nil {
		t.Skip("this user may not make a mount namespace for a small disk")
	}
	u := newUser(t)
	self, err := os.Executable()
	u.Expect(err).NotTo(HaveOccurred())
	stdout, stderr := u.finish(u.launch(u.command("unshare", "--map-root-user", "--mount", "sh", "-ec",
		`mkdir disk; mount -t tmpfs -o size=4k none disk; echo full >disk/file; "$0" run compact --artifacts disk || code=$?; find disk -type f -size +0; exit $code`, self)), 3)
	u.Expect(stdout).To(And(ContainSubstring("no space left on device"),
		HaveSuffix("\ndisk/file\n"), Not(ContainSubstring("\ndisk/compact"))))
	u.Expect(stderr).NotTo(ContainSubstring("starting"))
}
