package kubelet

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

func TestAnEvictedPodStaysUntilTheDisruptionControllerHasSeenIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "worker-0"}}
		pod := &corev1.Pod{Spec: corev1.PodSpec{NodeName: node.Name}}
		pod.Namespace, pod.Name, pod.UID = "shop", "db-0", "evicted"
		pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = new(metav1.Now()), new(int64(30))
		// The watch has yet to show the entry that the eviction made.
		watched := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}}
		stored := watched.DeepCopy()
		stored.Status.DisruptedPods = map[string]metav1.Time{pod.Name: metav1.Now()}
		client := fake.NewClientset(pod, stored)
		kubelets := &Kubelets{
			Cluster: func() *snapshot.Snapshot { return snapshot.New(time.Now(), node, pod, watched) },
			Changed: func() <-chan struct{} { return nil },
		}
		deletions := func() (preconditions []string) {
			for _, action := range client.Actions() {
				if deletion, ok := action.(clienttesting.DeleteAction); ok {
					preconditions = append(preconditions, string(*deletion.GetDeleteOptions().Preconditions.UID))
				}
			}
			return preconditions
		}

		go kubelets.terminatePods(t.Context(), client)
		t.Cleanup(func() { time.Sleep(time.Second) })
		g.Consistently(deletions, time.Minute, time.Second).Should(BeEmpty())

		g.Expect(client.PolicyV1().PodDisruptionBudgets("shop").UpdateStatus(t.Context(), watched, metav1.UpdateOptions{})).NotTo(BeNil())
		g.Eventually(deletions, time.Second).Should(ConsistOf("evicted"))
	})
}

func TestARemovalThatWasCutShortIsSentAgain(t *testing.T) {
	g := NewWithT(t)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "worker-0"}}
	pod := &corev1.Pod{Spec: corev1.PodSpec{NodeName: node.Name}}
	pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = new(metav1.Now()), new(int64(0))
	cluster := snapshot.New(time.Now(), node)

	g.Expect(isTerminating(cluster, pod)).To(BeTrue())

	pod.Finalizers = []string{"example.com/hold"}
	g.Expect(isTerminating(cluster, pod)).To(BeFalse())
}
