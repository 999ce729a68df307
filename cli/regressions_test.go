package cli

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/hopcheck/hopcheck/e2e/report"
)

// foundingBug is a built-in scenario, the fault that brings its bug back, and the root that must then come first.
type foundingBug struct{ scenario, fault, root, symptom string }

func foundingBugs() []foundingBug {
	return []foundingBug{
		{"born-in-4.1", "no-platform-status-backfill", "Infrastructure/cluster", "installed at 4.1.38"},
		{"hosted-virt-operator", "job-needs-control-plane", "Job/openshift-cnv/virt-install-strategy-",
			"0/2 nodes are available: 2 node(s) didn't match Pod's node affinity/selector"},
		{"master-drain", "pod-never-terminates", "Pod/openshift-apiserver/apiserver-leftover", "Node/master-2: cordoned"},
		{"proxy-os-update", "os-pull-ignores-proxy",
			"DaemonSet/openshift-machine-config-operator/machine-config-daemon", "failed to update OS"},
		{"registry-storage", "csi-attacher-forbidden",
			"ServiceAccount/openshift-cluster-csi-drivers/ovirt-csi-driver-controller-sa", "forbidden to list volumeattachments"},
	}
}

func TestFoundingScenariosPassWithoutTheirBugs(t *testing.T) {
	t.Parallel()
	for _, bug := range foundingBugs() {
		t.Run(bug.scenario, func(t *testing.T) {
			u := withClusters(t)
			_, stderr := u.hopcheck(0, "run "+bug.scenario)
			u.Expect(stderr).NotTo(ContainSubstring("proven cause"))
			u.Expect(u.result(bug.scenario).Checks).To(ContainElement(check("[regression]", report.CheckPassed, "")))
			u.expectSameReplay(0, bug.scenario)
		})
	}
}

func TestFoundingBugsAreNamed(t *testing.T) {
	t.Parallel()
	for _, bug := range foundingBugs() {
		t.Run(bug.fault, func(t *testing.T) {
			u := withClusters(t)
			stdout, _ := u.hopcheck(1, fmt.Sprintf("run %s --fault %s", bug.scenario, bug.fault))
			u.expectCause(bug.scenario, stdout, bug.root)
			u.Expect(stdout).To(ContainSubstring(bug.symptom))
			// A bug that stops the install leaves its test no hop to fail in.
			if result := u.result(bug.scenario); result.Start.Ending == report.Reached {
				u.Expect(result.Checks).To(ContainElement(check("[regression]", report.CheckFailed, "")))
			}
			u.Expect(strings.Contains(u.artifacts(), "client-key-data")).To(BeFalse())
		})
	}
}

// BenchmarkFoundingBugs times all ten runs, two at a time.
func BenchmarkFoundingBugs(b *testing.B) {
	for b.Loop() {
		var runs errgroup.Group
		runs.SetLimit(2)
		for _, bug := range foundingBugs() {
			for code, flags := range []string{"", " --fault " + bug.fault} {
				u := newUser(b)
				runs.Go(func() error {
					if got := u.exitCode(u.start("run " + bug.scenario + flags)); got != code {
						return fmt.Errorf("%s%s exited %d", bug.scenario, flags, got)
					}
					return nil
				})
			}
		}
		NewWithT(b).Expect(runs.Wait()).To(Succeed())
	}
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/ten-runs")
}
