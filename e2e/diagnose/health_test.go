package diagnose

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/testing/corpus"
)

const year = 365 * 24 * time.Hour

func nodeWith(condition corev1.NodeConditionType) func(cluster) {
	return func(c cluster) {
		status := &c.Node("worker-0").Status
		status.Conditions = append(status.Conditions, corev1.NodeCondition{Type: condition, Status: "True"})
	}
}

func unavailableAPI(namespace string) func(cluster) {
	return func(c cluster) {
		api := &apiregistrationv1.APIService{ObjectMeta: sample.Meta("", "v1.example.com")}
		api.Spec.Service = &apiregistrationv1.ServiceReference{Namespace: namespace, Name: "api"}
		api.Status.Conditions = []apiregistrationv1.APIServiceCondition{{Type: "Available", Status: "False", Reason: "MissingEndpoints"}}
		c.Add(api)
	}
}

func without(refs ...snapshot.Ref) func(cluster) {
	return func(c cluster) {
		for _, ref := range refs {
			delete(c, ref)
		}
	}
}

func terminatingNamespace(c cluster) {
	c.Add(&corev1.Namespace{
		ObjectMeta: sample.Meta("", "openshift-dns"),
		Status:     corev1.NamespaceStatus{Phase: corev1.NamespaceTerminating},
	})
}

func healthMechanisms() map[string]mechanism {
	return map[string]mechanism{
		"impaired node":         {nodeWith(corev1.NodeDiskPressure), ruleNodeImpaired, Overdue, "Node/worker-0"},
		"unavailable API":       {unavailableAPI("openshift-apiserver"), ruleAPIService, Overdue, "APIService/v1.example.com"},
		"terminating namespace": {terminatingNamespace, ruleNamespace, Overdue, "Namespace/openshift-dns"},
	}
}

func TestWhatAHealthyClusterMustHave(t *testing.T) {
	for name, test := range map[string]struct {
		change  func(cluster)
		verdict Verdict
		root    string
	}{
		"a failed static pod": {func(c cluster) {
			pod := c.AddPod("openshift-etcd", "etcd-master-0", "master-0")
			pod.Annotations[corev1.MirrorPodAnnotationKey] = "hash"
			pod.Status.Phase = corev1.PodFailed
		}, Stuck, "etcd-master-0"},
		"no network":      {nodeWith(corev1.NodeNetworkUnavailable), Stuck, "worker-0"},
		"no disk":         {nodeWith(corev1.NodeDiskPressure), Stuck, "worker-0"},
		"short of memory": {nodeWith(corev1.NodeMemoryPressure), Converged, "worker-0"},
		"not initialized": {func(c cluster) {
			c.Node("worker-0").Spec.Taints = []corev1.Taint{{Key: platform.UninitializedTaint}}
		}, Stuck, "worker-0"},
		"in no pool": {func(c cluster) { delete(c.Node("worker-0").Labels, platform.WorkerLabel) }, Stuck, "worker-0"},
		"the version operator at zero": {func(c cluster) {
			c.AddDeployment(platform.VersionNamespace, "cluster-version-operator")
		}, Stuck, "cluster-version-operator"},
		"another operator at zero": {func(c cluster) { c.AddDeployment("openshift-dns-operator", "dns-operator") }, Stuck, "dns-operator"},
		"the platform's API":       {unavailableAPI("openshift-apiserver"), Stuck, "v1.example.com"},
		"a customer's API":         {unavailableAPI("shop"), Converged, "v1.example.com"},
		"a crashing catalog": {func(c cluster) {
			c.AddPod("openshift-marketplace", "catalog", "worker-0")
			pod := c.Waiting("catalog", "CrashLoopBackOff", "")
			pod.Status.ContainerStatuses[0].RestartCount = 9
		}, Converged, "catalog"},
		"a lost claim": {func(c cluster) {
			c.Add(&corev1.PersistentVolumeClaim{
				ObjectMeta: sample.Meta("openshift-monitoring", "data"),
				Status:     corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimLost},
			})
		}, Stuck, "data"},
		"a terminating namespace": {terminatingNamespace, Stuck, "openshift-dns"},
		"an override": {func(c cluster) {
			c.ClusterVersion().Spec.Overrides = []configv1.ComponentOverride{{Kind: "Deployment", Name: "dns-operator", Unmanaged: true}}
		}, Converged, "version"},
		"a degraded pool with no time": {func(c cluster) {
			c.Pool("worker").Status.Conditions = []mcfgv1.MachineConfigPoolCondition{{Type: "Degraded", Status: "True"}}
		}, Stuck, "worker"},
		"a degraded node with no time": {func(c cluster) {
			c.Node("worker-0").Annotations[platform.StateAnnotation] = platform.StateDegraded
		}, Stuck, "worker-0"},
	} {
		t.Run(name, func(t *testing.T) {
			g, state := NewWithT(t), sample.Healthy()
			test.change(state)

			for _, seen := range []*snapshot.Snapshot{state.Snapshot(), readCapture(t, mustGather(t, state))} {
				d := Diagnose(seen, Question{})
				g.Expect(d.Verdict).To(Equal(test.verdict))
				g.Expect(slices.Concat(d.Causes, d.OtherFaults)).To(HaveExactElements(HaveField("Object.Name", test.root)))
			}
		})
	}
}

