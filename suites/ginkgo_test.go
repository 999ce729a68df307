package suites

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/testing/scratch"
)

// Ginkgo runs one suite in a process and handles signals, so these tests start the test binary
// again, and use the real clock with short limits.
const (
	suiteVariable = "HOPCHECK_TEST_SUITE"
	hastily       = "timings: {settle: 1ms, confirm: 200ms}\nworkloads: {skip: true}\ndisruption: {api: {skip: true}}\n"
	ownSpec       = "my own spec"
)

func cleanUpBadly(context.Context, Gomega, Hop) {
	ginkgo.DeferCleanup(func() { ginkgo.Fail("the cleanup broke") })
}

// suitesByName gives the ways in which the child process prepares its suite.
func suitesByName() map[string]func(f *fixture) {
	own := func(specs func(Hop)) func(*fixture) {
		return func(f *fixture) {
			f.options.AfterHop = specs
			go f.upgradeOnEachRequest()
		}
	}
	tests := func(tests ...Test) func(*fixture) {
		return func(f *fixture) {
			f.options.Tests = tests
			go f.upgradeOnEachRequest()
		}
	}
	nothing := func(context.Context, Gomega, Hop) {}
	return map[string]func(*fixture){
		"healthy":           tests(),
		"refused":           func(f *fixture) { go f.cluster.Refuse("RetrievePayload", unsigned) },
		"failing test":      tests(Test{Name: mine, Labels: []string{"mine"}, Before: nothing, After: failing}),
		"failing Setup":     tests(Test{Name: mine, Labels: []string{"mine"}, Setup: failing}),
		"failing Teardown":  tests(Test{Name: mine, Teardown: failing}),
		"failing cleanup":   tests(Test{Name: "innocent", After: nothing}, Test{Name: mine, After: cleanUpBadly}),
		"cleanup in During": tests(Test{Name: "innocent", During: nothing}, Test{Name: mine, During: cleanUpBadly}),
		"global Fail":       tests(Test{Name: mine, During: func(context.Context, Gomega, Hop) { ginkgo.Fail("wrong") }}),
		"failing spec": own(func(hop Hop) {
			ginkgo.It(ownSpec, func() { hop.Errorf(snapshot.Ref{Kind: "Node", Name: "worker-0"}, "is 100%% wrong") })
		}),
		"flaky spec": own(func(Hop) {
			attempts := 0
			ginkgo.It(ownSpec, func() {
				attempts++
				Expect(attempts).To(Equal(2))
			})
		}),
		"BeforeAll": own(func(hop Hop) {
			var running string
			ginkgo.BeforeAll(func() { running = hop.Snapshot().Version().Status.Desired.Version })
			ginkgo.It(ownSpec, func() { Expect(running).To(And(Equal(hop.Target().Version), Not(Equal(sample.Version)))) })
		}),
		"signalled": func(f *fixture) {
			go func() {
				f.cluster.AwaitRequest()
				f.Expect(syscall.Kill(os.Getpid(), syscall.SIGTERM)).To(Succeed())
			}()
		},
		"resumed": func(f *fixture) {
			go func() {
				f.cluster.Upgrade()
				f.upgradeWith(f.kill)
			}()
			f.runOnly(twoHops + hastily)
			f.revive()
			f.options.AfterHop = func(hop Hop) { ginkgo.It(ownSpec, func() { Expect(hop.Snapshot()).NotTo(BeNil()) }) }
		},
	}
}

// runChildSuite leaves its reports in the folder "kept".
func runChildSuite(t *testing.T, name string) {
	f := newFixture(t)
	f.cluster.Pace = time.Millisecond
	f.options.Progress = ginkgo.GinkgoWriter
	suitesByName()[name](f)
	f.options.Provider = f.cluster
	Describe(f.load(twoHops+hastily), f.options)
	RegisterFailHandler(ginkgo.Fail)
	ginkgo.RunSpecs(t, "hopcheck")
	f.Expect(os.CopyFS("kept", os.DirFS(f.folder()))).To(Succeed())
}

