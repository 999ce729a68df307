package suites

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/testing/corpus"
	"github.com/hopcheck/hopcheck/internal/usage"
)

func TestRealControllersRecordingsGiveTheirTrueOutcomes(t *testing.T) {
	patient := scenario.Timings{Confirm: 10 * time.Minute}
	for _, test := range []struct {
		trace   string
		timings scenario.Timings
		verdict report.Verdict
		// root is the first cause, and version what a pass has reached.
		root, version string
	}{
		{trace: "cvo-success", verdict: report.Passed, version: "4.21.0"},
		{trace: "cvo-stale-refusal", verdict: report.Passed, version: "4.21.0"},
		{trace: "cvo-retarget", verdict: report.Passed, version: "4.21.1"},
		{trace: "mco-healthy", verdict: report.Passed, version: "4.21.0"},
		{trace: "cvo-unverified", verdict: report.Failed, root: "ClusterVersion/version"},
		// This one ends 6 minutes into a hop that never finishes, which is short of the default stall limit.
		{trace: "cvo-operator-unavailable", verdict: report.Error, root: "ClusterOperator/ingress"},
		{"cvo-operator-unavailable", scenario.Timings{Stall: 3 * time.Minute}, report.Failed, "ClusterOperator/ingress", ""},
		// These two were stuck for longer than the default confirm time, until someone removed the blocker.
		{trace: "cvo-not-upgradeable", verdict: report.Failed, root: "ConfigMap/openshift-config/admin-acks"},
		{trace: "cvo-not-upgradeable", timings: patient, verdict: report.Passed, version: "4.21.0"},
		{trace: "mco-budget", verdict: report.Failed, root: "PodDisruptionBudget/shop/db"},
		{trace: "mco-budget", timings: patient, verdict: report.Passed, version: "4.21.1"},
	} {
		t.Run(test.trace+" "+string(test.verdict), func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)

			result := f.replay(corpus.Path(t, "traces", test.trace+".jsonl"), func(s *scenario.Scenario) { s.Timings = test.timings })

			f.Expect(result).To(And(HaveField("Verdict", test.verdict), blame(cmp.Or(test.root, "no cause"))), result.Reason)
			if test.verdict == report.Passed {
				f.Expect(result.Hops[0].Version).To(Equal(test.version))
			}
		})
	}
}

func (f *fixture) traceLines(name string) [][]byte {
	data, err := os.ReadFile(corpus.Path(f.t, "traces", name+".jsonl"))
	f.Expect(err).NotTo(HaveOccurred())
	return slices.Collect(bytes.Lines(data))
}

func TestARecordingThatIsCutBeforeItsHopIsDoneNeverPasses(t *testing.T) {
	slow(t)
	// Each trace has the line at which its hop is done, and is cut at each of so many lines before that.
	for name, cuts := range map[string]struct{ done, before int }{
		"cvo-success": {31, 30}, "cvo-stale-refusal": {36, 35}, "mco-healthy": {614, 7},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			lines := f.traceLines(name)
			for kept := cuts.done - cuts.before; kept < cuts.done; kept++ {
				path := f.write("cut.jsonl", string(bytes.Join(lines[:kept], nil)))
				f.Expect(f.replay(path, asRecorded).Verdict).To(Equal(report.Error), "with %d lines", kept)
			}
		})
	}
}

func TestAFileOfEventsIsReadAsPeopleSaveIt(t *testing.T) {
	f := newFixture(t)
	clean := bytes.Join(f.traceLines("cvo-success"), nil)
	for name, text := range map[string]string{
		"from Windows":     "\ufeff" + string(bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n"))),
		"with blank lines": "\n" + string(bytes.ReplaceAll(clean, []byte("\n"), []byte("\n\n"))),
		"with a torn end":  string(clean) + `{"time":"20`,
	} {
		f.Expect(f.replay(f.write("saved.jsonl", text), asRecorded).Verdict).To(Equal(report.Passed), name)
	}
}

func TestABadRecordingIsRefusedWithItsPlace(t *testing.T) {
	const event = `{"time": "2025-03-01T12:00:00Z", "type": "ADDED", "object": {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a"}}}` + "\n"
	f := newFixture(t)
	for text, problem := range map[string]string{
		"":                                  "bad.jsonl is empty",
		"kind: List\n":                      "bad.jsonl:1: invalid character",
		event + "{torn\n" + event:           "bad.jsonl:2: invalid character",
		event + `{"type": "ADDED"}`:         "bad.jsonl:2: it has no time",
		event + event[:50] + `"object": 1}`: "bad.jsonl:2: it has no object",
	} {
		_, err := OpenRecording(f.write("bad.jsonl", text))
		f.Expect(err).To(And(MatchError(ContainSubstring(problem)), Satisfy(usage.Is)))
	}
}

func TestARunIsJudgedAgainByOtherLimitsAndKnownIssues(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go f.upgradeWith(func() { f.dropServicesFor(5 * time.Minute) })
		f.run(report.Failed, oneHop)
		known := f.write("known.yaml", `
apiVersion: hopcheck/v1
issues: [{match: {check: disruption}, link: "https://bugs.test/1", reason: a slow router, expires: 2999-01-01}]`)

		excused := f.replay(f.folder(), func(s *scenario.Scenario) { s.KnownIssues = known })
		f.Expect(excused).To(And(HaveField("Verdict", report.Passed), haveCheck("workload on new", report.CheckFlaked, "bugs.test/1")))

		hasty := f.replay(f.folder(), func(s *scenario.Scenario) { s.Timings.Stall = 4 * time.Minute })
		f.Expect(hasty.Hops[0]).To(endAfter(report.Stalled, 9*time.Minute))
	})
}

