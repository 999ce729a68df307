package suites

import (
	"fmt"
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

const (
	onceCheck  = "Nodes go unready only once"
	poolsCheck = "Pools keep within maxUnavailable"
)

// whileCutOff plays a hop in the middle of which only hopcheck cannot reach the cluster.
func (f *fixture) whileCutOff(unseen func()) {
	f.upgradeWith(func() {
		f.cluster.Sleep(time.Second)
		f.cluster.Break(scripted.Faults{Unreachable: true})
		f.cluster.Sleep(time.Minute)
		unseen()
		f.cluster.Sleep(2 * time.Minute)
		f.cluster.Break(scripted.Faults{})
	})
}

// reboot has a node come up again, with the kubelet's event.
func reboot(state sample.Cluster, name string) {
	node := state.Node(name)
	scripted.Boot(node, node.Status.NodeInfo.KubeletVersion)
	id := node.Status.NodeInfo.BootID
	state.Add(&corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: "default", Name: name + id, CreationTimestamp: metav1.Now()},
		InvolvedObject: corev1.ObjectReference{Kind: "Node", Name: name},
		Type:           corev1.EventTypeWarning,
		Reason:         platform.RebootedReason,
		Message:        fmt.Sprintf("Node %s has been rebooted, boot id: %s", name, id),
	})
}

func TestADeadConnectionIsFoundInSecondsAndIsAGap(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go f.upgradeWith(f.cluster.DropConnections)

		result := f.run(report.Passed, oneHop)

		f.Expect(result.Hops[0].UnobservedSeconds).To(BeNumerically("~", 6, 4))
		f.Expect(result).To(And(haveCheck(onceCheck, report.CheckSkipped, "incomplete"),
			haveCheck(poolsCheck, report.CheckSkipped, "incomplete")))
	})
}

func TestRebootsOnADeadConnectionAreCounted(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go func() {
			f.cluster.Accept()
			f.cluster.UpdateOperators()
			f.cluster.Sleep(time.Second)
			f.cluster.DropConnections()
			f.cluster.Edit(func(state sample.Cluster) { reboot(state, "worker-1") })
			f.cluster.Pace = time.Millisecond
			f.cluster.UpdatePools()
			f.cluster.Complete()
		}()

		result := f.run(report.Failed, oneHop+"invariants: {node-unready: {fail: 1}}")

		f.Expect(result).To(haveCheck(onceCheck, report.CheckFailed, "Node/worker-1: went unready or rebooted 2 times"))
	})
}

func TestAnOutageInWhichNothingHappenedHidesNothing(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go f.whileCutOff(func() {})

		result := f.run(report.Passed, oneHop+"disruption: {workload: {skip: true}}")

		f.Expect(result.Hops[0].UnobservedSeconds).To(BeZero())
		f.Expect(result).To(haveCheck(onceCheck, report.CheckPassed, "nodes were watched for"))
	})
}

