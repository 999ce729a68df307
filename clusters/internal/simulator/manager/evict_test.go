package manager

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

func TestADrainAsksAgainOnlyWhenThatMayHelp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db-0", UID: "pod"}, Spec: corev1.PodSpec{NodeName: "worker-0"}}
		allowing := func(disruptions int32) *snapshot.Snapshot {
			return snapshot.New(time.Now(), pod, &policyv1.PodDisruptionBudget{
				ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db", UID: "pdb"},
				Status:     policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: disruptions},
			})
		}
		d := newDrain([]corev1.Pod{*pod}, policyv1.SchemeGroupVersion)
		d.tried = time.Now()

		g.Expect(d.due(allowing(0), "worker-0")).To(BeFalse(), "the PDB is closed")
		g.Expect(d.due(allowing(1), "worker-0")).To(BeTrue(), "the PDB has made room")
		g.Expect(d.due(allowing(1), "worker-0")).To(BeFalse(), "that room has been tried")
		g.Expect(d.due(snapshot.New(time.Now()), "worker-0")).To(BeTrue(), "the pod has gone")
		time.Sleep(evictionRetry)
		g.Expect(d.due(allowing(0), "worker-0")).To(BeTrue(), "the pause is over")
	})
}
