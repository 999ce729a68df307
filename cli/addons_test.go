package cli

import (
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestHostedClusterThroughItsManagementCluster(t *testing.T) {
	long(t)
	needOC(t)
	u := withClusters(t)
	u.up("--version 4.16.20 --topology hosted --fault admin-ack-required")
	management, guest := u.kubeconfig, filepath.Join(filepath.Dir(u.kubeconfig), "guest", "kubeconfig")
	hosted := " --hosted-cluster test --kubeconfig " + management
	inGuest := func(line string) string { return u.oc(line, "--kubeconfig", guest) }
	nodes := strings.Fields(inGuest("get nodes -o name"))

	for kubeconfig, advice := range map[string]string{guest: "give its management cluster's kubeconfig", management: "--hosted-cluster clusters/test"} {
		stdout, _ := u.hopcheck(2, "run --to 4.17.5 --kubeconfig "+kubeconfig)
		u.Expect(stdout).To(ContainSubstring(advice))
	}
	stdout, _ := u.hopcheck(1, "run --to 4.17.5 --skip-preflight --confirm 1s"+hosted)
	u.expectCause("adhoc", stdout, "ConfigMap/openshift-config/admin-acks")
	u.Expect(stdout).To(ContainSubstring("was withdrawn"))

	u.hopcheck(0, "run --to 4.17.5 --control-plane-only --ack-admin-gates"+hosted)
	u.Expect(u.oc("get hostedcluster,nodepool -n clusters")).To(MatchRegexp(`(?s)4\.17\.5 .*Completed.*4\.16\.20`))
	u.Expect(strings.Fields(inGuest("get nodes -o name"))).To(Equal(nodes))

	_, stderr := u.hopcheck(0, u.killAt("for NodePool", "run --to quay.io/openshift-release-dev/ocp-release:4.17.6-x86_64"+hosted))
	u.Expect(stderr).NotTo(ContainSubstring("requested"))
	u.Expect(strings.Fields(inGuest("get nodes -o name"))).To(And(HaveLen(2), Not(ContainElement(BeElementOf(nodes)))))
	u.Expect(u.diagnose(0, hosted).Version).To(Equal("4.17.6"))

	// A control-plane pod that cannot start is found on the management cluster.
	u.oc("set image -n clusters-test deployment/dns-operator dns-operator=registry.invalid/dns:1")
	stdout, _ = u.hopcheck(1, "run --to 4.17.7 --stall 5s"+hosted)
	u.expectCause("adhoc", stdout, "Deployment/clusters-test/dns-operator")
	u.Expect(u.result("adhoc").Causes[0].Management).To(BeTrue())
}

func demoScenario(operator, path string) string {
	return `apiVersion: hopcheck/v1
operators:
- package: demo
  manifests: [{apiVersion: demo.hopcheck.io/v1, kind: Demo, metadata: {name: demo}}]
  converged: [{apiVersion: demo.hopcheck.io/v1, kind: Demo, name: demo, expression: self.status.version == version}]
  ` + strings.ReplaceAll(operator, ", ", "\n  ") + "\npath: [" + path + "]\n"
}

func TestOperators(t *testing.T) {
	long(t)
	u := withClusters(t)
	u.up("--version 4.17.5 --topology single-node")
	run := func(code int, flags, operator, path string) (stdout, stderr string) {
		t.Helper()
		return u.hopcheck(code, "run --kubeconfig "+u.kubeconfig+" "+flags+" "+u.write("demo.yaml", demoScenario(operator, path)))
	}
	_, stderr := run(0, "", "namespace: manual, startingCSV: demo.v1.0.0", "{operator: demo, to: 1.2.0}, 4.17.6")
	u.Expect(stderr).To(MatchRegexp(`(?s)approve \S+ for demo.v1.0.0.*approve \S+ for demo.v1.1.0.*ask OLM what follows demo.v1.1.0.*approve \S+ for demo.v1.2.0`))

	run(0, "", "namespace: automatic, channel: stable-1.0, approval: Automatic", "{operator: demo, channel: stable, to: 1.2}")
	u.Expect(u.result("demo").Hops).To(ConsistOf(And(HaveField("From", "1.0.0"), HaveField("Version", "1.2.0"))))

	run(0, "", "namespace: extension, extension: true, startingVersion: 1.0.0", "{operator: demo, to: 1.1.0}, {operator: demo, to: 1.2}")
	u.Expect(u.result("demo").Hops[1].Version).To(Equal("1.2.0"))

	stdout, _ := run(1, "--stall 8s", "namespace: stranded, channel: stable-1.0", "{operator: demo, channel: rewrite, to: 2.0.0}")
	u.expectCause("demo", stdout, "Subscription/stranded/demo")
	u.Expect(stdout).To(ContainSubstring("has no edge from it"))

	stdout, _ = run(1, "--confirm 2s", "namespace: relabelled, channel: stable-1.0", "{operator: demo, channel: relabelled, to: 1.3.0}")
	u.expectCause("demo", stdout, "ClusterServiceVersion/relabelled/demo.v1.3.0")
}
