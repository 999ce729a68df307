package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
)

// withKind gives the flags for a kind cluster. The test must leave no container, and no kubeconfig of the user's.
func withKind(t *testing.T) (*user, string) {
	image := os.Getenv("HOPCHECK_TEST_NODE_IMAGE")
	if image == "" {
		t.Skip("`make test-kind` runs this")
	}
	u := withClusters(t)
	t.Cleanup(func() { u.Expect(filepath.Join(u.dir, "no-such-kubeconfig")).NotTo(BeAnExistingFile()) })
	return u, " --provider kind --node-image " + image
}

func (u *user) kindName(scenario string) string {
	u.t.Helper()
	_, name, _ := strings.Cut(string(u.read("_artifacts/"+scenario+"/logs/kind.log")), `"`)
	name, _, _ = strings.Cut(name, `"`)
	return name
}

// dropOnWorker has the worker drop its pods' packets to a port for some seconds.
func (u *user) dropOnWorker(scenario, protocol string, port, seconds int) {
	u.t.Helper()
	rule := fmt.Sprintf("FORWARD -t mangle -p %s --dport %d -j DROP", protocol, port)
	script := fmt.Sprintf("iptables -w -I %s; sleep %d; iptables -w -D %[1]s", rule, seconds)
	u.finish(u.launch(u.command(os.Getenv("KIND_EXPERIMENTAL_PROVIDER"), "exec", u.kindName(scenario)+"-worker", "sh", "-ec", script)), 0)
}

func (u *user) expectNoContainers(scenario string) {
	u.t.Helper()
	name := u.kindName(scenario)
	stdout, _ := u.finish(u.launch(u.command(os.Getenv("KIND_EXPERIMENTAL_PROVIDER"),
		"ps", "--all", "--quiet", "--filter", "name="+name)), 0)
	u.Expect([]string{name, stdout}).To(HaveExactElements(HavePrefix("hopcheck-"), BeEmpty()))
}

func TestKindUpgradesKubernetes(t *testing.T) {
	u, kind := withKind(t)
	// Images that are built offline have no provisioner. /tmp is the one folder on a node that anyone may write to.
	const volume = `workloads:
  storageClass: by-hand
  manifests:
  - apiVersion: v1
    kind: PersistentVolume
    metadata: {name: by-hand}
    spec: {storageClassName: by-hand, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /tmp}}
`
	// Kubernetes 1.29 takes an exec over SPDY, and 1.30 over WebSocket.
	const execs = `tests:
- name: commands run in a pod
  setup:
  - apply:
      manifests:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: shell}
        spec:
          selector: {matchLabels: {app: shell}}
          template:
            metadata: {labels: {app: shell}}
            spec:
              terminationGracePeriodSeconds: 0
              containers: [{name: shell, image: "` + scenario.DefaultWorkloadImage + `", command: [sleep, "9999"]}]
  - exec: {selector: app=shell, command: [sh, -c, 'echo "$0"', "a  b"], expression: 'self.stdout == "a  b\n"'}
  during:
  - when: {node: draining}
  after:
  - exec: {selector: app=shell, command: [sh, -c, "echo no >&2; exit 3"], expression: self.exitCode == 3 && self.stderr.startsWith("no")}
- name: a command that fails
  after:
  - exec: {namespace: kube-system, selector: component=etcd, command: [etcd, --no-such-flag]}
knownIssues: known.yaml
`
	u.write("known.yaml", `apiVersion: hopcheck/v1
issues:
- {match: {check: test, object: Pod/kube-system/*}, link: "https://bugs.example.com/1", reason: It is meant to fail., expires: 2999-01-01}
`)
	session := u.start("run --settle 5s" + kind + " " + u.write("real.yaml", `apiVersion: hopcheck/v1
from: 1.29.4
path: [1.30.3]
disruption: {pod-network: {flake: 30s}, dns: {flake: 30s}}
`+volume+execs))
	// Both breaks end while kubeadm is still at the control plane, so they cost no time.
	u.Eventually(session.Err, patience).Should(gbytes.Say("hop 1/1"))
	u.dropOnWorker("real", "tcp", 8080, 10)
	u.dropOnWorker("real", "udp", 53, 10)
	u.finish(session, 0)
	result := u.result("real")
	u.Expect(result).To(And(HaveField("Evidence", report.Kubernetes),
		HaveField("Start.Kubernetes", "v1.29.4"), HaveField("Hops", ConsistOf(HaveField("Kubernetes", "v1.30.3")))))
	u.Expect(string(u.read("_artifacts/real/logs/kubeadm.log"))).
		To(MatchRegexp(`(?s)upgrade apply v1.30.3.*SUCCESS.*restart kubelet.*-worker .*upgrade node`))
	u.Expect(result.Checks).
		To(ContainElements(check("Deployment survives", report.CheckPassed, ""), check("New Job", report.CheckPassed, ""),
			check("Volume keeps its data", report.CheckPassed, ""), check("workload on new", report.CheckSkipped,
				"the workload can run on only one node")))
	u.Expect(result.Checks).To(ContainElements(
		check("commands run in a pod", report.CheckPassed, ""), check("a command that fails", report.CheckFlaked, "exited with code 2")))
	// The only API server was restarted, and the only worker drained. The probes must have seen both, and the breaks.
	u.Expect(result.Hops[0].Disruption).To(And(HaveLen(6), HaveEach(HaveField("Outages", BeNumerically(">", 0)))))
	u.Expect(result.Checks).To(ContainElements(check("of pod-network", report.CheckPassed, ""), check("of dns", report.CheckPassed, "")))
	strict := u.write("strict.yaml", "apiVersion: hopcheck/v1\npath: [1.30.3]\ndisruption: {pod-network: {fail: 5s}, dns: {fail: 5s}}")
	stdout, _ := u.hopcheck(1, "replay _artifacts/real --scenario "+strict)
	u.Expect(stdout).To(And(ContainSubstring("got no answer from the agent on"), ContainSubstring("got no answer from DNS")))
	u.expectNoContainers("real")
}

func TestKindNamesThePDB(t *testing.T) {
	if !runsLongTests() {
		t.Skip("long; `make test-kind-all` runs it")
	}
	u, kind := withKind(t)
	u.up("--version 1.29.4 --fault budget-blocks-drain" + kind)
	stdout, _ := u.hopcheck(0, "cluster list")
	u.Expect(stdout).To(MatchRegexp(`test +kind +kept +1.29.4`))
	stdout, _ = u.hopcheck(1, u.killAt("worker: kubeadm upgrade node",
		"run --to 1.30.3 --settle 2s --confirm 5s --skip-workloads --skip-preflight --kubeconfig "+u.kubeconfig))
	u.expectCause("adhoc", stdout, "PodDisruptionBudget/shop/db")
}

func TestKindCarriesTheSimulator(t *testing.T) {
	u, kind := withKind(t)
	stdout, _ := u.hopcheck(1, "run minor-upgrade --workers 2 --skip-preflight --stall 2m --fault budget-blocks-drain"+kind)
	u.expectCause("minor-upgrade", stdout, "PodDisruptionBudget/shop/db")
	u.Expect(u.result("minor-upgrade")).To(And(HaveField("Evidence", report.Simulated), HaveField("Provider", "kind")))
	u.expectNoContainers("minor-upgrade")

	stdout, _ = u.hopcheck(3, "run --from 1.29.4 --to 1.30.0 --node-image 1.30.0=localhost/hopcheck/missing"+kind)
	u.Expect(stdout).To(ContainSubstring("cannot get node image localhost/hopcheck/missing"))
}