func TestACaptureThatIsKnownToLackSomethingIsNotConverged(t *testing.T) {
	for reason, change := range map[string]func(cluster){
		"the pools count 3 nodes, and the capture lists 2": without(snapshot.Ref{Kind: "Node", Name: "worker-1"}),
		"lacks the pool of node master-0":                  without(snapshot.Ref{Kind: "MachineConfigPool", Name: "master"}),
		"lacks ClusterOperator/network": func(c cluster) {
			c.AddDeployment("openshift-network-operator", "network-operator", "master-0")
		},
	} {
		state := sample.Healthy()
		change(state)
		capture := readCapture(t, mustGather(t, state))

		g := NewWithT(t)
		g.Expect(Diagnose(capture, Question{})).To(And(HaveField("Verdict", Unknown), HaveField("Reason", ContainSubstring(reason))))
		g.Expect(Preflight(capture, Intent{Hop: scenario.Hop{To: "4.17.9"}, Offers: OffersIgnored}).Verdict).To(Equal("error"))
	}
}

func TestPreflightHasNoAnswerForALoneClusterVersion(t *testing.T) {
	g, state := NewWithT(t), cluster{}
	state.Add(sample.Healthy().ClusterVersion())
	capture := readCapture(t, mustGather(t, state))

	g.Expect(Preflight(capture, Intent{Hop: scenario.Hop{To: "4.17.9"}, Offers: OffersStale})).To(And(
		HaveField("Verdict", "error"), HaveField("Reason", ContainSubstring("holds no nodes"))))
	g.Expect(Preflight(capture, Intent{Hop: scenario.Hop{To: "4.19.1"}, Offers: OffersStale}).Verdict).To(Equal("failed"))
}

func TestNothingIsStillProgressingAYearLater(t *testing.T) {
	expectStuck := func(name string, capture *snapshot.Snapshot) {
		later := Diagnose(capture.At(capture.Time().Add(year)), Question{})
		if Diagnose(capture, Question{}).Verdict == Progressing {
			NewWithT(t).Expect(later).To(And(HaveField("Verdict", Stuck), HaveField("Causes", Not(BeEmpty()))), name)
		}
	}
	for name, m := range mechanisms() {
		state := sample.Healthy()
		m.change(state)
		expectStuck(name, readCapture(t, mustGather(t, state)))
	}
	requested := sample.Healthy()
	requested.RequestUpdate()
	expectStuck("a request", readCapture(t, mustGather(t, requested)))
	captures, _ := filepath.Glob(corpus.Path(t, "captures", "oc-status-*"))
	for _, path := range captures {
		expectStuck(path, readCapture(t, path))
	}
}

