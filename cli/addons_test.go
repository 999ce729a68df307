package cli

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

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

	for kubeconfig, advice := range map[string]string{
		guest:      "give its management cluster's kubeconfig",
		management: "--hosted-cluster clusters/test",
	} {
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
	u.Expect(stderr).To(MatchRegexp(
		`(?s)approve \S+ for demo.v1.0.0.*approve \S+ for demo.v1.1.0.*ask OLM what follows demo.v1.1.0.*approve \S+ for demo.v1.2.0`))

	run(0, "", "namespace: automatic, channel: stable-1.0, approval: Automatic", "{operator: demo, channel: stable, to: 1.2}")
	u.Expect(u.result("demo").Hops).To(ConsistOf(And(HaveField("From", "1.0.0"), HaveField("Version", "1.2.0"))))

	// The hop ends below the channel's head, to which automatic approval from the start would have gone at once.
	run(0, "", "namespace: eager, startingCSV: demo.v1.0.0, approval: Automatic", "{operator: demo, to: 1.1.0}")
	u.Expect(u.result("demo").Hops).To(ConsistOf(And(HaveField("From", "1.0.0"), HaveField("Version", "1.1.0"))))

	_, stderr = run(0, "", "namespace: modular, channel: stable-1.0", "{operator: demo, channel: modular, to: 1.4.0}")
	u.Expect(stderr).To(ContainSubstring("will also install the dependency spare at 1.2.0"))
	u.Expect(u.result("demo").Notes).To(ContainElement(ContainSubstring("operator spare is installed as a dependency of demo")))

	_, stderr = run(0, "", "namespace: extension, extension: true, startingVersion: 1.0.0", "{operator: demo, to: 1.2}")
	u.Expect(u.result("demo").Hops[0].Version).To(Equal("1.2.0"))
	u.Expect(stderr).To(ContainSubstring("ask for demo 1.2.x, from 1.1.0"))

	stdout, _ := run(1, "--stall 8s", "namespace: stranded, channel: stable-1.0", "{operator: demo, channel: rewrite, to: 2.0.0}")
	u.expectCause("demo", stdout, "Subscription/stranded/demo")
	u.Expect(stdout).To(ContainSubstring("has no edge from it"))

	stdout, _ = run(1, "--confirm 2s", "namespace: relabelled, channel: stable-1.0", "{operator: demo, channel: relabelled, to: 1.3.0}")
	u.expectCause("demo", stdout, "ClusterServiceVersion/relabelled/demo.v1.3.0")
}

func TestOperatorsThatShareANamespace(t *testing.T) {
	long(t)
	u := withClusters(t)
	u.up("--version 4.17.5")
	run := func(code int, scenario string) (stdout string) {
		t.Helper()
		stdout, _ = u.hopcheck(code, "run --confirm 2s --kubeconfig "+u.kubeconfig+" "+u.write("demo.yaml", scenario))
		return stdout
	}
	// Its drains evict the catalog's pod too. It leaves spare at 1.0.0, with a plan for 1.1.0 that nobody approves.
	run(0, "apiVersion: hopcheck/v1\noperators: [{package: spare, namespace: shared, startingCSV: spare.v1.0.0}]\npath: [4.17.6]\n")

	stdout := run(1, demoScenario("namespace: shared, startingCSV: demo.v1.0.0", "{operator: demo, to: 1.1.0}"))
	u.expectCause("demo", stdout, "InstallPlan/shared/install-")
	u.Expect(stdout).To(ContainSubstring("would also upgrade spare from 1.0.0 to 1.1.0"))

	stdout = run(0, demoScenario("namespace: shared, alsoUpgrade: [spare]", "{operator: demo, to: 1.1.0}"))
	u.Expect(stdout).To(ContainSubstring("operator demo 1.1.0 is installed in namespace shared"))
}

func TestTheRemedyForVirtOperatorsJobWorks(t *testing.T) {
	long(t)
	needOC(t)
	u := withClusters(t)
	u.up("--version 4.17.5 --topology hosted --fault job-needs-control-plane")
	guest := filepath.Join(filepath.Dir(u.kubeconfig), "guest", "kubeconfig")
	inGuest := func(line string) string { return u.oc(line+" -n openshift-cnv", "--kubeconfig", guest) }
	scenario := u.write("virt.yaml", `apiVersion: hopcheck/v1
operators: [{package: kubevirt-hyperconverged, startingCSV: kubevirt-hyperconverged-operator.v4.16.1}]
path: [{operator: kubevirt-hyperconverged, to: cluster}]
`)
	u.hopcheck(1, "run --confirm 2s --kubeconfig "+guest+" "+scenario)
	cause := u.result("virt").Causes[0]
	u.Expect(cause.Remedy).To(And(ContainSubstring("on the HyperConverged"), ContainSubstring("delete Job "+cause.Object.Name)))

	inGuest(`patch hyperconverged/kubevirt-hyperconverged --type merge -p {"spec":{"infra":{"nodePlacement":{}}}}`)
	u.Eventually(inGuest).WithArguments("get kubevirt -o yaml").WithTimeout(time.Minute).Should(ContainSubstring("nodePlacement"))
	u.Expect(u.diagnose(1, "--kubeconfig "+guest).Causes[0].Object).To(Equal(cause.Object))

	inGuest("delete job/" + cause.Object.Name)
	u.Eventually(inGuest).WithArguments("get kubevirt -o yaml").WithTimeout(time.Minute).
		Should(ContainSubstring("observedKubeVirtVersion: 4.17.0"))
}
