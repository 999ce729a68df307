package diagnose

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

func TestAQuotaThatWouldRefuseAPlatformPod(t *testing.T) {
	const (
		stops    = "surge pod of Deployment/openshift-ingress/router"
		critical = "scopeName: PriorityClass, values: [system-cluster-critical]"
	)
	for name, c := range map[string]struct {
		namespace, quota, used, limits, strategy, warning string
	}{
		"room to surge":          {quota: "hard: {pods: 3, requests.cpu: 300m}"},
		"no room to surge":       {quota: "hard: {pods: 2}", warning: stops + " (pods would be 3 of 2), and no old pod may go first"},
		"no CPU to surge":        {quota: "hard: {cpu: 250m}", warning: "cpu would be 300m of 250m"},
		"what the status counts": {quota: "hard: {pods: 5}", used: "pods: 5", warning: "pods would be 6 of 5"},
		"an old pod may go":      {quota: "hard: {pods: 2}", strategy: "rollingUpdate: {maxUnavailable: 1}", warning: "would be slow"},
		"no surge":               {quota: "hard: {pods: 2}", strategy: "rollingUpdate: {maxSurge: 0, maxUnavailable: 1}"},
		"recreated":              {quota: "hard: {pods: 2}", strategy: "type: Recreate"},
		"over the limit already": {quota: "hard: {pods: 1}", strategy: "type: Recreate", warning: "replacement pod"},
		"over in something else": {
			quota: "hard: {secrets: 1, requests.example.com/gpu: 0}",
			used:  "{secrets: 9, requests.example.com/gpu: 1}",
		},
		"a limit is demanded": {
			quota:   "hard: {limits.memory: 9Gi}",
			warning: "does not specify limits.memory, and no LimitRange supplies",
		},
		"and supplied":          {quota: "hard: {limits.memory: 9Gi}", limits: "{type: Container, default: {memory: 1Gi}}"},
		"and supplied by a max": {quota: "hard: {memory: 9Gi}", limits: "{type: Container, max: {memory: 1Gi}}"},
		"only to whole pods": {
			quota:   "hard: {memory: 9Gi}",
			limits:  "{type: Pod, max: {memory: 1Gi}}",
			warning: "does not specify memory",
		},
		"a default too large": {
			quota:   "hard: {limits.memory: 1Gi}",
			limits:  "{type: Container, default: {memory: 2Gi}}",
			warning: "limits.memory would be 2Gi of 1Gi",
		},
		"storage is not demanded":  {quota: "hard: {limits.ephemeral-storage: 1Gi}"},
		"for best-effort pods":     {quota: "{hard: {pods: 0}, scopes: [BestEffort]}"},
		"for pods that end":        {quota: "{hard: {pods: 0}, scopes: [Terminating]}"},
		"for pods such as these":   {quota: "{hard: {pods: 2}, scopes: [NotTerminating, NotBestEffort]}", warning: stops},
		"for cross-namespace pods": {quota: "{hard: {pods: 0}, scopes: [CrossNamespacePodAffinity]}"},
		"for their priority": {
			quota: "{hard: {pods: 2}, scopeSelector: {matchExpressions: [{operator: In, " + critical + "}]}}", warning: stops,
		},
		"for other priorities": {quota: "{hard: {pods: 0}, scopeSelector: {matchExpressions: [{operator: NotIn, " + critical + "}]}}"},
		"in an operator's":     {namespace: "operators", quota: "hard: {pods: 2}", warning: "Deployment/operators/router"},
		"in the customer's":    {namespace: "shop", quota: "hard: {pods: 0}"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			state := sample.Healthy()
			state.Subscribe("", "")
			if c.namespace == "" {
				c.namespace = "openshift-ingress"
			}
			router := addRouter(state, c.namespace)
			quota := &corev1.ResourceQuota{ObjectMeta: sample.Meta(c.namespace, "compute")}
			limits := &corev1.LimitRange{ObjectMeta: sample.Meta(c.namespace, "defaults")}
			g.Expect(yaml.Unmarshal([]byte(c.strategy), &router.Spec.Strategy)).To(Succeed())
			g.Expect(yaml.Unmarshal([]byte(c.quota), &quota.Spec)).To(Succeed())
			g.Expect(yaml.Unmarshal([]byte(c.used), &quota.Status.Used)).To(Succeed())
			g.Expect(yaml.Unmarshal([]byte("["+c.limits+"]"), &limits.Spec.Limits)).To(Succeed())
			state.Add(quota, limits)

			forecast := Preflight(state.Snapshot(), Intent{Hop: scenario.Hop{To: sample.NextVersion}, Offers: OffersIgnored})

			g.Expect(forecast.Verdict).To(Equal("passed"))
			if c.warning == "" {
				g.Expect(forecast.Warnings).To(BeEmpty())
				return
			}
			g.Expect(forecast.Warnings).To(ConsistOf(And(
				HaveField("Object", snapshot.RefTo(quota)), HaveField("Rule", ruleQuota),
				HaveField("Summary", ContainSubstring(c.warning)))))
		})
	}
}

// addRouter adds a Deployment of two pods that each request 100m of CPU, and nothing else.
func addRouter(state sample.Cluster, namespace string) *appsv1.Deployment {
	router := state.AddDeployment(namespace, "router", "worker-0", "worker-1")
	requests := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m")}
	specs := []*corev1.PodSpec{&router.Spec.Template.Spec}
	for _, pod := range snapshot.In[*corev1.Pod](state.Snapshot(), namespace) {
		specs = append(specs, &pod.Spec)
	}
	for _, spec := range specs {
		spec.PriorityClassName = "system-cluster-critical"
		spec.Containers = []corev1.Container{{Name: "router", Resources: corev1.ResourceRequirements{Requests: requests}}}
	}
	return router
}

func TestAQuotaThatLeavesNoRoomForAnInstaller(t *testing.T) {
	state := sample.Healthy()
	state.AddPod("openshift-etcd", "installer-7-master-0", "master-0").Status.Phase = corev1.PodSucceeded
	state.AddPod("openshift-etcd", "etcd-guard-master-0", "master-0")
	hard := corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1")}
	state.Add(&corev1.ResourceQuota{ObjectMeta: sample.Meta("openshift-etcd", "pods"), Spec: corev1.ResourceQuotaSpec{Hard: hard}})

	forecast := Preflight(state.Snapshot(), Intent{Hop: scenario.Hop{To: sample.NextVersion}, Offers: OffersIgnored})

	NewWithT(t).Expect(forecast.Warnings).
		To(ConsistOf(HaveField("Summary", ContainSubstring("next pod of Pod/openshift-etcd/installer-7"))))
}

func TestAForecastNamesTheCausesThatItDoesNotCover(t *testing.T) {
	g := NewWithT(t)
	uncovered := func(state sample.Cluster) []Cause {
		intent := Intent{Hop: scenario.Hop{To: sample.NextVersion}, Offers: OffersIgnored}
		return Preflight(state.Snapshot(), intent).WithUncovered(Diagnose(state.Snapshot(), Question{})).Uncovered
	}
	state := sample.Healthy()
	g.Expect(uncovered(state)).To(BeEmpty())

	tightPDB(state)
	state.Drain("worker-0", 0)
	g.Expect(Diagnose(state.Snapshot(), Question{}).StuckOn()).To(ConsistOf(HaveField("Rule", rulePDB)))
	g.Expect(uncovered(state)).To(BeEmpty())

	state.FailPlan("a step has failed")
	g.Expect(uncovered(state)).To(ConsistOf(HaveField("Rule", rulePlanFailed)))
}
