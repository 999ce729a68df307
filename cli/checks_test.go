package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/types"

	"github.com/hopcheck/hopcheck/e2e/report"
)

// check matches the check whose name holds a text.
func check(name string, status report.Status, message string) types.GomegaMatcher {
	return And(HaveField("Name", ContainSubstring(name)), HaveField("Status", status), HaveField("Message", ContainSubstring(message)))
}

func (u *user) expectNothingTripped(scenario string, mayFlake ...string) {
	u.t.Helper()
	u.Expect(slices.DeleteFunc(u.result(scenario).Checks, func(c report.Check) bool {
		return c.Status == report.CheckPassed || c.Status == report.CheckSkipped ||
			c.Status == report.CheckFlaked && slices.Contains(mayFlake, c.Name)
	})).To(BeEmpty())
	u.expectSameReplay(0, scenario)
}

func (u *user) expectAllObserved(scenario string) {
	u.t.Helper()
	result := u.result(scenario)
	u.Expect(result.Checks).NotTo(ContainElement(HaveField("Message", ContainSubstring("incomplete"))))
	u.Expect(result.Hops).To(HaveEach(HaveField("UnobservedSeconds", BeZero())))
}

// The faults do not mask each other, so one cluster shows them all.
func TestAnUpgradeThatConvergesCanStillFail(t *testing.T) {
	long(t)
	u := withClusters(t)
	shop := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(shop.Close)
	u.write("known.yaml", `apiVersion: hopcheck/v1
issues:
- {match: {check: container-crashes, object: Pod/openshift-dns-operator/*}, versions: {min: 4.17}, link: "https://bugs.test/1", reason: a race, expires: 2999-01-01}
- {match: {check: node-unready}, link: "https://bugs.test/2", reason: a panic, expires: 2020-01-01}
- {match: {check: nodes-down}, versions: {max: 4.16}, link: "https://bugs.test/3", reason: fixed, expires: 2999-01-01}
`)
	stdout, _ := u.hopcheck(1, "run "+u.write("rough.yaml", fmt.Sprintf(`apiVersion: hopcheck/v1
cluster: {workers: 2}
from: 4.16.20
path: [4.17.5]
faults: [router-starts-slowly, node-reboots-twice, pool-ignores-max-unavailable, operator-crashes-then-starts, event-storm]
timings: {stall: 2m}
knownIssues: known.yaml
invariants: {operator-slow: {fail: 30s}, duration: {fail: 35s}}
disruption: {urls: [{name: shop, url: "%s/?token=hunter2"}, {name: gone, url: "http://127.0.0.1:1"}]}
workloads:
  manifests: [{apiVersion: v1, kind: ConfigMap, metadata: {name: mine}, data: {release: 4.17.5}}]
  assertions:
  - {apiVersion: v1, kind: ConfigMap, name: mine, expression: self.data.release == version}
  - {apiVersion: v1, kind: ConfigMap, name: mine, expression: self.data.release != version}
`, shop.URL)))
	result := u.result("rough")
	u.Expect(result.Checks).To(ContainElements(
		check("Cluster completes upgrade", report.CheckPassed, ""),
		check("Operators stay available", report.CheckFailed, "ClusterOperator/ingress"),
		check("Operators do not degrade", report.CheckFailed, "ClusterOperator/ingress"),
		check("Operators change version in time", report.CheckFailed, "ClusterOperator/ingress"),
		check("Nodes go unready only once", report.CheckFailed, "Node/worker-1: went unready or rebooted 2 times"),
		check("Pools keep within maxUnavailable", report.CheckFailed, "worker-0, worker-1"),
		check("containers do not crash", report.CheckFlaked, "crashed 5 times"),
		check("Warnings do not repeat", report.CheckFlaked, "ConfigMapUpdateFailed"),
		check("Hop finishes in time", report.CheckFailed, "limit 35s"),
		check("No critical alert fires", report.CheckFailed, "Alert/ClusterOperatorDown"),
		check("workload on new connections", report.CheckFailed, "Backend/workload"),
		check("workload on reused connections", report.CheckFailed, "Backend/workload"),
		check("shop on reused connections", report.CheckPassed, "out for 0s"),
		check("gone on new connections", report.CheckSkipped, "did not answer before the hop"),
		check("Assertion 1", report.CheckPassed, ""),
		check("Assertion 2", report.CheckFailed, "does not hold"),
	), "%s", stdout)
	ownIssues := slices.DeleteFunc(result.KnownIssues, func(issue report.KnownIssue) bool { return issue.BuiltIn })
	u.Expect(ownIssues).To(HaveExactElements(HaveField("State", report.IssueUsed),
		HaveField("State", report.IssueExpired), HaveField("State", report.IssueUnused)))
	u.Expect(stdout).To(And(ContainSubstring("expired known issue: https://bugs.test/2"),
		ContainSubstring("unused known issue: https://bugs.test/3")))
	cases, _ := u.junit("rough")
	u.Expect(slices.DeleteFunc(cases, func(c junitCase) bool { return !strings.Contains(c.Name, "do not crash") })).
		To(ConsistOf(HaveField("Failure", BeNil()), HaveField("Failure", Not(BeNil()))))
	u.Expect(strings.Contains(u.artifacts(), "hunter2")).To(BeFalse())
}