func TestACheckFailsOnWhatAGapLeftBehind(t *testing.T) {
	const limits = `
disruption: {workload: {skip: true}}
invariants: {node-unready: {fail: 1}, operator-degraded: {fail: 90s}, operator-unavailable: {flake: 0s}}`
	restartAll := func(state sample.Cluster, times int32) {
		for i := range 3 {
			pod := state.AddPod("openshift-agents", fmt.Sprint("agent-", i), "worker-0")
			pod.UID = "lasting"
			pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: pod.Name, RestartCount: times}}
		}
	}
	for name, test := range map[string]struct {
		unseen         []func(sample.Cluster)
		check, message string
		status         report.Status
	}{
		"a node's ready time": {
			[]func(sample.Cluster){func(state sample.Cluster) {
				state.AddPod("shop", "new", "worker-0").CreationTimestamp = metav1.Now()
				state.Node("worker-0").Status.Conditions[0].LastTransitionTime = metav1.Now()
			}},
			onceCheck, "Node/worker-0: went unready or rebooted 2 times", report.CheckFailed,
		},
		"restart counts": {
			[]func(sample.Cluster){func(state sample.Cluster) {
				scripted.Boot(state.Node("worker-0"), "v1.30.4")
				restartAll(state, 3)
			}},
			onceCheck, "Node/worker-0: went unready or rebooted 4 times", report.CheckFailed,
		},
		"nodes that were down together": {
			[]func(sample.Cluster){
				func(state sample.Cluster) { reboot(state, "worker-0"); reboot(state, "worker-1") },
				func(sample.Cluster) {},
				func(state sample.Cluster) {
					state.Node("worker-0").Status.Conditions[0].LastTransitionTime = metav1.Now()
					state.Node("worker-1").Status.Conditions[0].LastTransitionTime = metav1.Now()
				},
			},
			poolsCheck, "worker-0, worker-1", report.CheckFailed,
		},
		"an operator that recovered": {
			[]func(sample.Cluster){func(state sample.Cluster) {
				state.SetOperatorCondition("dns", "Available=True", "", "", scripted.JustNow())
			}},
			"Operators stay available", "recovered while unobserved", report.CheckFlaked,
		},
	} {
		t.Run(name, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				f.cluster.Edit(func(state sample.Cluster) { restartAll(state, 0) })
				go f.whileCutOff(func() {
					for _, change := range test.unseen {
						f.cluster.Step(change)
					}
				})

				result := f.runOnly(oneHop + limits).Result

				f.Expect(result).To(haveCheck(test.check, test.status, test.message))
				f.Expect(result.Hops[0].UnobservedSeconds).To(BeNumerically(">=", 240))
				f.Expect(digest(f.replay(f.folder(), asRecorded))).To(Equal(digest(result)))
			})
		})
	}
}

func TestAResumedRunCountsWhatWentWrongWhileItWasStopped(t *testing.T) {
	inMemory(t, func(f *fixture) {
		resumed := make(chan struct{})
		go f.upgradeWith(func() {
			f.kill()
			f.cluster.Step(func(state sample.Cluster) {
				state.SetOperatorCondition("dns", "Degraded=True", "", "", scripted.JustNow())
				pod := state.AddPod("openshift-dns", "new", "worker-0")
				pod.CreationTimestamp = metav1.Now()
				pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
					Name:                 "dns",
					RestartCount:         5,
					LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 2}},
				}}
			})
			<-resumed
			f.cluster.Sleep(time.Minute)
			f.cluster.Step(func(state sample.Cluster) {
				state.SetOperatorCondition("dns", "Degraded=False", "", "", scripted.JustNow())
			})
		})
		const limited = oneHop + "invariants: {operator-degraded: {fail: 40m}}"
		f.runOnly(limited)
		f.revive()
		time.Sleep(time.Hour)
		close(resumed)

		result := f.run(report.Failed, limited)

		f.Expect(result).To(haveCheck("Operators do not degrade", report.CheckFailed, "ClusterOperator/dns"))
		f.Expect(result).To(haveCheck("containers do not crash", report.CheckFlaked, "crashed 5 times"))
		f.Expect(result).To(haveCheck(poolsCheck, report.CheckSkipped, "incomplete"))
	})
}

func TestWhatThePlatformLosesInAHopIsNamed(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Edit(func(state sample.Cluster) {
			state.AddDeployment("openshift-ingress", "router-default", "worker-0")
			state.AddDeployment("openshift-monitoring", "alerts", "worker-0")
		})
		go f.upgradeWithEdit(func(state sample.Cluster) {
			delete(state, snapshot.Ref{Kind: "ClusterOperator", Name: "dns"})
			delete(state, snapshot.Ref{Kind: "Deployment", Namespace: "openshift-ingress", Name: "router-default"})
			state.AddDeployment("openshift-monitoring", "alerts")
		})

		result := f.run(report.Failed, oneHop)

		f.Expect(result.Causes).To(ConsistOf(
			HaveField("Object.Name", "dns"), HaveField("Object.Name", "router-default"), HaveField("Object.Name", "alerts")))
		f.Expect(result.Causes).To(HaveEach(HaveField("Rule", "platform-intact")))
	})
}
