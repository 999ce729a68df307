package cli

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/scenario"
)

func TestAShownScenarioLoadsAsTheBuiltInOne(t *testing.T) {
	u := newUser(t)
	for _, name := range scenario.BuiltIn() {
		text, err := builtInText(name)
		u.Expect(err).NotTo(HaveOccurred())
		builtIn, err := scenario.Load(name)
		u.Expect(err).NotTo(HaveOccurred())
		u.Expect(scenario.Load(filepath.Join(u.dir, u.write("saved.yaml", string(text))))).To(Equal(builtIn))
	}
}

func TestShowAndValidateTakeFaults(t *testing.T) {
	u := newUser(t)
	fault, _ := u.hopcheck(0, "show on-disk-drift")
	u.Expect(os.Mkdir(filepath.Join(u.dir, "bug"), 0o700)).To(Succeed())
	u.write("bug/drift.yaml", fault)
	u.write("bug/typo.yaml", "apiVersion: hopcheck/v1\nmechanisms:\n  brokenBuild: dsn\n")
	withFault := func(name string) string {
		return u.write("bug/s.yaml", "apiVersion: hopcheck/v1\nfrom: 4.16.20\npath: [4.17.5]\nfaults: ["+name+"]\n")
	}

	u.hopcheck(0, "validate bug/drift.yaml "+withFault("drift.yaml"))
	for _, c := range []struct{ line, message string }{
		{"show webhok-down", `did you mean "webhook-down"?`},
		{"validate bug/typo.yaml", `bug/typo.yaml:3: mechanisms.brokenBuild: unknown value "dsn"; did you mean "dns"?`},
		{"validate " + withFault("typo.yaml"), "bug/typo.yaml:3: "},
		{"run compact --fault bug/typo.yaml", "bug/typo.yaml:3: "},
		{"run compact --fault drift.yaml", "drift.yaml: no such file"},
	} {
		_, stderr := u.hopcheck(2, c.line)
		u.Expect(stderr).To(ContainSubstring(c.message), c.line)
	}
	_, stderr := u.hopcheck(2, "validate "+withFault("gone.yaml"))
	u.Expect(stderr).To(ContainSubstring("bug/s.yaml:4: faults[0]: stat bug/gone.yaml: no such file"))
}

func TestAFaultActsOnlyFromItsRelease(t *testing.T) {
	long(t)
	for name, c := range map[string]struct{ since, hop, root string }{
		"on-disk-drift":       {"4.17.3", "4.17.3", "Node/worker-2"},
		"budget-blocks-drain": {"4.17.3", "4.17.9", "PodDisruptionBudget/shop/db"},
		"admin-ack-required":  {"4.18", "4.18.1 --channel stable-4.18", "ConfigMap/openshift-config/admin-acks"},
	} {
		t.Run(name, func(t *testing.T) {
			u := withClusters(t)
			fault, _ := u.hopcheck(0, "show "+name)
			u.up("--version 4.17.1 --fault " + u.write("fault.yaml", fault+"since: "+c.since+"\n"))
			u.Expect(os.Remove(filepath.Join(u.dir, "fault.yaml"))).To(Succeed())
			run := "run --skip-workloads --confirm 2s --kubeconfig " + u.kubeconfig + " --to "

			u.hopcheck(0, run+"4.17.2")
			u.hopcheck(1, run+c.hop)

			u.Expect(root(u.result("adhoc").Causes)).To(Equal(c.root))
		})
	}
}