func TestAFailedRunIsNoPassUnderLongerLimits(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go f.cluster.Refuse("RetrievePayload", unsigned)
		f.run(report.Failed, oneHop)

		result := f.replay(f.folder(), func(s *scenario.Scenario) { s.Timings.Confirm = time.Hour })

		f.Expect(result).To(And(HaveField("Verdict", report.Error), HaveField("Reason", ContainSubstring("ends before a verdict"))))
	})
}

func TestARunsRecordingCutAtAnyByteOpensAndNeverPassesEarly(t *testing.T) {
	slow(t)
	inMemory(t, func(f *fixture) {
		f.options.Tests = []Test{{Name: mine, After: failing}}
		go f.cluster.Upgrade()
		f.run(report.Failed, oneHop)
		whole, err := os.ReadFile(f.folder(runfolder.Recording))
		f.Expect(err).NotTo(HaveOccurred())

		for size := len(whole) - 1; size > len(whole)/10; size -= 1 + (len(whole)-size)/2 {
			result := f.replay(f.write("cut.zst", string(whole[:size])), asRecorded)
			f.Expect(result.Verdict).NotTo(Equal(report.Passed), fmt.Sprint("with ", size, " bytes"))
		}
	})
}

func TestARecordingShowsAnyMoment(t *testing.T) {
	inMemory(t, func(f *fixture) {
		var midway time.Time
		go f.upgradeWith(func() {
			f.cluster.Edit(func(state sample.Cluster) { state.Node("worker-0").Labels["midway"] = "" })
			midway = time.Now()
		})
		f.run(report.Passed, oneHop)
		recording, err := OpenRecording(f.folder())
		f.Expect(err).NotTo(HaveOccurred())
		labelsAt := func(instant time.Time) map[string]string {
			cluster, question, err := recording.At(instant)
			f.Expect(err).NotTo(HaveOccurred())
			f.Expect(question.Target.Version).To(Equal(sample.NextVersion))
			return snapshot.Get[*corev1.Node](cluster, "", "worker-0").Labels
		}

		f.Expect(labelsAt(midway.Add(-time.Second))).NotTo(HaveKey("midway"))
		f.Expect(labelsAt(midway.Add(time.Second))).To(HaveKey("midway"))
		f.Expect(recording.At(sample.Now().Add(-time.Hour))).Error().To(MatchError(ContainSubstring("a time within that")))
	})
}

func TestARecordingHoldsNoSecret(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.host("{token: hunter2}")
		f.cluster.Edit(func(state sample.Cluster) {
			pod := state.AddPod("shop", "db", "worker-0")
			pod.Spec.Containers[0].Env = []corev1.EnvVar{
				{Name: "PASSWORD", Value: "hunter2"}, {Name: "HTTP_PROXY", Value: "http://me:hunter2@proxy.test"},
			}
			state.Warn(pod, "Failed", "cannot reach https://me:hunter2@mirror.test")
		})
		go f.playHyperShift()
		f.run(report.Passed, oneHop+
			`workloads: {manifests: [{apiVersion: v1, kind: Secret, metadata: {name: mine}, stringData: {key: hunter2}}]}`)

		packed, err := os.Open(f.folder(runfolder.Recording))
		f.Expect(err).NotTo(HaveOccurred())
		defer packed.Close()
		unpacked, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1))
		f.Expect(err).NotTo(HaveOccurred())
		text, err := io.ReadAll(unpacked)
		f.Expect(err).NotTo(HaveOccurred())
		f.Expect(bytes.Contains(text, []byte("mirror.test"))).To(BeTrue())
		f.Expect(bytes.Contains(text, []byte("hunter2"))).To(BeFalse())
	})
}

func TestAReplayDoesNotWriteOverARun(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go f.cluster.Upgrade()
		f.run(report.Passed, oneHop)
		recording, err := OpenRecording(f.folder())
		f.Expect(err).NotTo(HaveOccurred())
		s, err := recording.Scenario()
		f.Expect(err).NotTo(HaveOccurred())

		f.Expect(recording.Replay(f.ctx, s, f.options)).Error().To(MatchError(ContainSubstring("would write over it")))
	})
}
