package suites

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/scripted"
)

// addArbiter gives the cluster an arbiter, in a pool that the update requires.
func addArbiter(state sample.Cluster) {
	role := map[string]string{platform.ArbiterLabel: ""}
	pool := state.Pool(platform.Worker).DeepCopy()
	pool.Name, pool.UID = platform.Arbiter, ""
	pool.Labels = map[string]string{platform.RequiredForUpgradeLabel: ""}
	pool.Spec.NodeSelector = &metav1.LabelSelector{MatchLabels: role}
	node := state.Node("worker-0").DeepCopy()
	node.Name, node.UID, node.Labels = "arbiter-0", "", role
	state.Add(pool, node)
	scripted.CountMachines(state)
}

func TestAControlPlaneOnlyHopDoesNotPauseARequiredPool(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Edit(addArbiter)
		go f.cluster.Upgrade()

		f.run(report.Passed, "path: [{to: 4.18.3, controlPlaneOnly: true}]")

		f.Expect(f.writesTo("MachineConfigPool")).To(HaveExactElements("PATCH MachineConfigPool/worker"))
		f.Expect(f.state().Node("arbiter-0").Status.NodeInfo.KubeletVersion).To(HavePrefix("v1.31."))
	})
}

func TestARequiredPoolCannotBePausedByName(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Edit(addArbiter)

		outcome := f.runOnly("path: [4.18.3, {to: 4.18.4, pause: [arbiter]}]")

		f.Expect(outcome).To(And(HaveField("BadInput", true), HaveField("Result.Reason", ContainSubstring("required-for-upgrade"))))
		f.Expect(f.cluster.Writes()).To(BeEmpty())
	})
}

func TestNoMasterIsRebootedWhileTheArbiterIsDown(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Edit(addArbiter)
		var arbiterWasReady bool
		f.cluster.Admit = func(state sample.Cluster, created snapshot.Object) error {
			if pod, isPod := created.(*corev1.Pod); isPod {
				arbiterWasReady = platform.NodeReady(state.Node("arbiter-0"))
				state.Node(pod.Spec.NodeName).Status.NodeInfo.BootID = "rebooted"
			}
			return nil
		}
		go func() {
			f.cluster.Accept()
			f.cluster.Step(func(state sample.Cluster) { state.Down("arbiter-0", scripted.JustNow()) })
			f.cluster.UpdateOperators()
			f.cluster.Sleep(time.Minute)
			f.cluster.Edit(func(state sample.Cluster) { scripted.Boot(state.Node("arbiter-0"), "v1.30.4") })
			f.cluster.UpdatePools()
			f.cluster.Complete()
		}()

		f.runOnly("path: [{to: 4.18.3, midway: {at: 20, rebootMaster: true}}]")

		f.Expect(f.writesTo("Pod")).To(HaveLen(1))
		f.Expect(arbiterWasReady).To(BeTrue())
	})
}
