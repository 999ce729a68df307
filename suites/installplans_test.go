package suites

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// operatorAt gives a scenario's entry for a package that starts at 1.0.0 in the shared namespace, with more of its keys.
func operatorAt(pkg string, more ...string) string {
	keys := append([]string{"package: " + pkg, "namespace: operators", "startingCSV: " + pkg + ".v1.0.0"}, more...)
	return "- {" + strings.Join(keys, ", ") + "}\n"
}

func withPath(path string, operators ...string) string {
	return "operators:\n" + strings.Join(operators, "") + "path: [" + path + "]\n"
}

func (f *fixture) holdSpare() {
	f.cluster.Edit(func(state sample.Cluster) { subscribe(state, "spare", olmv1alpha1.ApprovalManual) })
}

func (f *fixture) approvalOf(pkg string) olmv1alpha1.Approval {
	return subscriptionTo(f.state(), pkg).Spec.InstallPlanApproval
}

func TestAPlanThatMovesSomeoneElsesOperatorIsNotApproved(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.holdSpare()
		go f.playNamespace(&scriptedOLM{})

		result := f.run(report.Failed, withPath("{operator: demo, to: 1.1.0}", operatorAt("demo")))

		f.Expect(f.writesTo("InstallPlan")).To(BeEmpty())
		f.Expect(f.installedCSVs()).To(ConsistOf("spare.v1.0.0"))
		f.Expect(result.Causes[0]).To(And(HaveField("Rule", "install-plan-withheld"), HaveField("Object.Kind", "InstallPlan"),
			HaveField("Summary", ContainSubstring("upgrade spare from 1.0.0 to 1.1.0")),
			HaveField("Remedy", ContainSubstring("alsoUpgrade"))))
		f.Expect(result.Start).To(endAfter(report.Proven, 2*time.Minute+10*time.Second))
	})
}

func TestAScenarioMayLetAnotherOperatorMove(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.holdSpare()
		go f.playNamespace(&scriptedOLM{})

		f.run(report.Passed, withPath("{operator: demo, to: 1.1.0}", operatorAt("demo", "alsoUpgrade: [spare]")))

		f.Expect(f.installedCSVs()).To(ConsistOf("demo.v1.1.0", "spare.v1.2.0"))
	})
}

func TestANeighbourWithNoUpdateIsInNobodysWay(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Edit(func(state sample.Cluster) { subscribe(state, "spare", olmv1alpha1.ApprovalAutomatic) })
		go f.playNamespace(&scriptedOLM{versions: map[string][]string{"spare": {"1.0.0"}}})

		result := f.run(report.Passed, withPath("{operator: demo, to: next}", operatorAt("demo")))

		f.Expect(result.Hops[0]).To(And(HaveField("From", "1.0.0"), HaveField("Version", "1.1.0")))
		f.Expect(result).To(haveNote("operator demo 1.1.0 is installed in namespace operators"))
		f.Expect(result).To(haveNote("oc delete -n operators subscriptions.operators.coreos.com/demo csv/demo.v1.1.0"))
		f.Expect(result).To(haveNote("OLM holds back the automatic updates of spare"))
		f.Expect(result).NotTo(haveNote("operator spare"))
	})
}

func TestTheScenariosOwnOperatorsShareTheirPlans(t *testing.T) {
	const both = "{operator: a, to: 1.2.0}, {operator: b, to: 1.1.0}"
	for name, test := range map[string]struct {
		scenario  string
		ofB       []string
		verdict   report.Verdict
		says      string
		installed []string
	}{
		"installed together, and not moved together": {
			withPath(both, operatorAt("a"), operatorAt("b")), []string{"1.0.0", "1.1.0"},
			report.Failed, "upgrade b from 1.0.0 to 1.1.0", []string{"a.v1.0.0", "b.v1.0.0"},
		},
		"moved together, but not past a target": {
			withPath(both, operatorAt("a", "alsoUpgrade: [b]"), operatorAt("b")), []string{"1.0.0", "1.2.0"},
			report.Failed, "upgrade b from 1.0.0 to 1.2.0, past its target 1.1.0", []string{"a.v1.0.0", "b.v1.0.0"},
		},
		"moved together": {
			withPath("{operator: a, to: 1.1.0}", operatorAt("a", "alsoUpgrade: [b]"), operatorAt("b")), []string{"1.0.0", "1.1.0"},
			report.Passed, "", []string{"a.v1.1.0", "b.v1.1.0"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				go f.playNamespace(&scriptedOLM{versions: map[string][]string{"b": test.ofB}})

				result := f.run(test.verdict, test.scenario)

				f.Expect(f.installedCSVs()).To(ConsistOf(test.installed))
				if test.verdict == report.Failed {
					f.Expect(result.Causes[0].Summary).To(ContainSubstring(test.says))
				}
			})
		})
	}
}

