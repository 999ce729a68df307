package suites

import (
	"context"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/scripted"
)

// deny allows every request but those for these resources.
func (f *fixture) deny(resources ...string) {
	f.cluster.Admit = func(_ sample.Cluster, created snapshot.Object) error {
		if review, isReview := created.(*authorizationv1.SelfSubjectAccessReview); isReview {
			review.Status.Allowed = !slices.Contains(resources, review.Spec.ResourceAttributes.Resource)
		}
		return nil
	}
}

// dryRun also expects that nothing is written, to the cluster or to the disk.
func (f *fixture) dryRun(text string) (report.DryRun, error) {
	f.t.Helper()
	options := f.options
	options.Provider = f.cluster
	plan, err := DryRun(f.ctx, f.load(text), options)
	f.Expect(f.cluster.Writes()).To(BeEmpty())
	f.Expect(options.Artifacts).NotTo(BeADirectory())
	return plan, err
}

func (f *fixture) planned(verdict report.Verdict, text string) report.DryRun {
	f.t.Helper()
	plan, err := f.dryRun(text)
	f.Expect(err).NotTo(HaveOccurred())
	f.Expect(plan.Verdict).To(Equal(verdict), "%+v", plan)
	return plan
}

func changesOf(plan report.DryRun) (lines []string) {
	for _, change := range plan.Changes {
		lines = append(lines, change.Step+": "+change.Description)
	}
	return lines
}

func TestADryRunListsEachHopsChanges(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.deny()
		f.cluster.Edit(addArbiter)

		plan := f.planned(report.Passed, `
workloads: {skip: true}
pools: [{name: canary, nodes: 1}]
path:
- {to: 4.18, controlPlaneOnly: true, ackAdminGates: true}
- {to: 4.19.2, controlPlaneOnly: true, midway: {at: 30, rebootMaster: true}}
- unpause: [canary]`)

		f.Expect(changesOf(plan)).To(HaveExactElements(
			"start: hold Lease kube-system/hopcheck until the run ends",
			"start: create MachineConfigPool canary",
			"start: label Node worker-0 with node-role.kubernetes.io/canary",
			"hop 1: pause MachineConfigPool worker",
			"hop 1: pause MachineConfigPool canary",
			"hop 1: acknowledge every admin gate of 4.17 in ConfigMap openshift-config/admin-acks",
			HavePrefix("hop 1: update the ClusterVersion to 4.18.4 (quay.io/"),
			`hop 2: switch the channel from "stable-4.18" to "stable-4.19"`,
			HavePrefix("hop 2: update the ClusterVersion to 4.19.2,"),
			ContainSubstring("hop 2: at 30% of the operators, reboot a master"),
			MatchRegexp("hop 3: unpause.* canary"),
			"end: delete the reboot's namespace",
		))
		f.Expect(plan.MissingPermissions).To(BeEmpty())
	})
}

func TestADryRunNamesEveryKindThatTheRunThenWrites(t *testing.T) {
	const scenario = demoOperator + "path: [{to: 4.18.3, ackAdminGates: true, pause: [worker]}, {operator: demo, to: 1.1.0}]"
	inMemory(t, func(f *fixture) {
		f.deny()
		f.cluster.Edit(addGate)
		listed := strings.Join(changesOf(f.planned(report.Passed, scenario)), "\n")
		go f.playOLM("1.0.0", "1.1.0")
		go f.cluster.Upgrade()

		f.Expect(f.runOnly(scenario).Result.Verdict).To(Equal(report.Passed))

		for _, write := range f.cluster.Writes() {
			_, object, _ := strings.Cut(write, " ")
			kind, _, _ := strings.Cut(object, "/")
			f.Expect(listed).To(ContainSubstring(kind), write)
		}
	})
}

func TestADryRunOfAHostedClusterAsksItsManagementCluster(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.host("{token: hunter2}")
		f.deny("nodepools")

		plan := f.planned(report.Failed, oneHop)

		f.Expect(changesOf(plan)).To(ContainElements(
			`hop 1: switch the channel from "" to "stable-4.18"`,
			"hop 1: update HostedCluster clusters/guest to 4.18.3",
		))
		f.Expect(plan.Causes).To(BeEmpty())
		f.Expect(plan.MissingPermissions).To(ConsistOf(And(
			HaveField("Resource", "nodepools.hypershift.openshift.io"), HaveField("Name", "pool"), HaveField("OnManagement", true),
		)))
	})
}

func TestOnlyARequiredPermissionFailsADryRun(t *testing.T) {
	for resource, verdict := range map[string]report.Verdict{
		"clusterversions": report.Failed, "deployments": report.Failed, "leases": report.Passed, "pods": report.Passed,
	} {
		t.Run(resource, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				f.deny(resource)

				plan := f.planned(verdict, oneHop)

				f.Expect(plan.MissingPermissions).To(HaveEach(HaveField("Resource", HavePrefix(resource))))
			})
		})
	}
}

func TestADryRunNamesWhatItMayNotWatch(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.deny()
		f.cluster.Break(scripted.Faults{Forbidden: []string{"Job"}})

		f.Expect(f.planned(report.Failed, oneHop).MissingPermissions).To(ConsistOf(HaveField("Resource", "jobs.batch")))
	})
}

func TestADryRunNamesBlockersAndProbesThatCannotWork(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.deny()
		f.options.Tests = []Test{{Name: "mine", Setup: func(context.Context, Gomega, Hop) { f.t.Error("the test ran") }}}

		plan := f.planned(report.Failed, "path: [4.18.99]")

		f.Expect(plan.Causes).To(ConsistOf(HaveField("Summary", ContainSubstring("4.18.99"))))
		f.Expect(plan.SkippedProbes).To(ContainElement(HaveField("Name", "alerts")))
		f.Expect(changesOf(plan)).To(ContainElement(ContainSubstring(`run the test "mine"`)))
	})
}

func TestADryRunRefusesWhatTheRunWould(t *testing.T) {
	inMemory(t, func(f *fixture) {
		_, err := f.dryRun("from: 4.16.2\n" + oneHop)

		f.Expect(err).To(And(MatchError(ContainSubstring("the cluster runs 4.17.5")), Satisfy(usage.Is)))
	})
}
