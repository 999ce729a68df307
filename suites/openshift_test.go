package suites

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/scripted"
)

func (f *fixture) upgradeOnEachRequest() {
	for {
		f.cluster.Upgrade()
	}
}

func TestEachHopHasChecksOfItsOwn(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go f.upgradeOnEachRequest()

		result := f.run(report.Passed, "path: [4.18.3, latest]")

		f.Expect(result.Hops).To(HaveExactElements(HaveField("Version", "4.18.3"), HaveField("Version", "4.18.4")))
		names := map[string]bool{}
		for _, check := range result.Checks {
			f.Expect(names).NotTo(HaveKey(check.Name))
			f.Expect(check.Name).NotTo(MatchRegexp(`4\.\d`))
			names[check.Name] = true
		}
	})
}

func TestTheChannelIsSwitchedForAMinorHop(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Edit(func(state sample.Cluster) {
			state.ClusterVersion().Spec.Channel = "fast-4.17"
			state.ClusterVersion().Status.AvailableUpdates = nil
		})
		go func() {
			f.cluster.Await(func(state sample.Cluster) bool { return state.ClusterVersion().Spec.Channel == "fast-4.18" })
			f.cluster.Sleep(5 * time.Minute)
			f.cluster.Edit(func(state sample.Cluster) {
				state.ClusterVersion().Status.AvailableUpdates = []configv1.Release{scripted.ReleaseOf(sample.NextVersion)}
			})
			f.cluster.Upgrade()
		}()

		result := f.runOnly("path: [4.18]").Result

		f.Expect(result).To(And(HaveField("Verdict", report.Passed), haveNote(`the channel is "fast-4.18", and was "fast-4.17"`)))
	})
}

// updateWhenUnpaused plays the machine-config operator for a pool that sits a hop out.
func (f *fixture) updateWhenUnpaused(pool string) {
	f.cluster.Await(func(state sample.Cluster) bool { return !state.Pool(pool).Spec.Paused })
	f.cluster.UpdatePools()
}

func TestPausedPoolsRebootOnceForTwoHops(t *testing.T) {
	const path = "path: [{to: 4.18.3, controlPlaneOnly: true}, 4.18.4, {unpause: [all]}]"
	for status, verdict := range map[report.Status]report.Verdict{report.CheckPassed: report.Passed, report.CheckFailed: report.Failed} {
		t.Run(string(status), func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				go func() {
					f.cluster.Upgrade()
					f.cluster.Accept()
					if status == report.CheckFailed {
						f.cluster.Step(func(state sample.Cluster) { state.Node("worker-0").Status.NodeInfo.BootID = "after a panic" })
					}
					f.cluster.UpdateOperators()
					f.cluster.UpdatePools()
					f.cluster.Complete()
					f.updateWhenUnpaused(platform.Worker)
				}()

				result := f.run(verdict, path)

				f.Expect(result).To(And(haveCheck("reboot once [hop 3]", status, ""), HaveField("Notes", BeEmpty())))
				f.Expect(f.writesTo("MachineConfigPool")).
					To(HaveExactElements("PATCH MachineConfigPool/worker", "PATCH MachineConfigPool/worker"))
			})
		})
	}
}

func TestACanaryPoolIsMadeAndGoesFirst(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Admit = func(_ sample.Cluster, created snapshot.Object) error {
			if pool, isPool := created.(*mcfgv1.MachineConfigPool); isPool {
				pool.Spec.Configuration.Name = "rendered-worker-1"
			}
			return nil
		}
		go func() {
			f.cluster.Await(func(state sample.Cluster) bool {
				return len(state.Node("worker-0").Labels) > len(state.Node("worker-1").Labels)
			})
			f.cluster.Step(scripted.CountMachines)
			f.cluster.Upgrade()
		}()

		result := f.run(report.Passed, "pools: [{name: canary, nodes: 1}]\npath: [{to: 4.18.3, pause: [worker]}]")

		f.Expect(result).To(And(haveNote("pool canary exists"), haveNote("pool worker is paused")))
		f.Expect(f.state().Node("worker-0").Status.NodeInfo.KubeletVersion).To(HavePrefix("v1.31."))
		f.Expect(f.state().Node("worker-1").Status.NodeInfo.KubeletVersion).To(HavePrefix("v1.30."))
	})
}

const gate = "ack-4.17-kube-api-removals-in-4.18"

func addGate(state sample.Cluster) {
	state.Add(
		&corev1.ConfigMap{ObjectMeta: sample.Meta(platform.GatesNamespace, platform.GatesName), Data: map[string]string{gate: "APIs go"}},
		&corev1.ConfigMap{ObjectMeta: sample.Meta(platform.AcksNamespace, platform.AcksName)},
	)
}

func TestAnAdminGateIsProvedAndThenAcknowledged(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Edit(addGate)
		go func() {
			f.cluster.Refuse("PreconditionChecks", `Precondition "ClusterVersionUpgradeable" failed because of "AdminAckRequired"`)
			f.cluster.Await(func(state sample.Cluster) bool {
				return sample.Get[*corev1.ConfigMap](state, platform.AcksName).Data[gate] == "true"
			})
			f.cluster.Upgrade()
		}()

		result := f.run(report.Passed, "path: [{to: 4.18.3, ackAdminGates: true, proveGate: true}]")

		f.Expect(result).To(And(haveCheck("Admin gate blocks", report.CheckPassed, "AdminAckRequired"), haveNote("gates are acknowledged")))
	})
}

func TestAnAdminGateThatLetsTheHopThroughFails(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Edit(addGate)
		go f.cluster.Upgrade()

		result := f.run(report.Failed, "path: [{to: 4.18.3, ackAdminGates: true, proveGate: true}]")

		f.Expect(result).To(haveCheck("Admin gate blocks", report.CheckFailed, "with no admin gate acknowledged"))
	})
}