func TestAPlanFromBeforeTheSecondSubscriptionIsPassedOver(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go func() {
			// OLM has resolved between the two creations.
			f.cluster.Await(func(state sample.Cluster) bool { return subscriptionTo(state, "b") != nil })
			olm := &scriptedOLM{versions: map[string][]string{"b": {"1.0.0"}}}
			f.cluster.Edit(func(state sample.Cluster) {
				second := subscriptionTo(state, "b")
				second.Namespace = "elsewhere"
				olm.resolve(state)
				second.Namespace = "operators"
			})
			f.playNamespace(olm)
		}()

		f.run(report.Passed, withPath("{operator: a, to: 1.1.0}", operatorAt("a"), operatorAt("b")))

		f.Expect(f.writesTo("InstallPlan")).To(HaveExactElements(HaveSuffix("install-2"), HaveSuffix("install-3")))
	})
}

func TestADependencyComesAndMovesWithItsOperator(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go f.playNamespace(&scriptedOLM{needs: map[string]string{"demo.v1.0.0": "library"}})

		result := f.run(report.Passed, withPath("{operator: demo, to: 1.1.0}", operatorAt("demo")))

		f.Expect(f.installedCSVs()).To(ConsistOf("demo.v1.1.0", "library.v1.1.0"))
		f.Expect(result).To(haveNote("operator library is installed as a dependency of demo"))
	})
}

func TestADependencyThatSomeoneHoldsIsNotMoved(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go f.playNamespace(&scriptedOLM{needs: map[string]string{"demo.v1.0.0": "library"}})
		go func() {
			f.cluster.Await(func(state sample.Cluster) bool { return subscriptionTo(state, "library") != nil })
			f.cluster.Edit(func(state sample.Cluster) {
				subscriptionTo(state, "library").Spec.InstallPlanApproval = olmv1alpha1.ApprovalManual
			})
		}()

		result := f.run(report.Failed, withPath("{operator: demo, to: 1.1.0}", operatorAt("demo")))

		f.Expect(result.Causes[0].Summary).To(ContainSubstring("upgrade library from 1.0.0 to 1.1.0"))
	})
}

func TestAPlanPastTheTargetIsNotApproved(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go f.playNamespace(&scriptedOLM{versions: map[string][]string{"demo": {"1.0.0", "1.2.0"}}})

		result := f.run(report.Failed, withPath("{operator: demo, to: 1.1.0}", operatorAt("demo", "approval: Automatic")))

		f.Expect(f.installedCSVs()).To(ConsistOf("demo.v1.0.0"))
		f.Expect(result.Causes[0].Summary).To(Equal("the catalog leads to 1.2.0, past 1.1.0"))
		f.Expect(result.Hops[0]).To(endAfter(report.Proven, 2*time.Minute))
	})
}

func TestAutomaticApprovalBeginsWithTheHopAndEndsAtItsTarget(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go f.playNamespace(&scriptedOLM{versions: map[string][]string{"demo": {"1.0.0", "1.1.0", "1.2.0", "1.3.0", "1.4.0"}}})

		result := f.run(report.Passed,
			withPath("{operator: demo, to: 1.2.0}, {operator: demo, to: 1.3.0}", operatorAt("demo", "approval: Automatic")))

		f.Expect(result.Hops).To(HaveExactElements(
			And(HaveField("From", "1.0.0"), HaveField("Version", "1.2.0")), And(HaveField("From", "1.2.0"), HaveField("Version", "1.3.0"))))
		// OLM approved the third plan itself. The others were made while the Subscription was Manual.
		f.Expect(f.writesTo("InstallPlan")).To(HaveExactElements(HaveSuffix("-1"), HaveSuffix("-2"), HaveSuffix("-4")))
		f.Expect(f.installedCSVs()).To(ConsistOf("demo.v1.3.0"))
	})
}

