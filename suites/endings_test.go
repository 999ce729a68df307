package suites

import (
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/scripted"
)

const (
	unsigned     = "The update cannot be verified: unable to locate a valid signature for one or more sources"
	driftOnDisk  = `unexpected on-disk state validating against rendered-worker-1: content mismatch for file "/etc/kubernetes/kubelet.conf"`
	acknowledges = "acknowledges upgrade"
)

func TestAHealthyHopPassesAndLeavesNothingBehind(t *testing.T) {
	inMemory(t, func(f *fixture) {
		before := len(f.state())
		go f.cluster.Upgrade()

		result := f.run(report.Passed, oneHop)

		f.Expect(result.Hops[0]).To(endAfter(report.Reached, 18*time.Minute))
		f.Expect(result).To(And(HaveField("Evidence", report.OpenShift), HaveField("Partial", false), HaveField("Notes", BeEmpty())))
		f.Expect(tripped(result)).To(BeEmpty())
		f.Expect(result).To(haveCheck("workload on new connections", report.CheckPassed, "out for 0s"))
		const renderedConfigs = 2
		f.Expect(f.state()).To(HaveLen(before + renderedConfigs))
	})
}

func TestAProvenCauseEndsTheWaitOnceConfirmed(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go func() {
			f.cluster.Accept()
			f.cluster.Step(func(state sample.Cluster) { state.Degrade("worker-1", driftOnDisk) })
		}()

		result := f.run(report.Failed, twoHops)

		f.Expect(result.Hops[0]).To(endAfter(report.Proven, 4*time.Minute))
		f.Expect(result).To(And(blame("Node/worker-1"), haveNote("goes on with its update")))
		f.Expect(result).To(haveCheck(acknowledges+" [hop 2]", report.CheckSkipped, "not reached"))
		f.expectMustGather()
	})
}

func TestACauseThatHealsInTimeFailsNothing(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go func() {
			f.cluster.Accept()
			f.cluster.Step(func(state sample.Cluster) { state.Degrade("worker-1", driftOnDisk) })
			f.cluster.Step(func(state sample.Cluster) {
				labels := state.Node("worker-1").Labels
				state.AddNode("worker-1", sample.Version)
				state.Node("worker-1").Labels = labels
			})
			f.cluster.UpdateOperators()
			f.cluster.UpdatePools()
			f.cluster.Complete()
		}()

		f.run(report.Passed, oneHop)
	})
}

func TestARefusedReleaseIsWithdrawn(t *testing.T) {
	for name, test := range map[string]struct {
		reason, failure string
		ending          report.Ending
		after           time.Duration
	}{
		"for good":            {"RetrievePayload", unsigned, report.Proven, 3 * time.Minute},
		"for a passing cause": {"PreconditionChecks", `Precondition "EtcdRecentBackup" failed`, report.Refused, 11 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				go f.cluster.Refuse(test.reason, test.failure)

				result := f.run(report.Failed, oneHop)

				f.Expect(result.Hops[0]).To(endAfter(test.ending, test.after))
				f.Expect(result).To(And(blame("ClusterVersion/version"),
					haveCheck(acknowledges, report.CheckFailed, ""), haveNote("was withdrawn")))
				f.Expect(f.state().ClusterVersion().Spec.DesiredUpdate).To(BeNil())
			})
		})
	}
}

func TestAReleaseThatIsNotOfferedIsNeverRequested(t *testing.T) {
	inMemory(t, func(f *fixture) {
		result := f.run(report.Failed, "path: [4.18.9]")

		f.Expect(result.Hops[0]).To(endAfter(report.Refused, 10*time.Minute))
		f.Expect(result.Reason).To(ContainSubstring("4.18.9 is not offered"))
		f.Expect(f.writesTo("ClusterVersion")).To(BeEmpty())
	})
}

func TestABlockedClusterIsLeftAsItWas(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Edit(func(state sample.Cluster) {
			state.AddDeployment("shop", "db", "worker-1")
			state.AddPDB("shop", "db", "db", 1, 1, 1)
		})

		result := f.run(report.Failed, oneHop)

		f.Expect(result.Hops[0].Ending).To(Equal(report.Blocked))
		f.Expect(result).To(And(blame("PodDisruptionBudget/shop/db"), haveCheck("Preflight", report.CheckFailed, "--skip-preflight")))
		f.Expect(result).To(haveCheck(finished, report.CheckFailed, "PodDisruptionBudget/shop/db"))
		f.Expect(f.cluster.Writes()).To(HaveEach(ContainSubstring("Lease")))
	})
}