func TestGinkgoAgreesWithTheResult(t *testing.T) {
	if name := os.Getenv(suiteVariable); name != "" {
		runChildSuite(t, name)
		return
	}
	slow(t)
	t.Parallel()
	partial := HaveField("Partial", true)
	for _, test := range []struct {
		suite, flag string
		verdict     report.Verdict
		result      OmegaMatcher
	}{
		{"healthy", "", report.Passed, Not(partial)},
		{"healthy", "label-filter=start", report.Passed, And(partial, haveCheck(acknowledges, report.CheckSkipped, "not run"))},
		{"healthy", "focus=hop 2.*Goal nodes", report.Passed,
			And(partial, haveCheck("nodes is met after the upgrade [hop 2]", report.CheckPassed, ""))},
		{"healthy", "flake-attempts=2", report.Passed, Not(partial)},
		{"refused", "", report.Failed, blame("ClusterVersion/version")},
		{"refused", "flake-attempts=2", report.Failed, blame("ClusterVersion/version")},
		{"refused", "fail-fast", report.Failed, blame("ClusterVersion/version")},
		{"refused", "focus=hop 2.*Goal nodes", report.Failed, blame("ClusterVersion/version")},
		{"refused", "skip=acknowledges|runs to its end", report.Failed, blame("ClusterVersion/version")},
		{"failing test", "flake-attempts=3", report.Failed, haveCheck(mine+" [hop 2]", report.CheckFailed, "100% wrong")},
		{"failing test", "label-filter=mine", report.Failed, blame("Test/" + mine)},
		{"failing test", "label-filter=!mine", report.Passed, And(partial, haveCheck(mine, report.CheckSkipped, "not run"))},
		{"failing Setup", "", report.Error, haveCheck(mine, report.CheckFailed, notSetUp)},
		{"failing Setup", "skip=OCPBUGS", report.Passed, partial},
		{"failing Teardown", "flake-attempts=2", report.Failed, blame("Test/" + mine)},
		{"failing Teardown", "focus=OCPBUGS", report.Failed, blame("Test/" + mine)},
		{"failing cleanup", "", report.Failed,
			And(HaveField("Causes", HaveEach(HaveField("Object.Name", mine))), haveCheck(mine, report.CheckFailed, "the cleanup broke"))},
		{"failing cleanup", "flake-attempts=2", report.Failed, blame("Test/" + mine)},
		{"cleanup in During", "", report.Failed, HaveField("Causes", HaveEach(HaveField("Object.Name", mine)))},
		{"global Fail", "", report.Failed, blame("Test/" + mine)},
		{"failing spec", "", report.Failed,
			And(blame("Node/worker-0"), haveCheck(ownSpec+" [hop 2]", report.CheckFailed, "is 100% wrong"))},
		{"flaky spec", "flake-attempts=2", report.Passed, haveCheck(ownSpec, report.CheckFlaked, "to equal")},
		{"BeforeAll", "focus=" + ownSpec, report.Passed, haveCheck(ownSpec+" [hop 2]", report.CheckPassed, "")},
		{"signalled", "", report.Error, haveNote("was withdrawn")},
		{"resumed", "label-filter=hop-1", report.Passed, partial},
		{"resumed", "", report.Passed, haveCheck(ownSpec+" [hop 2]", report.CheckPassed, "")},
	} {
		t.Run(test.suite+" "+test.flag, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			self, err := os.Executable()
			g.Expect(err).NotTo(HaveOccurred())
			child := exec.CommandContext(t.Context(), self,
				"-test.run=TestGinkgoAgreesWithTheResult", "-ginkgo."+cmp.Or(test.flag, "no-color"))
			child.Dir = scratch.Dir(t)
			child.Env = append(os.Environ(), suiteVariable+"="+test.suite, "TMPDIR="+child.Dir)

			output, err := child.CombinedOutput()

			var result report.Result
			data, readErr := os.ReadFile(filepath.Join(child.Dir, "kept", runfolder.Result))
			g.Expect(readErr).NotTo(HaveOccurred(), "%s", output)
			g.Expect(json.Unmarshal(data, &result)).To(Succeed())
			g.Expect(result.Verdict).To(Equal(test.verdict), "%s\n%s", result.Reason, output)
			g.Expect(result).To(test.result)
			g.Expect(err == nil).To(Equal(test.verdict == report.Passed), "%s", output)
		})
	}
}
