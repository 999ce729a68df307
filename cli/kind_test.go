package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/report"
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

func (u *user) expectNoContainers(scenario string) {
	u.t.Helper()
	_, name, _ := strings.Cut(string(u.read("_artifacts/"+scenario+"/logs/kind.log")), `"`)
	name, _, _ = strings.Cut(name, `"`)
	stdout, _ := u.finish(u.launch(u.command(os.Getenv("KIND_EXPERIMENTAL_PROVIDER"), "ps", "--all", "--quiet", "--filter", "name="+name)), 0)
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
	u.hopcheck(0, "run --settle 5s"+kind+" "+u.write("real.yaml", `apiVersion: hopcheck/v1
from: 1.29.4
path: [1.30.3]
`+volume))
	result := u.result("real")
	u.Expect(result).To(And(HaveField("Evidence", report.Kubernetes), HaveField("Start.Kubernetes", "v1.29.4"), HaveField("Hops", ConsistOf(HaveField("Kubernetes", "v1.30.3")))))
	u.Expect(string(u.read("_artifacts/real/logs/kubeadm.log"))).To(MatchRegexp(`(?s)upgrade apply v1.30.3.*SUCCESS.*restart kubelet.*-worker .*upgrade node`))
	u.Expect(result.Checks).To(ContainElements(check("Deployment survives", report.CheckPassed, ""), check("New Job", report.CheckPassed, ""),
		check("Volume keeps its data", report.CheckPassed, ""), check("workload on new", report.CheckSkipped, "only one node takes the workload")))
	// The only API server was restarted, and the only worker drained. The probes must have seen both.
	u.Expect(result.Hops[0].Disruption).To(And(HaveLen(4), HaveEach(HaveField("Outages", BeNumerically(">", 0)))))
	u.expectNoContainers("real")
}

func TestKindNamesTheBudget(t *testing.T) {
	long(t)
	u, kind := withKind(t)
	u.up("--version 1.29.4 --fault budget-blocks-drain" + kind)
	stdout, _ := u.hopcheck(0, "cluster list")
	u.Expect(stdout).To(MatchRegexp(`test +kind +kept +1.29.4`))
	stdout, _ = u.hopcheck(1, u.killAt("worker: kubeadm upgrade node", "run --to 1.30.3 --settle 2s --confirm 5s --skip-workloads --skip-preflight --kubeconfig "+u.kubeconfig))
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
