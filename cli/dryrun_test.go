package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/report"
)

func (u *user) expectNothingMade() {
	u.t.Helper()
	u.Expect(u.clusters("list")).To(BeEmpty())
	u.Expect(filepath.Join(u.dir, "_artifacts")).NotTo(BeADirectory())
}

func TestADryRunChecksAnInstallerAndCreatesNothing(t *testing.T) {
	u := withVendors(t)
	stdout, _ := u.hopcheck(0, installAndUpgrade+" --dry-run")
	u.Expect(stdout).To(And(ContainSubstring("openshift-install create cluster"), Not(ContainSubstring("hunter2"))))

	stdout, _ = u.hopcheck(1, "run --dry-run --installer ipi.yaml --from 4.16.20 --to 4.17.6")
	u.Expect(stdout).To(ContainSubstring("installs 4.17.5, but the scenario starts from 4.16.20"))

	u.Expect(os.Remove(filepath.Join(u.dir, "pull-secret"))).To(Succeed())
	stdout, _ = u.hopcheck(1, installAndUpgrade+" --dry-run")
	u.Expect(stdout).To(MatchRegexp(`Problems:\n.*pull-secret`))
	u.expectNothingMade()
}

func TestADryRunStartsNoLocalCluster(t *testing.T) {
	u := newUser(t)
	stdout, _ := u.hopcheck(0, "run eus-to-eus --dry-run -o json")
	var plan report.DryRun
	u.Expect(json.Unmarshal([]byte(stdout), &plan)).To(Succeed())
	u.Expect(plan.Changes).To(HaveExactElements(
		HaveField("Description", HavePrefix("create a cluster at 4.16.20")),
		HaveField("Description", HaveSuffix("4.17.5")),
		HaveField("Description", HaveSuffix("4.18.3")),
		HaveField("Description", "unpause all"),
		HaveField("Description", "remove the cluster"),
	))
	u.hopcheck(2, "run eus-to-eus --dry-run --resume")
	u.expectNothingMade()
}
