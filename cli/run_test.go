package cli

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/hopcheck/hopcheck/e2e/report"
)

func TestMinorHop(t *testing.T) {
	u := withClusters(t)
	stdout, stderr := u.hopcheck(0, "run --from 4.16.20 --to 4.17.5")
	u.Expect(stdout).To(ContainSubstring("PASSED: adhoc"))
	u.Expect(stderr).To(And(ContainSubstring("awaiting the API server"), Not(ContainSubstring("\x1b"))))
	result := u.result("adhoc")
	u.Expect(result).To(And(HaveField("Verdict", report.Passed), HaveField("Evidence", report.Simulated), HaveField("Notes", BeEmpty())))
	u.Expect([]string{result.Start.Kubernetes, result.Hops[0].Kubernetes}).To(HaveExactElements(HavePrefix("v1.29."), HavePrefix("v1.30.")))
	u.Expect(result.Hops[0].Configuration.Differences).To(HaveEach(HaveField("Object.Kind", Not(Equal("Namespace")))),
		"the platform's namespaces are there from the install")
	u.Expect(result.Checks).To(ContainElements(
		check("console on new", report.CheckPassed, ""),
		check("oauth-route on reused", report.CheckPassed, ""),
	))
	skipped := slices.DeleteFunc(result.Checks, func(c report.Check) bool {
		return c.Status != report.CheckSkipped || strings.Contains(c.Name, "Goal")
	})
	u.Expect(skipped).To(HaveEach(Or(
		check("Volume keeps its data", report.CheckSkipped, "no container runs"),
		check("Disruption of dns", report.CheckSkipped, "no container runs"),
		check("Disruption of pod-network", report.CheckSkipped, "no container runs"),
		check("-api on", report.CheckSkipped, "the cluster does not serve"),
		check("Disruption of image-registry", report.CheckSkipped, "has one replica"),
		check("Disruption of load-balancer", report.CheckSkipped, "does not ask for one"),
	)))
	cases, failures := u.junit("adhoc")
	u.Expect(failures).To(BeEmpty())
	u.expectReleasedJUnitNames("adhoc")
	u.expectSameReplay(0, "adhoc")
	u.Expect(cases).To(ContainElements(
		junitCase{Name: "[sig-cluster-lifecycle] Cluster version operator acknowledges upgrade"},
		junitCase{Name: "[sig-cluster-lifecycle] Cluster completes upgrade"},
		junitCase{Name: "[sig-mco] Machine config pools complete upgrade"},
		junitCase{Name: "Operator upgrade etcd"},
	))
}

// The path crosses both ClusterVersion dialects and a refusal that passes, and ends by image.
func TestThreeHops(t *testing.T) {
	long(t)
	u := withClusters(t)
	u.hopcheck(0, "run "+u.write("old.yaml", `apiVersion: hopcheck/v1
cluster: {workers: 2}
from: 4.9.7-x86_64
path:
- 4.9.9
- 4.10
- {to: "quay.io/openshift-release-dev/ocp-release:4.10.67-x86_64", force: true}
`))
	u.Expect(u.result("old").Hops).
		To(HaveExactElements(HaveField("Version", "4.9.9"), HaveField("Version", "4.10.40"), HaveField("Version", "4.10.67")))
	cases, _ := u.junit("old")
	seen := map[string]bool{}
	for _, c := range cases {
		u.Expect(seen).NotTo(HaveKey(c.Name))
		u.Expect(c.Name).NotTo(MatchRegexp(`4\.\d`))
		seen[c.Name] = true
	}
}

func TestARefusalInTheOldDialectIsWithdrawn(t *testing.T) {
	long(t)
	needOC(t)
	u := withClusters(t)
	u.up("--version 4.5.10 --topology single-node --fault unsigned-release")
	u.hopcheck(1, "run --confirm 1s --to 4.6.0 --kubeconfig "+u.kubeconfig)
	u.Expect(u.result("adhoc").Causes[0]).To(HaveField("Summary", ContainSubstring("ImageVerificationFailed")))
	u.Expect(u.oc("get clusterversion version -o jsonpath={.spec.desiredUpdate}")).To(BeEmpty())
}

func TestEveryEndingWritesReportsAndRemovesTheCluster(t *testing.T) {
	t.Parallel()
	signals, phases := []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL}, []string{
		"starting local cluster", "start: operators", "installing the workloads", "requested", "awaiting the API server",
	}
	for i := range len(signals) * len(phases) {
		// The lengths share no factor, so this comes to every pair. Each phase gets one signal unless there is time for all.
		signal, phase := signals[i%len(signals)], phases[i%len(phases)]
		if i >= len(phases) && os.Getenv("HOPCHECK_SOAK") == "" {
			break
		}
		t.Run(signal.String()+" at "+phase, func(t *testing.T) {
			u := withClusters(t)
			session := u.start("run single-node patch-upgrade")
			u.Eventually(session.Err, patience).Should(gbytes.Say(phase))
			session.Signal(signal)
			if signal == syscall.SIGKILL {
				u.Eventually(u.leftovers, patience).Should(BeEmpty())
			} else {
				u.finish(session, 3)
			}
			u.Expect(u.result("patch-upgrade").Verdict).To(Equal(report.Error))
			u.Expect(u.result("single-node").Verdict).To(Equal(report.Error))
			_, failures := u.junit("single-node")
			u.Expect(failures).NotTo(BeEmpty())
		})
	}
}

func TestKeepAndFilters(t *testing.T) {
	u := withClusters(t)
	u.hopcheck(0, "run single-node --keep --label-filter start&&nodes")
	u.Expect(u.result("single-node")).To(And(HaveField("Partial", true), HaveField("Hops", ConsistOf(HaveField("Version", "")))))
	left, _ := os.ReadDir(u.state() + "/clusters")
	u.Expect(left).To(HaveLen(1))
	stdout, _ := u.hopcheck(0, "cluster list")
	u.Expect(stdout).To(MatchRegexp(left[0].Name() + ` +local +running +4.16.20`))
	u.hopcheck(0, "cluster down "+left[0].Name())
}

func TestSeededNoise(t *testing.T) {
	runs, _ := strconv.Atoi(os.Getenv("HOPCHECK_SOAK"))
	if runs == 0 {
		t.Skip("`make soak` runs this")
	}
	for _, topology := range []string{"standard", "hosted"} {
		for seed := 1; seed <= runs; seed++ {
			t.Run(fmt.Sprint(topology, " seed ", seed), func(t *testing.T) {
				u := withClusters(t)
				_, stderr := u.hopcheck(0, fmt.Sprint("run minor-upgrade --topology ", topology, " --seed ", seed))
				u.Expect(stderr).NotTo(ContainSubstring("proven cause"))
				u.expectNothingTripped("minor-upgrade")
				u.expectAllObserved("minor-upgrade")
			})
		}
	}
}

func BenchmarkMinorHop(b *testing.B) {
	u := newUser(b)
	for b.Loop() {
		u.hopcheck(0, "run --from 4.16.20 --to 4.17.5")
	}
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/run")
}
