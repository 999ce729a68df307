package suites

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/suites/internal/scripted"
)

// killInSecondHop runs two hops as far as the middle of the second, and gets ready to resume.
func (f *fixture) killInSecondHop() {
	go func() {
		f.cluster.Upgrade()
		f.upgradeWith(f.kill)
	}()
	f.runOnly(twoHops)
	f.revive()
}

func TestAKilledRunResumesWhereItWas(t *testing.T) {
	inMemory(t, func(f *fixture) {
		var phases diary
		f.options.Tests = []Test{phases.test(mine)}
		f.killInSecondHop()
		phases.lines = nil
		time.Sleep(5 * time.Minute)

		result := f.run(report.Passed, twoHops)

		f.Expect(result).To(And(HaveField("Resumed", true), HaveField("Partial", false), HaveField("Notes", BeEmpty())))
		f.Expect(result.Hops[1].UnobservedSeconds).To(BeNumerically(">=", 300))
		f.Expect(result).To(haveCheck("Deployment survives [hop 2]", report.CheckPassed, "went unobserved"))
		f.Expect(phases.lines).To(HaveExactElements("During 2", "After 2", "Teardown 2"))
		f.Expect(f.writesTo("ClusterVersion")).To(HaveLen(2))
		f.Expect(f.runOnly(twoHops).Result.Reason).To(ContainSubstring("nothing to resume"))
	})
}

func TestAKillJustAfterARequestLosesNoAnswerOfTheRecording(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go func() {
			f.cluster.Upgrade()
			f.cluster.AwaitRequest()
			f.cluster.Sleep(time.Millisecond)
			f.kill()
			f.cluster.Upgrade()
		}()
		f.runOnly(twoHops)
		f.revive()

		f.Expect(f.run(report.Passed, twoHops).Resumed).To(BeTrue())
	})
}

func TestARunThatIsResumedAfterASignalIsPartial(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go f.upgradeWith(f.interrupt)
		f.runOnly(oneHop)
		f.ctx, f.options.Resume = f.t.Context(), true

		result := f.runOnly(oneHop).Result

		f.Expect(result).To(And(HaveField("Partial", true), haveCheck("Secret survives", report.CheckSkipped, "were not running")))
	})
}

func TestAResumedRunKeepsAnEarlierFailure(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.options.Tests = []Test{{Name: mine, After: failing}}
		f.killInSecondHop()
		f.options.Tests = nil

		result := f.runOnly(twoHops).Result

		f.Expect(result).To(And(HaveField("Verdict", report.Failed), blame("Test/"+mine)))
		f.expectMustGather()
	})
}

func TestARunIsResumedOnlyAsItWas(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.killInSecondHop()

		f.Expect(f.runOnly(oneHop).Result.Reason).To(ContainSubstring("had another path"))

		f.cluster.Edit(func(state sample.Cluster) { sample.Get[*corev1.Namespace](state, "kube-system").UID = "another" })
		f.Expect(f.runOnly(twoHops).Result.Reason).To(ContainSubstring("was on another cluster"))
	})
}

func TestTheRecordingOfAKilledRunReplaysToNoAnswer(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.killInSecondHop()

		result := f.replay(f.folder(), asRecorded)

		f.Expect(result).To(And(HaveField("Verdict", report.Error), HaveField("Reason", ContainSubstring("ends before a verdict"))))
		f.Expect(result.Hops[0].Ending).To(Equal(report.Reached))
	})
}

func TestARunThatTheFirstReleaseBeganResumes(t *testing.T) {
	const released = "../fixtures/testdata/cfb8c80/killed"
	inMemory(t, func(f *fixture) {
		file, err := os.Open(filepath.Join(released, "cluster.json.gz"))
		f.Expect(err).NotTo(HaveOccurred())
		defer file.Close()
		unpacked, err := gzip.NewReader(file)
		f.Expect(err).NotTo(HaveOccurred())
		list, err := io.ReadAll(unpacked)
		f.Expect(err).NotTo(HaveOccurred())
		state, err := scripted.StateOf(list)
		f.Expect(err).NotTo(HaveOccurred())
		f.cluster = scripted.New(f.t.Context(), state)
		f.Expect(os.CopyFS(f.folder(), os.DirFS(released))).To(Succeed())
		f.options.Resume = true
		time.Sleep(time.Until(state.ClusterVersion().Status.History[0].CompletionTime.Add(time.Minute)))

		result := f.runOnly("path: [4.16.21, 4.16.22]").Result

		f.Expect(result).To(And(HaveField("Verdict", report.Passed), HaveField("Resumed", true)), result.Reason)
		f.Expect(result.Hops).To(HaveEach(HaveField("Ending", report.Reached)))
		f.Expect(result).To(haveCheck("Secret survives [hop 2]", report.CheckPassed, ""))
		f.Expect(f.writesTo("ClusterVersion")).To(BeEmpty())
		f.Expect(f.folder(runfolder.Result)).To(BeARegularFile())
	})
}

func TestResumeAndObserveTakeAPointerToAKubeconfig(t *testing.T) {
	f := newFixture(t)
	given := &clusters.Kubeconfig{Path: filepath.Join(f.dir, "missing")}

	for _, options := range []Options{{Provider: given, Observe: true}, {Provider: given, Resume: true}} {
		options.Artifacts = f.dir
		f.Expect(checkScenario(f.load(oneHop), options.withDefaults())).To(MatchError(Not(ContainSubstring("need a cluster that exists"))))
	}
	f.Expect(checkScenario(f.load(oneHop), Options{Observe: true}.withDefaults())).
		To(MatchError(ContainSubstring("need a cluster that exists")))
}