func TestWhatOriginWatchesBesidesIsCaught(t *testing.T) {
	long(t)
	u := withClusters(t)

	stdout, _ := u.hopcheck(1,
		"run minor-upgrade --skip-workloads --fault kubelet-hangs --fault operator-restarts-late --fault installer-fails")

	result := u.result("minor-upgrade")
	u.Expect(result.Checks).To(ContainElements(
		check("Cluster completes upgrade", report.CheckPassed, ""),
		check("Nodes stay ready outside their update", report.CheckFailed, "went unready 1 times outside its update"),
		check("Nodes go unready only once", report.CheckFlaked, "1 of them with a reboot"),
		check("Operators do not progress again", report.CheckFailed, "ClusterOperator/dns"),
		check("Static-pod installers succeed", report.CheckFailed, "retry-4-master-2: failed to install its static pod 5 times"),
	), "%s", stdout)
	u.Expect(result.Causes).To(ConsistOf(
		HaveField("Rule", "node-unready-outside-update"),
		HaveField("Rule", "operator-progressing"), HaveField("Rule", "installer-failures")))
	u.expectSameReplay(1, "minor-upgrade")
}

func TestAChangedTargetFailsAtOnce(t *testing.T) {
	long(t)
	u := withClusters(t)
	stdout, _ := u.hopcheck(1, "run single-node --confirm 10m --fault another-updater")
	u.expectCause("single-node", stdout, "ClusterVersion/version")
	u.Expect(u.result("single-node").Checks).
		To(ContainElement(check("Nobody else changes the target", report.CheckFailed, "aims at 4.17.6")))
}

func TestHardPaths(t *testing.T) {
	long(t)
	t.Parallel()
	for name, c := range map[string]struct {
		// history is the cluster's at the end, newest first.
		history, said string
		check         types.GomegaMatcher
	}{
		"eus-to-eus": {
			"4.18.3=Completed 4.17.5=Completed", "hop 3/3 unpause all", check("reboot once [hop 3]", report.CheckPassed, ""),
		},
		"canary-pool": {"4.17.5=Completed", "pool canary exists", check("reboot once [hop 2]", report.CheckPassed, "")},
		"admin-ack": {
			"4.17.5=Completed", "gates are acknowledged", check("Admin gate blocks", report.CheckPassed, "AdminAckRequired"),
		},
		"retarget":       {"4.17.6=Completed 4.17.5=Partial", "retargeted to 4.17.6", check("Nobody else", report.CheckPassed, "")},
		"patch-rollback": {"4.16.20=Completed 4.16.21=Partial", "rolled back to 4.16.20", check("Nobody else", report.CheckPassed, "")},
		"multi-arch": {
			"4.17.5=Completed 4.17.5=Completed", "4.17.5: operators 13/13, nodes 0/3",
			check("pools complete upgrade", report.CheckPassed, ""),
		},
		"master-reboot": {"4.17.5=Completed", "rebooting master-2", check("unready only once", report.CheckPassed, "")},
	} {
		t.Run(name, func(t *testing.T) {
			needOC(t)
			u := withClusters(t)
			stdout, stderr := u.hopcheck(0, "run --keep "+name)
			u.adoptKept()
			u.Expect(u.history()).To(HavePrefix(c.history))
			u.Expect(stdout + stderr).To(And(ContainSubstring(c.said), Not(ContainSubstring("is paused;"))))
			u.Expect(u.result(name).Checks).To(ContainElement(c.check))
			u.expectNothingTripped(name)
			u.Expect(u.oc("get namespaces -l hopcheck.io/workloads --field-selector status.phase=Active -o name")).To(BeEmpty())
		})
	}
}

func TestLostWorkloadsAndAnOpenGateAreNamed(t *testing.T) {
	long(t)
	needOC(t)
	u := withClusters(t)
	u.up("--version 4.16.20 --topology single-node")
	given := " --kubeconfig " + u.kubeconfig
	stdout, _ := u.hopcheck(3, "run --to 4.17.5 --confirm 1s --stall 5s --workload-image registry.invalid/busybox:1"+given)
	u.Expect(stdout).To(ContainSubstring("the workloads could not start"))

	session := u.start("run " + u.write("open.yaml",
		"apiVersion: hopcheck/v1\npath: [{to: 4.17.5, ackAdminGates: true, proveGate: true}]\ntimings: {settle: 3s}") + given)
	u.Eventually(session.Err, patience).Should(gbytes.Say("requested"))
	namespace := u.oc("get namespaces -l hopcheck.io/workloads,pod-security.kubernetes.io/enforce=restricted " +
		"--field-selector status.phase=Active -o jsonpath={.items[0].metadata.name}")
	u.Eventually(func() string {
		output, _ := u.command("oc", "--kubeconfig", u.kubeconfig, "--cache-dir",
			u.dir, "-n", namespace, "delete", "--wait=false", "--ignore-not-found",
			"deployment/web", "statefulset/state", "daemonset/agent", "job/check-0", "service/web", "configmap/page", "secret/page").
			CombinedOutput()
		return string(output)
	}, patience).Should(BeEmpty())
	u.finish(session, 1)
	checks := u.result("open").Checks
	u.Expect(checks).To(ContainElement(check("Admin gate blocks", report.CheckFailed, "with no admin gate acknowledged")))
	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet", "Job", "Service", "ConfigMap", "Secret"} {
		u.Expect(checks).To(ContainElement(check("] "+kind+" survives", report.CheckFailed, "is gone")))
	}
}