func TestAnOperatorWithNoHopIsAutomaticFromTheStart(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go f.playNamespace(&scriptedOLM{})
		go f.cluster.Upgrade()

		f.run(report.Passed, withPath(sample.NextVersion, operatorAt("demo", "approval: Automatic")))

		f.Expect(f.writesTo("InstallPlan")).To(BeEmpty())
		f.Expect(f.installedCSVs()).To(ConsistOf("demo.v1.2.0"))
	})
}

func TestAutomaticApprovalIsNotSwitchedOnBesideAnotherOperator(t *testing.T) {
	inMemory(t, func(f *fixture) {
		// The scenario's operator is all that holds its neighbour back.
		f.cluster.Edit(func(state sample.Cluster) {
			subscribe(state, "demo", olmv1alpha1.ApprovalManual)
			subscribe(state, "spare", olmv1alpha1.ApprovalAutomatic)
		})
		go func() {
			f.cluster.Await(func(state sample.Cluster) bool { return subscriptionTo(state, "demo").Spec.Channel == "fast" })
			f.playNamespace(&scriptedOLM{})
		}()

		result := f.run(report.Failed, withPath("{operator: demo, channel: fast, to: 1.2.0}", operatorAt("demo", "approval: Automatic")))

		f.Expect(f.installedCSVs()).To(ConsistOf("demo.v1.0.0", "spare.v1.0.0"))
		f.Expect(result).NotTo(haveNote("is installed"))
	})
}

func TestAHopThatFailsEndsItsAutomaticApproval(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go f.playNamespace(&scriptedOLM{versions: map[string][]string{"demo": {"1.0.0"}}})
		go func() {
			f.cluster.Await(func(state sample.Cluster) bool {
				return subscriptionTo(state, "demo") != nil && !platform.ManualApproval(subscriptionTo(state, "demo"))
			})
			f.interrupt()
		}()

		f.runOnly(withPath("{operator: demo, to: 1.2.0}", operatorAt("demo", "approval: Automatic")))

		f.Expect(f.ctx.Err()).To(HaveOccurred())
		f.Expect(f.approvalOf("demo")).To(Equal(olmv1alpha1.ApprovalManual))
	})
}

func TestAHopThatWouldMoveNothingIsBadInput(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Edit(func(state sample.Cluster) { subscribe(state, "demo", olmv1alpha1.ApprovalAutomatic) })
		go f.playNamespace(&scriptedOLM{})

		outcome := f.runOnly(withPath("{operator: demo, to: 1.2.0}", operatorAt("demo", "approval: Automatic")))

		f.Expect(outcome).To(And(HaveField("BadInput", true), HaveField("Result.Reason", ContainSubstring("demo is at 1.2.0 already"))))
	})
}

func TestAResumedRunStillKnowsItsDependencies(t *testing.T) {
	inMemory(t, func(f *fixture) {
		scenario := withPath("{operator: demo, to: 1.2.0}", operatorAt("demo", "approval: Automatic"))
		go f.playNamespace(&scriptedOLM{needs: map[string]string{"demo.v1.0.0": "library"}})
		go func() {
			f.cluster.Await(func(state sample.Cluster) bool {
				return subscriptionTo(state, "demo") != nil && subscriptionTo(state, "demo").Status.InstalledCSV == "demo.v1.1.0"
			})
			f.kill()
		}()
		f.runOnly(scenario)
		f.revive()

		result := f.run(report.Passed, scenario)

		f.Expect(result.Hops[0]).To(And(HaveField("From", "1.0.0"), HaveField("Version", "1.2.0")))
		f.Expect(f.approvalOf("demo")).To(Equal(olmv1alpha1.ApprovalManual))
	})
}
