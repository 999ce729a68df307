package suites

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/suites/internal/scripted"
)

const (
	mine     = "OCPBUGS-1 mine"
	notSetUp = "could not be set up"
	finished = "Scenario runs to its end"
)

// diary notes the phases that have run.
type diary struct {
	mutex sync.Mutex
	lines []string
}

func (d *diary) note(phase string) phaseFunc {
	return func(_ context.Context, _ Gomega, hop Hop) {
		d.mutex.Lock()
		defer d.mutex.Unlock()
		d.lines = append(d.lines, fmt.Sprint(phase, " ", hop.Number()))
	}
}

// test has all five phases.
func (d *diary) test(name string) Test {
	return Test{
		Name:     name,
		Setup:    d.note("Setup"),
		Before:   d.note("Before"),
		During:   d.note("During"),
		After:    d.note("After"),
		Teardown: d.note("Teardown"),
	}
}

func failing(_ context.Context, g Gomega, _ Hop) { g.Expect("100% wrong").To(Equal("right")) }

func TestPhasesRunInOrder(t *testing.T) {
	inMemory(t, func(f *fixture) {
		var phases diary
		f.options.Tests = []Test{phases.test(mine), {Name: "of another scenario", Scenarios: []string{"other"}, After: failing}}
		go f.upgradeOnEachRequest()

		result := f.run(report.Passed, twoHops)

		f.Expect(phases.lines).To(HaveExactElements(
			"Setup 1", "Before 1", "During 1", "After 1", "Before 2", "During 2", "After 2", "Teardown 2"))
		f.Expect(result.Checks).To(ContainElements(
			And(HaveField("Name", mine), HaveField("Status", report.CheckPassed)),
			And(HaveField("Name", mine+" [hop 2]"), HaveField("Status", report.CheckPassed))))
	})
}

func TestAScenarioRunsToItsEndThoughATestFails(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.options.Tests = []Test{{Name: mine, After: failing}}
		go f.upgradeOnEachRequest()

		result := f.run(report.Failed, twoHops)

		f.Expect(result).To(And(haveCheck(mine, report.CheckFailed, "100% wrong"), haveCheck(finished, report.CheckPassed, "")))
	})
}

func TestAHopGivesATestItsClusterAndANamespace(t *testing.T) {
	inMemory(t, func(f *fixture) {
		var namespace string
		f.options.Tests = []Test{{
			Name: mine,
			Before: func(ctx context.Context, g Gomega, hop Hop) {
				namespace = hop.Namespace()
				kept := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "kept"}}
				g.Expect(hop.Client().Resources().Create(ctx, kept)).To(Succeed())
				g.Expect([]string{hop.From().Version, hop.Target().Version}).To(HaveExactElements(sample.Version, sample.NextVersion))
			},
			After: func(ctx context.Context, g Gomega, hop Hop) {
				resources := hop.Client().Resources()
				g.Expect(resources.Get(ctx, "kept", hop.Namespace(), &corev1.ConfigMap{})).To(Succeed())
				var cv configv1.ClusterVersion
				g.Expect(resources.Get(ctx, "version", "", &cv)).To(Succeed())
				g.Expect(cv.Status.Desired.Image).To(Equal(hop.Target().Image))
			},
		}}
		go f.cluster.Upgrade()

		result := f.run(report.Passed, oneHop)

		f.Expect(result).To(haveCheck(mine, report.CheckPassed, ""))
		f.Expect(f.writesTo("Namespace")).To(ContainElement("DELETE Namespace/" + namespace))
	})
}

func TestAFailingTestHasACauseAndLetsTheRestGoOn(t *testing.T) {
	stuck := func(context.Context, Gomega, Hop) { time.Sleep(30 * time.Minute) }
	for name, test := range map[string]struct {
		Test
		root, message string
	}{
		"an assertion": {Test: Test{After: failing}, message: "100% wrong"},
		"a Teardown":   {Test: Test{Teardown: failing}, message: "(Teardown, at test_test.go:"},
		"a panic": {
			Test:    Test{During: func(context.Context, Gomega, Hop) { panic("boom") }},
			message: "During panicked at test_test.go:",
		},
		"an endless During": {Test: Test{During: stuck}, message: "still running 1m0s after its context had ended"},
		"a kind not watched": {
			Test:    Test{After: func(_ context.Context, _ Gomega, hop Hop) { snapshot.All[*corev1.Secret](hop.Snapshot()) }},
			message: "does not watch Secret",
		},
		"something that never came": {message: "Context was cancelled", Test: Test{During: func(ctx context.Context, g Gomega, _ Hop) {
			g.Eventually(ctx, func() bool { return false }).Should(BeTrue())
		}}},
		"something that did not last": {root: "Node/worker-1",
			message: "Failed after",
			Test: Test{During: func(ctx context.Context, g Gomega, hop Hop) {
				hop.About(snapshot.Ref{Kind: "Node", Name: "worker-1"})
				cordoned := func() bool { return snapshot.Get[*corev1.Node](hop.Snapshot(), "", "worker-1").Spec.Unschedulable }
				g.Consistently(ctx, cordoned).Should(BeFalse())
			}}},
	} {
		t.Run(name, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				var later diary
				test.Name = mine
				f.options.Tests = []Test{test.Test, later.test("later")}
				go f.upgradeOnEachRequest()

				result := f.run(report.Failed, twoHops+"workloads: {skip: true}\ndisruption: {api: {skip: true}}")

				f.Expect(result).To(And(blame(cmp.Or(test.root, "Test/"+mine)), haveCheck(mine, report.CheckFailed, test.message)))
				f.Expect(result).To(haveCheck("later [hop 2]", report.CheckPassed, ""))
				f.Expect(later.lines).To(ContainElement("Teardown 2"))
				f.expectMustGather()
				time.Sleep(time.Hour) // lets the endless phase end, which synctest demands
			})
		})
	}
}

