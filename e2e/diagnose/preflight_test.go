package diagnose

import (
	"cmp"
	"maps"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apiserverv1 "github.com/openshift/api/apiserver/v1"
	configv1 "github.com/openshift/api/config/v1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/testing/corpus"
)

// prediction is a change to a healthy cluster, a hop, and the one finding that must follow, if any.
type prediction struct {
	change func(cluster)
	hop    scenario.Hop
	rule   string
	blocks bool
}

func tightPDB(c cluster) {
	c.AddDeployment("shop", "db", "worker-0")
	c.AddPDB("shop", "db", "db", 1, 1, 1)
}

func pinned(c cluster, namespace string, nodes ...string) {
	c.AddDeployment(namespace, "db", nodes...)
	for _, pod := range snapshot.All[*corev1.Pod](c.Snapshot()) {
		pod.Spec.NodeSelector = map[string]string{corev1.LabelHostname: "worker-0"}
	}
}

func webhookOn(resource string, backend ...string) func(cluster) {
	return func(c cluster) {
		c.AddDeployment("policy", "gate", backend...)
		c.Add(&corev1.Service{
			ObjectMeta: sample.Meta("policy", "gate"),
			Spec:       corev1.ServiceSpec{Selector: map[string]string{"app": "gate"}},
		},
			&admissionv1.MutatingWebhookConfiguration{ObjectMeta: sample.Meta("", "policy"), Webhooks: []admissionv1.MutatingWebhook{{
				Name:         "gate",
				ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: "policy", Name: "gate"}},
				Rules: []admissionv1.RuleWithOperations{
					{
						Operations: []admissionv1.OperationType{"*"},
						Rule:       admissionv1.Rule{APIGroups: []string{""}, Resources: []string{resource}},
					},
				},
			}}})
	}
}

func predictions() map[string]prediction {
	const patchRelease = "4.17.6"
	patch, none := scenario.Hop{To: patchRelease}, func(cluster) {}
	gate := func(c cluster) {
		c.Add(&corev1.ConfigMap{
			ObjectMeta: sample.Meta(platform.GatesNamespace, platform.GatesName),
			Data:       map[string]string{"ack-4.17-a": "", "ack-4.17-b": "", "ack-4.16-c": ""},
		},
			&corev1.ConfigMap{
				ObjectMeta: sample.Meta(platform.AcksNamespace, platform.AcksName),
				Data:       map[string]string{"ack-4.17-a": "true"},
			})
	}
	held := func(c cluster) {
		c.SetVersionCondition("Upgradeable=False", "Held", "", time.Hour)
		c.SetOperatorCondition("dns", "Upgradeable=False", "Held", "", time.Hour)
	}
	capped := func(c cluster) {
		c.AddCSV("demo.v1", olmv1alpha1.CSVPhaseSucceeded, "").Annotations["olm.properties"] =
			`[{"type":"olm.maxOpenShiftVersion","value":4.17}]`
	}
	used := func(user string) func(cluster) {
		return func(c cluster) {
			c.Add(&apiserverv1.APIRequestCount{ObjectMeta: sample.Meta("", "old.v1beta1"),
				Status: apiserverv1.APIRequestCountStatus{RemovedInRelease: "1.31",
					CurrentHour: apiserverv1.PerResourceAPIRequestLog{
						ByNode: []apiserverv1.PerNodeAPIRequestLog{{ByUser: []apiserverv1.PerUserAPIRequestCount{{UserName: user}}}},
					}}})
		}
	}
	risky := func(c cluster) {
		c.ClusterVersion().Status.ConditionalUpdates = []configv1.ConditionalUpdate{
			{Release: configv1.Release{Version: "4.17.9"}, Risks: []configv1.ConditionalUpdateRisk{{Name: "Disk"}}},
		}
	}
	paused := func(c cluster) { c.Pool("worker").Spec.Paused = true }
	all := map[string]prediction{
		"a healthy cluster":         {change: none},
		"a budget with no slack":    {tightPDB, patch, rulePDB, true},
		"that budget, pools paused": {change: tightPDB, hop: scenario.Hop{ControlPlaneOnly: true}},
		"that budget, on a lone one": {change: func(c cluster) {
			tightPDB(c)
			sample.Get[*configv1.Infrastructure](c, "cluster").Status.ControlPlaneTopology = "SingleReplica"
		}},
		"an operator's budget": {change: func(c cluster) {
			tightPDB(c)
			sample.Get[*policyv1.PodDisruptionBudget](c, "db").OwnerReferences = sample.OwnedBy("Cluster", "db")
		}, rule: rulePDB},
		"two budgets": {func(c cluster) {
			c.AddDeployment("shop", "db", "worker-0", "worker-1")
			c.AddPDB("shop", "a", "db", 1, 2, 2)
			c.AddPDB("shop", "b", "db", 1, 2, 2)
		}, patch, rulePDBOverlap, true},
		"a VM that cannot move": {func(c cluster) {
			vm := &platform.VirtualMachineInstance{ObjectMeta: sample.Meta("shop", "vm")}
			vm.Spec.EvictionStrategy = "LiveMigrate"
			vm.Status.NodeName = "worker-0"
			vm.Status.Conditions = []metav1.Condition{{Type: "LiveMigratable", Status: "False"}}
			c.Add(vm)
		}, patch, ruleMigration, true},
		"a pinned pod": {func(c cluster) { pinned(c, "shop", "worker-0") }, patch, ruleStranded, false},
		"pinned pods under a budget": {func(c cluster) {
			pinned(c, "shop", "worker-0", "worker-0")
			c.AddPDB("shop", "db", "db", 1, 2, 2)
		}, patch, ruleStranded, true},
		"a pod that its node has left": {func(c cluster) {
			pinned(c, "openshift-dns", "worker-0")
			delete(c.Node("worker-0").Labels, corev1.LabelHostname)
		}, patch, ruleStranded, true},
		"a finalizer": {func(c cluster) {
			c.AddPod("shop", "db", "worker-0").Finalizers = []string{"a.test/unmount"}
		}, patch, ruleTerminating, false},
		"a dead webhook":                {webhookOn("pods"), patch, ruleWebhook, true},
		"a dead webhook, for no matter": {webhookOn("limitranges"), patch, ruleWebhook, false},
		"a webhook on one node":         {webhookOn("pods", "worker-0"), patch, ruleWebhook, false},
		"a webhook on two":              {change: webhookOn("pods", "worker-0", "worker-1")},
		"a paused pool":                 {paused, patch, rulePaused, true},
		"a pool meant to be paused":     {change: paused, hop: scenario.Hop{Pause: []string{"worker"}}},
		"a degraded pool": {func(c cluster) {
			c.Degrade("worker-0", "unexpected on-disk state: content mismatch")
			c.Pool("worker").Status.DegradedMachineCount = 1
		},
			patch, ruleOnDisk, true},
		"a cordon that fills the pool": {func(c cluster) { c.Node("worker-0").Spec.Unschedulable = true }, patch, ruleCordoned, true},
		"a node down in a paused pool": {
			func(c cluster) { c.Down("worker-0", time.Hour) }, scenario.Hop{ControlPlaneOnly: true}, ruleNodeDown, false,
		},
		"an old kubelet": {change: func(c cluster) {
			c.Node("worker-0").Status.NodeInfo.KubeletVersion = "v1.27.3"
		}, rule: ruleSkew, blocks: true},
		"an admin gate":                 {change: gate, rule: ruleAdminAck, blocks: true},
		"an admin gate, for a patch":    {change: gate, hop: patch},
		"an admin gate, to be acked":    {change: gate, hop: scenario.Hop{Acks: []string{"ack-4.17-b"}}},
		"an admin gate, acked wrongly":  {gate, scenario.Hop{Acks: []string{"ack-4.16-c"}}, ruleAdminAck, true},
		"an operator's gate":            {change: held, rule: ruleGate, blocks: true},
		"an operator's gate, forced":    {held, scenario.Hop{Force: true}, ruleGate, false},
		"a version cap":                 {change: capped, rule: ruleVersionCap, blocks: true},
		"a version cap, for a patch":    {change: capped, hop: patch},
		"a removed API":                 {change: used("shop"), rule: ruleRemovedAPI},
		"the garbage collector's calls": {change: used("system:serviceaccount:kube-system:generic-garbage-collector")},
		"a target that is not offered":  {none, scenario.Hop{To: "4.17.9"}, ruleNotRequested, true},
		"a risk":                        {risky, scenario.Hop{To: "4.17.9"}, ruleRisk, true},
		"an accepted risk":              {change: risky, hop: scenario.Hop{To: "4.17.9", AcceptRisks: []string{"Disk"}}},
		"a skipped minor":               {none, scenario.Hop{To: "4.19.1"}, ruleReleaseRefused, true},
		"an old cluster's status": {func(c cluster) {
			sample.Get[*configv1.Infrastructure](c, "cluster").Status.PlatformStatus = nil
		}, patch, ruleNotBackfilled, false},
	}
	maps.Copy(all, twoNodePredictions())
	maps.Copy(all, releasePredictions())
	return all
}

