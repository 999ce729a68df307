package suites

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/testing/scratch"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
	"github.com/hopcheck/hopcheck/suites/internal/scripted"
)

const (
	oneHop  = "path: [" + sample.NextVersion + "]\n"
	twoHops = "path: [" + sample.NextVersion + ", " + scripted.LaterVersion + "]\n"
)

// fixture runs scenarios on a scripted cluster.
type fixture struct {
	*WithT
	t       *testing.T
	dir     string
	cluster *scripted.Cluster
	options Options
	// interrupt acts as a signal does on the runs that have ctx.
	ctx       context.Context
	interrupt context.CancelFunc
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{WithT: NewWithT(t), t: t, dir: scratch.Dir(t), cluster: scripted.OpenShift(t.Context())}
	f.ctx, f.interrupt = context.WithCancel(t.Context())
	f.options.Artifacts = filepath.Join(f.dir, "artifacts")
	f.options.Progress = t.Output()
	return f
}

// inMemory runs a test on a clock that jumps ahead whenever everything waits.
func inMemory(t *testing.T, test func(f *fixture)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(sample.Now()))
		test(newFixture(t))
	})
}

func (f *fixture) write(name, text string) string {
	f.t.Helper()
	path := filepath.Join(f.dir, name)
	f.Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return path
}

func (f *fixture) load(text string) *scenario.Scenario {
	f.t.Helper()
	s, err := scenario.Load(f.write("adhoc.yaml", "apiVersion: hopcheck/v1\n"+text))
	f.Expect(err).NotTo(HaveOccurred())
	return s
}

// folder gives a path in the run's own folder.
func (f *fixture) folder(parts ...string) string {
	return filepath.Join(append([]string{f.options.Artifacts, "adhoc"}, parts...)...)
}

// runOnly runs a scenario, given without its apiVersion.
func (f *fixture) runOnly(text string) runner.Outcome {
	f.t.Helper()
	options := f.options
	options.Provider = f.cluster
	return newLiveRun(f.load(text), options).Complete(f.ctx)
}

// run also expects a verdict and, unless the tests are short, that a replay of the run comes to the same result.
func (f *fixture) run(verdict report.Verdict, text string) report.Result {
	f.t.Helper()
	result := f.runOnly(text).Result
	f.Expect(result.Verdict).To(Equal(verdict), "%s\n%v", result.Reason, result.Causes)
	if !testing.Short() {
		replayed := f.replay(f.folder(), asRecorded)
		f.Expect(digest(replayed)).To(Equal(digest(result)), "the replay: %s", replayed.Reason)
	}
	return result
}

// slow marks a test that takes several seconds of the real clock.
func slow(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("slow; `make test` runs it")
	}
}

func asRecorded(*scenario.Scenario) {}

func (f *fixture) replay(path string, change func(*scenario.Scenario)) report.Result {
	f.t.Helper()
	recording, err := OpenRecording(path)
	f.Expect(err).NotTo(HaveOccurred())
	s, err := recording.Scenario()
	f.Expect(err).NotTo(HaveOccurred())
	change(s)
	outcome, err := recording.Replay(f.t.Context(), s, Options{Artifacts: filepath.Join(f.dir, "replays"), Progress: &strings.Builder{}})
	f.Expect(err).NotTo(HaveOccurred())
	f.Expect(outcome.Result.Replayed).To(BeTrue())
	return outcome.Result
}

// digest gives what a run and its replay must agree on.
func digest(result report.Result) string {
	lines := []string{string(result.Verdict)}
	for _, cause := range result.Causes {
		lines = append(lines, cause.Rule+" "+cause.Object.String())
	}
	for _, hop := range result.Hops {
		lines = append(lines, hop.Version+" "+string(hop.Ending))
	}
	for _, check := range result.Checks {
		lines = append(lines, check.Name+": "+string(check.Status))
	}
	return strings.Join(lines, "\n")
}

// kill leaves the run's folder as SIGKILL would at this instant, and keeps the run from cleaning up.
// It is for a script's goroutine. Call revive once the run has returned.
func (f *fixture) kill() {
	f.Expect(os.CopyFS(filepath.Join(f.dir, "killed", "adhoc"), os.DirFS(f.folder()))).To(Succeed())
	f.cluster.Break(scripted.Faults{Unreachable: true})
	f.interrupt()
}

// revive makes the next run resume the one that was killed.
func (f *fixture) revive() {
	f.cluster.Break(scripted.Faults{})
	f.ctx, f.interrupt = context.WithCancel(f.t.Context())
	f.options.Artifacts, f.options.Resume = filepath.Join(f.dir, "killed"), true
}

// writesTo gives the clients' changes to objects of a kind.
func (f *fixture) writesTo(kind string) []string {
	return slices.DeleteFunc(f.cluster.Writes(), func(write string) bool { return !strings.Contains(write, " "+kind+"/") })
}

// state gives the cluster's objects once the run has ended.
func (f *fixture) state() (state sample.Cluster) {
	f.cluster.Edit(func(now sample.Cluster) { state = now })
	return state
}

func (f *fixture) expectMustGather() {
	f.t.Helper()
	f.Expect(f.folder(runfolder.MustGather)).To(BeADirectory())
}

// haveCheck matches a result with a check whose name and message hold these texts.
func haveCheck(name string, status report.Status, message string) types.GomegaMatcher {
	return WithTransform(func(result report.Result) []report.Check {
		return slices.DeleteFunc(slices.Clone(result.Checks), func(check report.Check) bool { return !strings.Contains(check.Name, name) })
	}, ContainElement(And(HaveField("Status", status), HaveField("Message", ContainSubstring(message)))))
}

// blame matches a result whose first cause is this object.
func blame(object string) types.GomegaMatcher {
	return WithTransform(func(result report.Result) string {
		if len(result.Causes) == 0 {
			return "no cause"
		}
		return result.Causes[0].Object.String()
	}, Equal(object))
}

func haveNote(text string) types.GomegaMatcher {
	return WithTransform(func(result report.Result) []string { return result.Notes }, ContainElement(ContainSubstring(text)))
}

// endAfter matches a hop by its ending, and by about how long it took.
func endAfter(ending report.Ending, span time.Duration) types.GomegaMatcher {
	return And(HaveField("Ending", ending), HaveField("Seconds", BeNumerically("~", span.Seconds(), 20)))
}

func tripped(result report.Result) []report.Check {
	return slices.DeleteFunc(slices.Clone(result.Checks), func(check report.Check) bool {
		return check.Status == report.CheckPassed || check.Status == report.CheckSkipped
	})
}