func TestWhatHoldsThroughoutTheHopPasses(t *testing.T) {
	inMemory(t, func(f *fixture) {
		var lasted time.Duration
		f.options.Tests = []Test{{Name: mine, During: func(ctx context.Context, g Gomega, hop Hop) {
			began := time.Now()
			g.Consistently(ctx, func() []*corev1.Node { return snapshot.All[*corev1.Node](hop.Snapshot()) }).Should(HaveLen(3))
			lasted = time.Since(began)
		}}}
		go f.cluster.Upgrade()

		result := f.run(report.Passed, oneHop)

		f.Expect(lasted.Seconds()).To(BeNumerically("~", result.Hops[0].Seconds, 5))
	})
}

func TestATestThatCannotBeSetUpDoesNotBlameTheUpgrade(t *testing.T) {
	for phase, ran := range map[string][]string{"Setup": {"Teardown 1"}, "Before": {"Setup 1", "Teardown 1"}} {
		t.Run(phase, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				var phases diary
				test := phases.test(mine)
				*map[string]*phaseFunc{"Setup": &test.Setup, "Before": &test.Before}[phase] = failing
				f.options.Tests = []Test{test}
				go f.cluster.Upgrade()

				result := f.run(report.Error, oneHop)

				f.Expect(result).To(And(HaveField("Causes", BeEmpty()), haveCheck(mine, report.CheckFailed, notSetUp)))
				f.Expect(result).To(haveCheck("Cluster completes upgrade", report.CheckPassed, ""))
				f.Expect(phases.lines).To(Equal(ran))
			})
		})
	}
}

func TestAKnownIssueMakesATestsFailureAFlake(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.write("known.yaml", `
apiVersion: hopcheck/v1
issues:
- {match: {check: test, object: Test/OCPBUGS-1*}, link: "https://bugs.test/1", reason: a race, expires: 2999-01-01}`)
		f.options.Tests = []Test{{Name: mine, After: func(_ context.Context, _ Gomega, hop Hop) {
			hop.Errorf(snapshot.Ref{Kind: "Node", Name: "worker-0"}, "is wrong")
		}}}
		go f.cluster.Upgrade()

		result := f.run(report.Passed, oneHop+"knownIssues: known.yaml")

		f.Expect(result).To(haveCheck(mine, report.CheckFlaked, "https://bugs.test/1"))
	})
}

func TestTeardownRunsOnEveryEnding(t *testing.T) {
	for name, end := range map[string]func(f *fixture){
		"a failed hop": func(f *fixture) {
			f.cluster.Edit(func(state sample.Cluster) { state.Degrade("worker-1", driftOnDisk) })
		},
		"a signal":  func(f *fixture) { f.interrupt() },
		"an outage": func(f *fixture) { f.cluster.Break(scripted.Faults{Unreachable: true}) },
	} {
		t.Run(name, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				var phases diary
				f.options.Tests = []Test{phases.test(mine)}
				go func() {
					f.cluster.Accept()
					end(f)
				}()

				result := f.runOnly(oneHop).Result

				f.Expect(phases.lines).To(HaveExactElements("Setup 1", "Before 1", "During 1", "Teardown 1"))
				f.Expect(result).To(haveCheck(mine, report.CheckSkipped, "not reached"))
			})
		})
	}
}

func TestATestThatSkipsItselfHasNotPassed(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.options.Tests = []Test{{Name: mine, After: failing, Setup: func(_ context.Context, _ Gomega, hop Hop) { hop.Skip("no proxy") }}}
		go f.upgradeOnEachRequest()

		result := f.run(report.Passed, twoHops)

		f.Expect(result).To(haveCheck(mine+" [hop 2]", report.CheckSkipped, "no proxy"))
	})
}

func TestASecretInAFailureIsMasked(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.options.Tests = []Test{{Name: mine, After: func(_ context.Context, g Gomega, _ Hop) {
			g.Expect("http://user:hunter2@proxy.test").To(BeEmpty())
		}}}
		go f.cluster.Upgrade()

		f.run(report.Failed, oneHop)

		for _, name := range []string{runfolder.Result, runfolder.JUnit, runfolder.Timeline} {
			f.Expect(os.ReadFile(f.folder(name))).To(And(ContainSubstring("proxy.test"), Not(ContainSubstring("hunter2"))), name)
		}
	})
}

func TestTestsThatCannotBeReportedAreRefused(t *testing.T) {
	for problem, tests := range map[string][]Test{
		"has no Name":         {{After: failing}},
		"two tests are named": {{Name: mine, After: failing}, {Name: mine, After: failing}},
		"hopcheck's own":      {{Name: "Operator upgrade etcd", After: failing}},
		"could not fail":      {{Name: mine}},
		"has the label":       {{Name: mine, Labels: []string{"a/b"}, After: failing}},
	} {
		t.Run(problem, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				f.options.Tests = tests

				f.Expect(f.runOnly(oneHop)).To(And(HaveField("BadInput", true), HaveField("Result.Reason", ContainSubstring(problem))))
			})
		})
	}
}