func TestAHopWithNoProgressStalls(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go func() {
			f.cluster.Accept()
			f.cluster.UpdateOperators("etcd")
			f.cluster.Edit(func(state sample.Cluster) {
				state.SetVersionCondition("Progressing=True", "",
					"Working towards 4.18.3: 10 of 900 done (1% complete), waiting on ingress", scripted.JustNow())
			})
		}()

		result := f.run(report.Failed, oneHop)

		f.Expect(result.Hops[0]).To(endAfter(report.Stalled, 32*time.Minute))
		f.Expect(result).To(blame("ClusterOperator/ingress"))
		f.Expect(result).To(And(haveCheck("upgrade etcd", report.CheckPassed, ""),
			haveCheck("upgrade dns", report.CheckSkipped, "at 4.17.5")))
	})
}

func TestAHopThatOnlyCreepsTimesOut(t *testing.T) {
	slow(t)
	inMemory(t, func(f *fixture) {
		f.cluster.Pace = 14*time.Minute + 30*time.Second
		go f.cluster.Upgrade()

		result := f.run(report.Failed, oneHop+"workloads: {skip: true}\ndisruption: {api: {skip: true}}")

		f.Expect(result.Hops[0]).To(endAfter(report.TimedOut, 4*time.Hour))
	})
}

func TestAnUnhealthyStartIsNotUpgraded(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Edit(func(state sample.Cluster) { state.Degrade("worker-0", driftOnDisk) })

		result := f.run(report.Failed, oneHop)

		f.Expect(result.Start).To(endAfter(report.Proven, 2*time.Minute))
		f.Expect(result).To(blame("Node/worker-0"))
		f.Expect(f.writesTo("ClusterVersion")).To(BeEmpty())
	})
}

func TestALostClusterGivesNoAnswer(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go func() {
			f.cluster.Accept()
			f.cluster.Sleep(time.Minute)
			f.cluster.Break(scripted.Faults{Unreachable: true})
		}()

		result := f.run(report.Error, oneHop)

		f.Expect(result.Hops[0]).To(endAfter(report.Blind, 32*time.Minute))
		f.Expect(result).To(And(HaveField("Causes", BeEmpty()), haveNote("left on the cluster: the workloads are in namespace")))
	})
}

func TestAnOutageDoesNotCountAgainstTheStallLimit(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go func() {
			f.cluster.Accept()
			f.cluster.Sleep(20 * time.Minute)
			f.cluster.Break(scripted.Faults{Unreachable: true})
			f.cluster.Sleep(20 * time.Minute)
			f.cluster.Break(scripted.Faults{})
			f.cluster.UpdateOperators()
			f.cluster.UpdatePools()
			f.cluster.Complete()
		}()

		result := f.run(report.Passed, oneHop)

		f.Expect(result.Hops[0].Disruption).
			To(ContainElement(And(HaveField("Backend", "api"), HaveField("Seconds", BeNumerically("~", 1200, 2)))))
	})
}

func TestAKindThatMayNotBeReadGivesNoAnswer(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Break(scripted.Faults{Forbidden: []string{"Node"}})

		result := f.run(report.Error, oneHop)

		f.Expect(result).To(And(haveCheck("Goal nodes", report.CheckFailed, "forbidden"), haveNote("forbidden to read: Node")))
	})
}

func TestAnInterruptWithdrawsARequestThatHasNotBegun(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go func() {
			f.cluster.AwaitRequest()
			f.cluster.Sleep(time.Minute)
			f.interrupt()
		}()

		result := f.runOnly(oneHop).Result

		f.Expect(result).To(And(HaveField("Verdict", report.Error),
			HaveField("Reason", "the run was interrupted"), haveNote("was withdrawn")))
		f.Expect(f.state().ClusterVersion().Spec.DesiredUpdate).To(BeNil())
	})
}

func TestAChangedTargetFailsAtOnce(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go func() {
			f.cluster.Accept()
			f.cluster.Step(func(state sample.Cluster) {
				state.ClusterVersion().Spec.DesiredUpdate = &configv1.Update{Image: scripted.ReleaseOf(scripted.LaterVersion).Image}
			})
		}()

		result := f.run(report.Failed, oneHop)

		f.Expect(result.Hops[0]).To(endAfter(report.Proven, 2*time.Minute))
		f.Expect(result).To(haveCheck("Nobody else changes the target", report.CheckFailed, ""))
		f.Expect(f.state().ClusterVersion().Spec.DesiredUpdate).NotTo(BeNil(), "the other's request")
	})
}

