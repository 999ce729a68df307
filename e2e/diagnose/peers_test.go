package diagnose

import (
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/sample"
)

func crash(c cluster, name string) *corev1.Pod {
	pod := c.Waiting(name, "CrashLoopBackOff", "")
	restarts(5, "")(c, pod)
	return pod
}

// twoRouters gives the routers a ReplicaSet, and then makes a change.
func twoRouters(change func(cluster)) func(cluster) {
	return func(c cluster) {
		c.AddDeployment("openshift-ingress", "router", "worker-0", "worker-1")
		addReplicaSet(c, "abc", "2")
		change(c)
	}
}

func addReplicaSet(c cluster, hash, revision string) *corev1.PodSpec {
	set := &appsv1.ReplicaSet{ObjectMeta: sample.Meta("openshift-ingress", "router-"+hash)}
	set.OwnerReferences = sample.OwnedBy("Deployment", "router")
	set.Annotations[revisionAnnotation] = revision
	set.Spec.Template.Spec.Containers = slices.Clone(sample.Get[*corev1.Pod](c, "router-0").Spec.Containers)
	c.Add(set)
	return &set.Spec.Template.Spec
}

func addInjector(c cluster, name string) {
	c.Add(&admissionv1.MutatingWebhookConfiguration{ObjectMeta: sample.Meta("", name), Webhooks: []admissionv1.MutatingWebhook{{
		Name: name + ".example.com",
		Rules: []admissionv1.RuleWithOperations{{
			Operations: []admissionv1.OperationType{admissionv1.Create},
			Rule:       admissionv1.Rule{APIGroups: []string{""}, Resources: []string{"pods"}},
		}},
	}}})
}

func inject(pod *corev1.Pod) {
	pod.Spec.InitContainers = []corev1.Container{{Name: "mesh-init", Image: "mesh"}}
}

func peerMechanisms() map[string]mechanism {
	return map[string]mechanism{
		"one replica of two fails": {twoRouters(func(c cluster) { crash(c, "router-0") }), ruleCrash, Overdue, routerPod},
		"all replicas fail": {twoRouters(func(c cluster) {
			crash(c, "router-0")
			crash(c, "router-1")
		}), ruleReplicasFail, Overdue, router},
		"two workloads fail on one node": {twoRouters(func(c cluster) {
			c.AddDeployment("openshift-dns", "dns", "worker-0", "worker-1")
			crash(c, "router-0")
			crash(c, "dns-0")
		}), ruleNodeFailsPods, Overdue, "Node/worker-0"},
		"a lone pod fails beside a replica": {twoRouters(func(c cluster) {
			c.AddDeployment("openshift-dns", "dns", "worker-0")
			crash(c, "router-0")
			crash(c, "dns-0")
		}), ruleNodeFailsPods, Overdue, "Node/worker-0"},
		"two workloads fail on two nodes": {twoRouters(func(c cluster) {
			c.AddDeployment("openshift-monitoring", "alerts", "worker-0", "worker-1")
			crash(c, "router-0")
			crash(c, "alerts-1")
		}), ruleCrash, Overdue, routerPod},
		"only the mutated pod fails": {twoRouters(func(c cluster) {
			addInjector(c, "labels")
			addInjector(c, "mesh-injector")
			inject(crash(c, "router-0"))
		}), ruleMutated, Overdue, "MutatingWebhookConfiguration/mesh-injector"},
		"a healthy pod was mutated too": {twoRouters(func(c cluster) {
			addInjector(c, "mesh-injector")
			inject(crash(c, "router-0"))
			inject(sample.Get[*corev1.Pod](c, "router-1"))
		}), ruleCrash, Overdue, routerPod},
		"kubelet ahead of the API server": {func(c cluster) {
			c.Down("worker-0", 15*time.Minute)
			c.Node("worker-0").Status.NodeInfo.KubeletVersion = "v1.31.2"
		}, ruleKubeletAhead, Overdue, "Node/worker-0"},
	}
}

func TestATemplatesChangesAreNamedWithoutTheirValues(t *testing.T) {
	first := diagnoseAfter(twoRouters(func(c cluster) {
		addReplicaSet(c, "old", "1")
		old := sample.Get[*corev1.Pod](c, "router-1")
		old.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = "old"
		old.OwnerReferences = sample.OwnedBy("ReplicaSet", "router-old")
		container := &addReplicaSet(c, "abc", "2").Containers[0]
		container.Args = []string{"--login=hunter2", "hunter2"}
		container.Env = []corev1.EnvVar{{Name: "MODE", Value: "hunter2"}}
		crash(c, "router-0")
	})).Causes[0]
	NewWithT(t).Expect(first).To(And(HaveField("Object.Kind", "Deployment"), HaveField("Summary", And(
		ContainSubstring("has gained the flags --login,"),
		ContainSubstring("has gained the variables MODE"),
		Not(ContainSubstring("hunter2")),
	))))
}

func BenchmarkFailingReplicas(b *testing.B) {
	for _, replicas := range []int{300, 3000} {
		b.Run(fmt.Sprint(replicas), func(b *testing.B) {
			c := sample.Healthy()
			var nodes []string
			for i := range replicas {
				nodes = append(nodes, fmt.Sprint("worker-", i%2))
			}
			c.AddDeployment("openshift-ingress", "router", nodes...)
			for i := range replicas {
				crash(c, fmt.Sprint("router-", i))
			}
			state := c.Snapshot()
			for b.Loop() {
				NewWithT(b).Expect(Diagnose(state, Question{}).Causes).To(HaveExactElements(HaveField("Rule", ruleReplicasFail)))
			}
		})
	}
}