func TestPredictions(t *testing.T) {
	for name, p := range predictions() {
		t.Run(name, func(t *testing.T) {
			g, state := NewWithT(t), sample.Healthy()
			state.ClusterVersion().Status.AvailableUpdates = []configv1.Release{{Version: sample.NextVersion}, {Version: "4.17.6"}}
			p.change(state)
			p.hop.To = cmp.Or(p.hop.To, sample.NextVersion)
			forecast := Preflight(state.Snapshot(), Intent{Hop: p.hop, Offers: OffersCurrent})
			if found := slices.Concat(forecast.Causes, forecast.Warnings); p.rule == "" {
				g.Expect(found).To(BeEmpty())
			} else {
				g.Expect(found).To(ConsistOf(And(HaveField("Rule", p.rule),
					HaveField("Blocking", p.blocks), HaveField("Remedy", Not(BeEmpty())))))
			}
			g.Expect(forecast.Verdict).To(Equal(map[bool]string{true: "failed", false: "passed"}[p.blocks]))
		})
	}
}

func TestPredictionsForRealClusters(t *testing.T) {
	for _, c := range [][4]string{
		{"mg-4.8-aws", "4.9.0", "passed"}, {"mg-4.18-ci", "4.19.0", "passed"}, {"mg-static-kas-fragment", "4.9.0", "error"},
		{"oc-recommend-4.12.16-longest-not-recommended", "4.13", "failed", ruleAdminAck},
		{"oc-recommend-4.12.16-longest-not-recommended", "4.12.64", "error"}, // it is a lone ClusterVersion
	} {
		g := NewWithT(t)
		capture, err := snapshot.ReadCapture(t.Context(), nil, corpus.Path(t, "captures", c[0]))
		g.Expect(err).NotTo(HaveOccurred())
		forecast := Preflight(capture, Intent{Hop: scenario.Hop{To: c[1]}, Offers: OffersStale})
		g.Expect(forecast).To(And(HaveField("Verdict", c[2]),
			HaveField("Unchecked", ContainElement(ContainSubstring("not captured")))), c[0])
		if c[3] != "" {
			g.Expect(forecast.Causes).To(ConsistOf(HaveField("Rule", c[3])))
		}
	}
}
