package suites

import (
	"bytes"
	"os"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/render"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/testing/corpus"
	"github.com/hopcheck/hopcheck/suites/internal/scripted"
)

const (
	multusBug        = "https://issues.redhat.com/browse/OCPBUGS-42267"
	crashesCheck     = "Platform containers do not crash"
	progressingCheck = "Operators do not progress again after machine-config"
	outsideCheck     = "Nodes stay ready outside their update"
	installersCheck  = "Static-pod installers succeed"
)

func (f *fixture) addMasters() {
	f.cluster.Edit(func(state sample.Cluster) {
		state.AddNode("master-1", sample.Version)
		state.AddNode("master-2", sample.Version)
		scripted.CountMachines(state)
	})
}

func crashMultus(state sample.Cluster) {
	exit := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1}}
	pod := state.AddPod("openshift-multus", "multus-x", "worker-0")
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "kube-multus", RestartCount: 6, LastTerminationState: exit}}
}

func useBuiltIn(link string) OmegaMatcher {
	return HaveField("KnownIssues",
		ConsistOf(And(HaveField("Link", link), HaveField("State", report.IssueUsed), HaveField("BuiltIn", true))))
}

func TestAKnownBlipIsAFlakeThatTheReportsName(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.addMasters()
		go f.upgradeWithEdit(crashMultus)

		result := f.run(report.Passed, oneHop)

		f.Expect(result).To(And(haveCheck(crashesCheck, report.CheckFlaked, multusBug), useBuiltIn(multusBug)))
		f.Expect(render.ResultText(&result)).To(ContainSubstring("used built-in known issue: " + multusBug))
		f.Expect(os.ReadFile(f.folder(runfolder.Summary))).To(ContainSubstring("<td>built in</td>"))

		for name, c := range map[string]struct {
			limits  scenario.Invariants
			verdict report.Verdict
		}{
			"turned off":          {scenario.Invariants{BuiltInKnownIssues: new(false)}, report.Failed},
			"a limit that is set": {scenario.Invariants{ContainerCrashes: scenario.Limit[int]{Fail: new(2)}}, report.Failed},
			"asked for, regardless": {
				scenario.Invariants{ContainerCrashes: scenario.Limit[int]{Fail: new(2)}, BuiltInKnownIssues: new(true)}, report.Passed,
			},
		} {
			replayed := f.replay(f.folder(), func(s *scenario.Scenario) { s.Invariants = c.limits })
			f.Expect(replayed.Verdict).To(Equal(c.verdict), name)
		}
	})
}

func TestAKnownBlipHidesNoLongOutage(t *testing.T) {
	for name, c := range map[string]struct {
		lasts   time.Duration
		verdict report.Verdict
		issues  int
	}{"a blip": {time.Minute, report.Passed, 1}, "an outage": {12 * time.Minute, report.Failed, 0}, "for ever": {0, report.Failed, 0}} {
		t.Run(name, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				f.addMasters()
				set := func(state string) {
					f.cluster.Step(func(c sample.Cluster) {
						c.SetOperatorCondition("ingress", state, "IngressUnavailable", "", scripted.JustNow())
					})
				}
				go f.upgradeWith(func() {
					set("Available=False")
					if c.lasts > 0 {
						f.cluster.Sleep(c.lasts)
						set("Available=True")
					}
				})

				result := f.run(c.verdict, oneHop)

				f.Expect(result.KnownIssues).To(HaveLen(c.issues))
			})
		})
	}
}

func TestAResumedRunStillNamesTheBlipsOfItsEarlierHops(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.addMasters()
		go func() {
			f.upgradeWithEdit(crashMultus)
			f.upgradeWith(f.kill)
		}()
		f.runOnly(twoHops)
		f.revive()

		f.Expect(f.run(report.Passed, twoHops)).To(useBuiltIn(multusBug))
	})
}

func TestTheRealMachineConfigOperatorTripsNoInvariant(t *testing.T) {
	for _, trace := range []string{"mco-healthy", "mco-budget", "mco-canary-retarget"} {
		t.Run(trace, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)

			result := f.replay(corpus.Path(t, "traces", trace+".jsonl"), func(s *scenario.Scenario) {
				s.Timings.Confirm = 10 * time.Minute
			})

			for _, name := range []string{
				progressingCheck, outsideCheck, installersCheck, onceCheck, poolsCheck, "Operators do not degrade",
			} {
				f.Expect(result).To(haveCheck(name, report.CheckPassed, "watched"), name)
			}
			f.Expect(result.KnownIssues).To(BeEmpty())
		})
	}
}

func TestAnOperatorThatProgressesAfterTheRealMachineConfigOperatorFails(t *testing.T) {
	f := newFixture(t)
	lines := f.traceLines("mco-healthy")
	// at gives a line's event the time of another line.
	at := func(number int, line []byte) []byte {
		_, event, _ := bytes.Cut(line, []byte(`"type"`))
		moment, _, _ := bytes.Cut(lines[number-1], []byte(`"type"`))
		return slices.Concat(moment, []byte(`"type"`), event)
	}
	// dns is Progressing in line 177, and done in 181. Machine-config is done in 613, and the version in 614.
	again := bytes.ReplaceAll(lines[176], []byte(`"4.20.0"`), []byte(`"4.21.0"`))
	edited := slices.Concat(lines[:613], [][]byte{at(613, again), at(614, lines[180])}, lines[613:])

	result := f.replay(f.write("edited.jsonl", string(bytes.Join(edited, nil))), asRecorded)

	f.Expect(result).To(And(blame("ClusterOperator/dns"), haveCheck(progressingCheck, report.CheckFailed, "machine-config had finished")))
}
