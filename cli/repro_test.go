package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/testing/corpus"
)

const (
	customerDatabase = `{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: db}, spec: {replicas: 1, selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db, env: [{name: PASSWORD, value: hunter2}]}]}}}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: shop, name: db}, spec: {minAvailable: 1, selector: {matchLabels: {app: db}}}}
---
{apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: db}, stringData: {password: hunter2}}`
	relaxedPDB = "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: " +
		"shop, name: db}, spec: {maxUnavailable: 1, selector: {matchLabels: {app: db}}}}"
)

// placement gives each workload's nodes.
func placement(cluster *snapshot.Snapshot) (seats []string) {
	for _, pod := range snapshot.All[*corev1.Pod](cluster) {
		if pod.Status.Phase == corev1.PodRunning && pod.Namespace != "shop" {
			seats = append(seats, cluster.WorkloadOf(pod).String()+" on "+pod.Spec.NodeName)
		}
	}
	return seats
}

func TestFromAMustGatherToAFix(t *testing.T) {
	long(t)
	needOC(t)
	u, capture := withClusters(t), corpus.Path(t, "captures", "mg-4.8-aws")
	captures := capture + " " + u.write("shop.yaml", customerDatabase)
	stdout, _ := u.hopcheck(1, "preflight --to 4.9.0 "+captures)
	u.Expect(stdout).To(HavePrefix("blocker: PodDisruptionBudget/shop/db"))

	_, stderr := u.hopcheck(0, "repro --twin-only "+captures)
	u.adoptKept()
	u.Expect(stderr).To(And(ContainSubstring("workloads (78)"), ContainSubstring("left out: webhooks")))
	original, err := snapshot.ReadCapture(t.Context(), nil, capture)
	u.Expect(err).NotTo(HaveOccurred())
	everything := u.oc("get pods,deployments,secrets,validatingwebhookconfigurations -A -o json")
	twin, err := snapshot.ReadCapture(t.Context(), strings.NewReader(everything), "-")
	u.Expect(placement(twin), err).To(ConsistOf(placement(original)))
	u.Expect([]bool{strings.Contains(everything, "hunter2"), strings.Contains(everything, "clientConfig")}).To(HaveEach(false))

	rerun := "run --to 4.9.0 --skip-preflight --skip-workloads --confirm 2s --stall 2m --kubeconfig " + u.kubeconfig
	stdout, _ = u.hopcheck(1, rerun)
	u.expectCause("adhoc", stdout, "PodDisruptionBudget/shop/db")
	u.Expect(stdout).To(ContainSubstring("cordoned and draining"))
	again := u.start(strings.Replace(rerun, "2s", "10m", 1))
	u.Eventually(again.Err, patience).Should(gbytes.Say("budget-blocks-drain"))
	u.oc("patch pdb db -n shop --type merge -p", `{"spec":{"minAvailable":0}}`)
	u.finish(again, 0)
}

func TestAFixIsProvedInOneCommand(t *testing.T) {
	long(t)
	u := withClusters(t)
	stdout, _ := u.hopcheck(0, "repro --stall 2m "+corpus.Path(t, "captures", "mg-4.18-ci")+" "+
		u.write("shop.yaml", customerDatabase)+" --apply "+u.write("fix.yaml", relaxedPDB))
	u.Expect(stdout).To(And(ContainSubstring("→ 4.19.0: reached"), ContainSubstring("volumes (2)"), ContainSubstring(
		"applied to the twin: PodDisruptionBudget/shop/db")))
}

func TestEvidenceReproducesItsCause(t *testing.T) {
	long(t)
	u := withClusters(t)
	stdout, _ := u.hopcheck(1, "run compact --confirm 1s --skip-preflight --fault budget-blocks-drain")
	u.expectCause("compact", stdout, "PodDisruptionBudget/shop/db")
	u.Expect(strings.Contains(u.artifacts(), "simulated container db")).To(BeTrue())
	// Like a must-gather, this one has the customer's PDB and none of their workloads.
	for _, folder := range []string{"apps", "core"} {
		u.Expect(os.RemoveAll(filepath.Join(u.dir, "_artifacts/compact/must-gather/namespaces/shop", folder))).To(Succeed())
	}
	stdout, _ = u.hopcheck(1, "repro --confirm 1s _artifacts/compact/must-gather")
	u.expectCause("repro", stdout, "PodDisruptionBudget/shop/db")
	u.Expect(stdout).To(And(ContainSubstring("4.16.20 → 4.17.5: failed after"), ContainSubstring("PDBs whose pods were not captured (1)")))
}