func TestAScenarioThatDoesNotFitIsBadInput(t *testing.T) {
	for text, reason := range map[string]string{
		"from: 4.17.2\n" + oneHop:                    "the cluster runs 4.17.5",
		"path: [4.17.5]":                             "is at 4.17.5 already",
		"path: [{to: 4.18.3, pause: [wroker]}]":      `no pool "wroker"`,
		"path: [{to: 4.18.3, acks: [ack-4.17-foo]}]": "no admin gate",
	} {
		t.Run(reason, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				outcome := f.runOnly(text)

				f.Expect(outcome.BadInput).To(BeTrue())
				f.Expect(outcome.Result).To(And(HaveField("Verdict", report.Error), HaveField("Reason", ContainSubstring(reason))))
				f.Expect(f.writesTo("ClusterVersion")).To(BeEmpty())
			})
		})
	}
}

func TestAFailedInstallIsDiagnosed(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Given.InstallFailure = errors.New("exit status 6")
		f.cluster.Edit(func(state sample.Cluster) { state.Degrade("worker-0", driftOnDisk) })

		result := f.run(report.Failed, oneHop)

		f.Expect(result).To(And(blame("Node/worker-0"), HaveField("Reason", ContainSubstring("exit status 6"))))
	})
}

func leaseOf(holder string) *coordinationv1.Lease {
	return &coordinationv1.Lease{
		ObjectMeta: sample.Meta(metav1.NamespaceSystem, "hopcheck"),
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: &holder, RenewTime: new(metav1.NowMicro())},
	}
}

// holdLease plays another run, which renews the Lease for ever.
func holdLease(cluster *scripted.Cluster) {
	for {
		cluster.Edit(func(state sample.Cluster) { state.Add(leaseOf("elsewhere_1")) })
		cluster.Sleep(10 * time.Second)
	}
}

func TestASecondRunIsKeptOff(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Edit(func(state sample.Cluster) { state.Add(leaseOf("elsewhere_1")) })
		go holdLease(f.cluster)

		outcome := f.runOnly(oneHop)

		f.Expect(outcome.Result.Reason).To(ContainSubstring("another hopcheck, on elsewhere, is upgrading"))
		f.Expect(f.cluster.Writes()).To(BeEmpty())
	})
}

func TestAStartingAPIServersRefusalLetsNoSecondRunIn(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Edit(func(state sample.Cluster) { state.Add(leaseOf("elsewhere_1")) })
		go holdLease(f.cluster)
		// The run gives up waiting for readiness at first contact, and is then refused the Lease.
		f.cluster.Break(scripted.Faults{Starting: true, Forbidden: []string{"Lease"}})
		go func() {
			f.cluster.Sleep(40 * time.Second)
			f.cluster.Break(scripted.Faults{})
		}()

		outcome := f.runOnly(oneHop)

		f.Expect(outcome.Result.Reason).To(ContainSubstring("another hopcheck, on elsewhere, is upgrading"))
		f.Expect(f.cluster.Writes()).To(BeEmpty())
	})
}

func TestARunWithNoRightToTheLeaseSaysSo(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Break(scripted.Faults{Forbidden: []string{"Lease"}})
		go f.cluster.Upgrade()

		f.Expect(f.run(report.Passed, oneHop).Notes).To(ContainElement(ContainSubstring("could not be locked against a second")))
	})
}

func TestADeadRunsLeaseIsTakenOver(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Edit(func(state sample.Cluster) { state.Add(leaseOf("elsewhere_1")) })
		go f.cluster.Upgrade()

		f.run(report.Passed, oneHop)
	})
}

func TestALostLeaseEndsTheRunAndLeavesTheRequest(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go func() {
			f.cluster.AwaitRequest()
			holdLease(f.cluster)
		}()

		result := f.runOnly(oneHop).Result

		f.Expect(result).To(And(HaveField("Verdict", report.Error),
			HaveField("Reason", ContainSubstring("on elsewhere, took this cluster"))))
		f.Expect(f.writesTo("ClusterVersion")).To(HaveLen(1))
		f.Expect(f.state()).To(HaveKey(snapshot.RefTo(leaseOf(""))))
	})
}

func TestAPercentSignReachesTheResultAsItIs(t *testing.T) {
	inMemory(t, func(f *fixture) {
		const text = "disk 100%full, %d %s %!"
		f.cluster.Given.Notes = []string{text}
		go f.cluster.Refuse("RetrievePayload", unsigned+text)

		result := f.run(report.Failed, oneHop)

		f.Expect(result).To(And(haveNote(text), haveCheck(acknowledges, report.CheckFailed, text)))
	})
}
