package suites

import (
	"fmt"
	"testing"
	"time"

	"github.com/blang/semver/v4"
	. "github.com/onsi/gomega"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/scripted"
)

const demoOperator = "operators: [{package: demo, namespace: operators, startingCSV: demo.v1.0.0}]\n"

func subscription(state sample.Cluster) *olmv1alpha1.Subscription {
	found, _ := state[snapshot.Ref{Kind: "Subscription", Namespace: "operators", Name: "demo"}].(*olmv1alpha1.Subscription)
	return found
}

// offer has OLM plan a version of the demo operator, and returns once the plan is approved.
func (f *fixture) offer(version string) *olmv1alpha1.InstallPlan {
	f.cluster.Await(func(state sample.Cluster) bool { return subscription(state) != nil })
	plan := &olmv1alpha1.InstallPlan{ObjectMeta: sample.Meta("operators", "install-"+version)}
	plan.Spec.ClusterServiceVersionNames = []string{"demo.v" + version}
	plan.Status.Phase = olmv1alpha1.InstallPlanPhaseRequiresApproval
	f.cluster.Step(func(state sample.Cluster) {
		state.Add(plan)
		status := &subscription(state).Status
		status.CurrentCSV, status.InstallPlanRef = "demo.v"+version, &corev1.ObjectReference{Name: plan.Name}
	})
	f.cluster.Await(func(state sample.Cluster) bool {
		plan = sample.Get[*olmv1alpha1.InstallPlan](state, plan.Name)
		return plan.Spec.Approved
	})
	return plan
}

// playOLM installs each version in turn, as it is approved.
func (f *fixture) playOLM(versions ...string) {
	for _, version := range versions {
		plan := f.offer(version)
		f.cluster.Step(func(state sample.Cluster) {
			status := &subscription(state).Status
			delete(state, snapshot.Ref{Kind: "ClusterServiceVersion", Namespace: "operators", Name: status.InstalledCSV})
			state.AddCSV(status.CurrentCSV, olmv1alpha1.CSVPhaseSucceeded, "").Spec.Version.Version = semver.MustParse(version)
			plan.Status.Phase, status.InstalledCSV = olmv1alpha1.InstallPlanPhaseComplete, status.CurrentCSV
		})
	}
}

func TestAnOperatorIsApprovedOneVersionAtATimeAndNoFurther(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go f.playOLM("1.0.0", "1.1.0", "1.2.0", "1.3.0")

		result := f.run(report.Passed, demoOperator+"path: [{operator: demo, to: 1.2.0}]")

		f.Expect(result.Hops[0]).To(And(HaveField("From", "1.0.0"), HaveField("Version", "1.2.0")))
		f.Expect(f.writesTo("InstallPlan")).To(HaveExactElements(HaveSuffix("1.0.0"), HaveSuffix("1.1.0"), HaveSuffix("1.2.0")))
		f.Expect(f.writesTo("OperatorGroup")).To(HaveLen(1))
	})
}

func TestAFailedInstallPlanIsNamed(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go func() {
			f.playOLM("1.0.0")
			plan := f.offer("1.1.0")
			f.cluster.Step(func(sample.Cluster) {
				plan.Status.Phase = olmv1alpha1.InstallPlanPhaseFailed
				plan.Status.Conditions = []olmv1alpha1.InstallPlanCondition{
					{Type: "Installed", Status: "False", Message: "the CRD is too strict"},
				}
			})
		}()

		result := f.run(report.Failed, demoOperator+"path: [{operator: demo, to: 1.1.0}]")

		f.Expect(result).To(blame("InstallPlan/operators/install-1.1.0"))
		f.Expect(result.Hops[0]).To(endAfter(report.Proven, 3*time.Minute))
	})
}

func TestAnOperandThatStaysBehindFailsTheHop(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go f.playOLM("1.0.0", "1.1.0")

		result := f.run(report.Failed, `
operators:
- package: demo
  namespace: operators
  manifests: [{apiVersion: demo.hopcheck.io/v1, kind: Demo, metadata: {name: demo}, status: {version: 1.0.0}}]
  converged: [{apiVersion: demo.hopcheck.io/v1, kind: Demo, name: demo, expression: self.status.version == version}]
path: [{operator: demo, to: 1.1.0}]`)

		f.Expect(result).To(blame("Demo/operators/demo"))
		f.Expect(result.Hops[0].Ending).To(Equal(report.Stalled))
	})
}

func TestAnOperatorIsNotInstalledWithoutOLM(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Break(scripted.Faults{Forbidden: []string{"Subscription"}})

		outcome := f.runOnly(demoOperator + oneHop)

		f.Expect(outcome).To(And(HaveField("BadInput", true), HaveField("Result.Reason", ContainSubstring("demo needs subscriptions"))))
	})
}

func TestAnExpressionAboveTheCostLimitIsBadInput(t *testing.T) {
	costly := "true"
	for _, variable := range "abcdefg" {
		costly = fmt.Sprintf("[0, 1, 2, 3, 4, 5, 6, 7, 8, 9].all(%c, %s)", variable, costly)
	}
	manifest := "{apiVersion: demo.hopcheck.io/v1, kind: Demo, metadata: {name: demo}}"
	judged := fmt.Sprintf("{apiVersion: demo.hopcheck.io/v1, kind: Demo, name: demo, expression: %q}", costly)
	for name, test := range map[string]struct {
		script   func(*fixture)
		scenario string
	}{
		"an operand": {
			func(f *fixture) { f.playOLM("1.0.0") },
			fmt.Sprintf("operators: [{package: demo, namespace: operators, manifests: [%s], converged: [%s]}]", manifest, judged),
		},
		"an assertion": {
			func(f *fixture) { f.cluster.Upgrade() },
			fmt.Sprintf("workloads: {manifests: [%s], assertions: [%s]}", manifest, judged),
		},
	} {
		t.Run(name, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				go test.script(f)

				outcome := f.runOnly(oneHop + test.scenario)

				f.Expect(outcome).To(And(HaveField("BadInput", true), HaveField("Result.Verdict", report.Error)), outcome.Result.Reason)
				f.Expect(outcome.Result.Reason).To(ContainSubstring("cost limit of 1,000,000"))
			})
		})
	}
}