func TestPreflightPredictsFaults(t *testing.T) {
	long(t)
	needOC(t)
	u := withClusters(t)
	u.up("--version 4.16.20 --topology compact --fault " +
		"budget-blocks-drain,admin-ack-required,pod-never-terminates,image-pull-fails,webhook-down")
	found := func(flags string) (roots []string) {
		var forecast diagnose.Forecast
		stdout, _ := u.hopcheck(1, "preflight -o json --kubeconfig "+u.kubeconfig+flags)
		u.Expect(json.Unmarshal([]byte(stdout), &forecast)).To(Succeed())
		for _, cause := range slices.Concat(forecast.Causes, forecast.Warnings) {
			roots = append(roots, cause.Object.Kind+map[bool]string{true: " blocks"}[cause.Blocking])
		}
		return roots
	}
	always := []string{"PodDisruptionBudget blocks", "ValidatingWebhookConfiguration blocks", "Pod", "ImageContentSourcePolicy"}
	u.Expect(found(" --to 4.16.21")).To(ConsistOf(always))
	// The ClusterVersion's channel is 4.16's, which a run would switch.
	u.Expect(found(" --to 4.17.5")).To(ConsistOf(append(always, "ConfigMap blocks", "ClusterVersion")))

	state := func() string {
		return u.oc("get clusterversion,namespaces -o", "jsonpath={.items[*].metadata.generation}{.items[*].metadata.name}")
	}
	before := state()
	stdout, _ := u.hopcheck(1, "run --to 4.17.5 --confirm 1s --kubeconfig "+u.kubeconfig)
	u.expectCause("adhoc", stdout, "ConfigMap/openshift-config/admin-acks")
	u.Expect(u.result("adhoc").Hops[0].Ending).To(Equal(report.Blocked))
	u.Expect(state()).To(Equal(before))
}

func BenchmarkRehearsal(b *testing.B) {
	u := newUser(b)
	for b.Loop() {
		u.hopcheck(0, "repro "+corpus.Path(b, "captures", "mg-4.8-aws"))
	}
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/run")
}

func TestReproRefusesACaptureWithoutAClusterVersion(t *testing.T) {
	u := newUser(t)
	nodes := u.write("nodes.yaml", "apiVersion: v1\nkind: List\nitems: [{apiVersion: v1, kind: Node, metadata: {name: worker-0}}]\n")

	_, stderr := u.hopcheck(2, "repro --control-plane-only "+nodes)

	u.Expect(stderr).To(ContainSubstring("ClusterVersion"))
}

func TestACauseThatIsNotCoveredIsNamed(t *testing.T) {
	const plan = "InstallPlan/cfe-test-namespace/install-b8pzk"
	u := newUser(t)
	capture := corpus.Path(t, "captures", "mg-4.9-metal")

	_, stderr := u.hopcheck(2, "preflight "+capture)
	u.Expect(stderr).To(ContainSubstring("--to is missing"))

	stdout, _ := u.hopcheck(0, "preflight --to 4.10.0 "+capture)
	u.Expect(stdout).To(And(ContainSubstring("not covered: "+plan), ContainSubstring("already stuck on "+plan)))

	var forecast diagnose.Forecast
	stdout, _ = u.hopcheck(0, "preflight -o json --to 4.10.0 "+capture)
	u.Expect(json.Unmarshal([]byte(stdout), &forecast)).To(Succeed())
	u.Expect(root(forecast.Uncovered)).To(Equal(plan))

	stdout, stderr = u.hopcheck(0, "repro --scenario-only "+capture)
	u.Expect(stderr).To(ContainSubstring("leaves out " + plan))
	u.Expect(stdout).To(And(ContainSubstring("# Left out: "+plan), Not(ContainSubstring("catalog:"))))
}

func TestARehearsalNamesTheCauseThatItLacks(t *testing.T) {
	long(t)
	u := withClusters(t)
	stdout, _ := u.hopcheck(0, "repro "+corpus.Path(t, "captures", "mg-4.9-metal"))
	const note = "not covered: the captured cluster is stuck on InstallPlan/cfe-test-namespace/install-b8pzk"
	u.Expect(stdout).To(ContainSubstring(note))
	u.Expect(u.result("repro").Notes).To(ContainElement(HavePrefix(note)))
}

func TestATwinsQuotaStopsARollout(t *testing.T) {
	long(t)
	u := withClusters(t)
	captures := corpus.Path(t, "captures", "mg-4.8-aws") + " " + u.write("quota.yaml", `{apiVersion: v1, kind: ResourceQuota,
  metadata: {namespace: openshift-dns-operator, name: compute}, spec: {hard: {limits.memory: 9Gi}}}`)

	stdout, _ := u.hopcheck(0, "preflight --to 4.9.0 "+captures)
	u.Expect(stdout).To(ContainSubstring("warning: ResourceQuota/openshift-dns-operator/compute: it would refuse every new pod"))

	stdout, _ = u.hopcheck(1, "repro "+captures)
	u.expectCause("repro", stdout, "ResourceQuota/openshift-dns-operator/compute")
}