func TestAStandstillThatNoRuleExplainsNamesWhatHoldsAGoalUp(t *testing.T) {
	state := sample.Healthy()
	state.AddDemo("1.2.0", "1.2.0")
	target := converge.Target{Operators: []converge.OperatorTarget{{Namespace: "operators", Package: "demo", Version: "1.2"}}}
	delete(state, snapshot.Ref{Kind: "Subscription", Namespace: "operators", Name: "demo"})
	capture := readCapture(t, mustGather(t, state))

	later := Diagnose(capture.At(capture.Time().Add(year)), Question{Target: target})

	NewWithT(t).Expect(later.Causes).To(ConsistOf(And(HaveField("Rule", ruleGoalUnmet), HaveField("Object.Kind", "Subscription"))))
}

func TestANewNodeIsInNoPoolOnlyIfTheWorkerPoolWasSeen(t *testing.T) {
	g, state := NewWithT(t), sample.Healthy()
	for _, name := range []string{"worker-0", "worker-1"} {
		state.Node(name).Annotations = nil
		delete(state.Node(name).Labels, platform.WorkerLabel)
	}
	g.Expect(Diagnose(readCapture(t, mustGather(t, state)), Question{}).Verdict).To(Equal(Stuck))

	delete(state, snapshot.Ref{Kind: "MachineConfigPool", Name: "worker"})
	g.Expect(Diagnose(readCapture(t, mustGather(t, state)), Question{}).Causes).To(BeEmpty())
}

func TestAHyperShiftDumpIsJudgedOnBothSides(t *testing.T) {
	for root, change := range map[string]func(guest, management cluster){
		"":              func(_, _ cluster) {},
		"Node/worker-0": func(guest, _ cluster) { guest.Down("worker-0", time.Hour) },
		"NodePool/clusters/pool": func(_, management cluster) {
			updatingPool(sample.Get[*hyperv1.NodePool](management, "pool"), "InplaceUpgradeFailed")
		},
		"Deployment/clusters-guest/kube-apiserver": func(_, management cluster) {
			management.AddDeployment("clusters-guest", "kube-apiserver", "hub-0")
			management.Waiting("kube-apiserver-0", "InvalidImageName", "")
		},
	} {
		g, guest, management := NewWithT(t), sample.Healthy(), cluster{}
		hostedCluster, pool := guest.Host()
		management.Add(hostedCluster, pool)
		without(snapshot.RefTo(hostedCluster), snapshot.RefTo(pool))(guest)
		change(guest, management)
		// This is the layout of `hypershift dump cluster --dump-guest-cluster`.
		dump := mustGather(t, management)
		g.Expect(os.Rename(mustGather(t, guest), filepath.Join(dump, "hostedcluster-guest"))).To(Succeed())
		capture := readCapture(t, dump)

		d := Diagnose(capture, SavedQuestion(capture))

		if root == "" {
			g.Expect(d.Verdict).To(Equal(Converged), d.Reason)
			continue
		}
		g.Expect(d.Verdict).To(Equal(Stuck), root)
		g.Expect(d.Causes[0].Object.String()).To(Equal(root))
		g.Expect(d.Causes[0].Management).To(Equal(d.Causes[0].Object.Kind != "Node"), root)
	}
}

func TestTwoClustersGiveNoVerdict(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	for _, name := range []string{"prod", "stage"} {
		state := sample.Healthy()
		state.ClusterVersion().Spec.ClusterID = configv1.ClusterID(name)
		g.Expect(os.CopyFS(filepath.Join(dir, name), os.DirFS(mustGather(t, state)))).To(Succeed())
	}

	g.Expect(Diagnose(readCapture(t, dir), Question{})).To(And(
		HaveField("Verdict", Unknown), HaveField("Reason", MatchRegexp("stage/.*a different cluster than .*prod/"))))
}

func BenchmarkPreflightOfPDBs(b *testing.B) {
	for _, count := range []int{300, 3000} {
		state := sample.Healthy()
		for i := range count {
			name := fmt.Sprint("app", i)
			state.AddDeployment("shop", name, "worker-0", "worker-1")
			state.AddPDB("shop", name, name, 1+int32(i%2), 2, 2)
		}
		seen := state.Snapshot()
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				forecast := Preflight(seen, Intent{Hop: scenario.Hop{To: "4.17.9"}, Offers: OffersIgnored})
				NewWithT(b).Expect(forecast.Causes).To(HaveLen(count / 2))
			}
		})
	}
}