func TestAHopIsRedirectedMidway(t *testing.T) {
	for hop, end := range map[string]string{
		"{to: 4.18.3, midway: {at: 40, retarget: 4.18.4}}": "4.18.4",
		"{to: 4.17.6, midway: {at: 40, rollback: true}}":   sample.Version,
	} {
		t.Run(end, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				f.cluster.Edit(func(state sample.Cluster) {
					status := &state.ClusterVersion().Status
					status.AvailableUpdates = append(status.AvailableUpdates, scripted.ReleaseOf("4.17.6"))
				})
				go func() {
					f.cluster.Accept()
					f.cluster.UpdateOperators("etcd", "ingress")
					f.cluster.Upgrade()
				}()

				result := f.run(report.Passed, "path: ["+hop+"]")

				f.Expect(result.Hops[0].Version).To(Equal(end))
				f.Expect(f.state().ClusterVersion().Status.History).To(HaveLen(3))
			})
		})
	}
}

func TestAMidwayPointThatIsMissedGivesNoAnswer(t *testing.T) {
	for _, action := range []string{"retarget: 4.18.4", "rebootMaster: true"} {
		t.Run(action, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				f.cluster.Pace = 0
				go f.cluster.Upgrade()

				result := f.run(report.Error, "path: [{to: 4.18.3, midway: {at: 50, "+action+"}}]")

				f.Expect(result.Reason).To(ContainSubstring("nothing was tested"))
			})
		})
	}
}

func TestAMasterIsRebootedMidway(t *testing.T) {
	const path = "path: [{to: 4.18.3, midway: {at: 20, rebootMaster: true}}]"
	for status, verdict := range map[report.Status]report.Verdict{report.CheckPassed: report.Passed, report.CheckFailed: report.Error} {
		t.Run(string(status), func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				f.cluster.Admit = func(state sample.Cluster, created snapshot.Object) error {
					if pod, isPod := created.(*corev1.Pod); isPod && status == report.CheckPassed {
						state.Node(pod.Spec.NodeName).Status.NodeInfo.BootID = "rebooted"
					}
					return nil
				}
				go f.cluster.Upgrade()

				result := f.run(verdict, path)

				f.Expect(result).To(And(haveCheck("A master is rebooted", status, ""),
					haveCheck("unready only once", report.CheckPassed, "")))
				f.Expect(f.writesTo("Pod")).To(HaveLen(1))
				f.Expect(f.writesTo("Namespace")).To(ContainElement(HavePrefix("DELETE Namespace/e2e-")))
			})
		})
	}
}

func TestAClusterBecomesMultiArchitecture(t *testing.T) {
	inMemory(t, func(f *fixture) {
		multi := configv1.Release{Version: sample.Version, Image: scripted.ReleaseOf("multi").Image}
		go func() {
			f.cluster.AwaitRequest()
			f.cluster.Step(func(state sample.Cluster) { scripted.Begin(state, multi) })
			// The version is complete before any node has the new config.
			f.cluster.Complete()
			f.cluster.Sleep(5 * time.Minute)
			f.cluster.UpdatePools()
		}()

		result := f.run(report.Passed, "path: [multi-arch]")

		f.Expect(result.Hops[0]).To(And(HaveField("Image", multi.Image), endAfter(report.Reached, 19*time.Minute)))
	})
}

func TestObservingChangesNothing(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.options.Observe = true
		go func() {
			f.cluster.Sleep(10 * time.Minute)
			f.cluster.Edit(sample.Cluster.RequestUpdate)
			f.cluster.Upgrade()
		}()

		result := f.run(report.Passed, "path: [latest]")

		f.Expect(result.Hops[0]).To(And(HaveField("Version", sample.NextVersion), endAfter(report.Reached, 18*time.Minute)))
		f.Expect(f.cluster.Writes()).To(BeEmpty())
	})
}

func TestObservingAnotherUpdateThanTheScenariosGivesNoAnswer(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.options.Observe = true
		go func() {
			f.cluster.Sleep(10 * time.Minute)
			f.cluster.Edit(sample.Cluster.RequestUpdate)
		}()

		f.Expect(f.run(report.Error, "path: [4.18.4]").Reason).To(ContainSubstring("was asked for 4.18.3"))
	})
}

func TestAStandaloneClusterWithNoChannelIsNotGivenOne(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Edit(withoutChannel)

		result := f.run(report.Failed, oneHop)

		f.Expect(result.Reason).To(ContainSubstring("Set --channel"))
		f.Expect(result.Hops[0]).To(endAfter(report.Refused, 0))
		f.Expect(f.writesTo("ClusterVersion")).To(BeEmpty())
	})
}

func TestAHopIsNotRequestedWhileAnAcknowledgedGateStillShows(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.options.SkipPreflight = true
		f.cluster.Edit(func(state sample.Cluster) {
			addGate(state)
			state.SetVersionCondition("Upgradeable=False", "RiskNameNotCompatibleWithReasonProperty", "APIs go", 0)
		})
		go func() {
			f.cluster.Await(func(state sample.Cluster) bool {
				return sample.Get[*corev1.ConfigMap](state, platform.AcksName).Data[gate] == "true"
			})
			f.cluster.Step(func(state sample.Cluster) {
				f.Expect(state.ClusterVersion().Spec.DesiredUpdate).To(BeNil())
				state.SetVersionCondition("Upgradeable=True", "", "", 0)
			})
			f.cluster.Upgrade()
		}()

		f.run(report.Passed, "path: [{to: 4.18.3, ackAdminGates: true}]")
	})
}
