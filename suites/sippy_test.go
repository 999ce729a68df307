package suites

import (
	"encoding/xml"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/suites/internal/scripted"
)

// sippyPhases gives what Sippy loads for its three phases: the outcome of each case of that very name, in any JUnit file below a folder.
func (f *fixture) sippyPhases() []string {
	f.t.Helper()
	names := []string{
		"[sig-cluster-lifecycle] Cluster version operator acknowledges upgrade",
		"[sig-cluster-lifecycle] Cluster completes upgrade",
		"[sig-mco] Machine config pools complete upgrade",
	}
	outcomes := make([]string, len(names))
	f.Expect(fs.WalkDir(os.DirFS(f.options.Artifacts), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.Contains(path, "junit") || filepath.Ext(path) != ".xml" {
			return err
		}
		var file struct {
			Cases []struct {
				Name    string  `xml:"name,attr"`
				Failure *string `xml:"failure"`
				Skipped *string `xml:"skipped"`
			} `xml:"testsuite>testcase"`
		}
		data, err := os.ReadFile(filepath.Join(f.options.Artifacts, path))
		f.Expect(xml.Unmarshal(data, &file), err).To(Succeed())
		for _, c := range file.Cases {
			switch i := slices.Index(names, c.Name); {
			case i < 0 || c.Skipped != nil:
			case c.Failure != nil:
				outcomes[i] += "failed"
			default:
				outcomes[i] += "passed"
			}
		}
		return nil
	})).To(Succeed())
	return outcomes
}

func TestSippySeesEachPhaseOnceForAllHops(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go func() {
			f.cluster.Upgrade()
			f.cluster.Upgrade()
		}()
		f.run(report.Passed, twoHops)
		f.Expect(f.sippyPhases()).To(HaveExactElements("passed", "passed", "passed"))
	})
}

func TestSippySeesASecondHopFail(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go func() {
			f.cluster.Upgrade()
			f.cluster.Accept()
		}()

		result := f.run(report.Failed, twoHops)

		f.Expect(f.sippyPhases()[:2]).To(HaveExactElements("passed", "failed"))
		f.Expect(result).To(haveCheck("Cluster completes upgrade", report.CheckPassed, ""), "result.json still tells of the first hop")
		f.Expect(os.ReadFile(f.folder("junit_hopcheck.xml"))).To(And(
			ContainSubstring("completes upgrade [hop 1]"), ContainSubstring("completes upgrade [hop 2]")))
	})
}

func TestSippySeesNoPassIfAHopWasNeverMade(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go f.cluster.Upgrade()
		f.run(report.Failed, "path: ["+sample.NextVersion+", 4.18.99]")
		f.Expect(f.sippyPhases()).To(HaveExactElements("failed", "", ""))
	})
}

func TestSippySeesEachPhaseOnceForABatch(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.options.Batch = []string{"first", "second", "third"}
		run := func(name string, play func(*scripted.Cluster)) []string {
			f.cluster = scripted.OpenShift(f.t.Context())
			go play(f.cluster)
			f.runOnly("name: " + name + "\n" + oneHop)
			return f.sippyPhases()[:2]
		}

		f.Expect(run("first", (*scripted.Cluster).Upgrade)).To(HaveExactElements("passed", "passed"))
		f.Expect(run("second", (*scripted.Cluster).Accept)).To(HaveExactElements("passed", "failed"))
		f.Expect(run("third", (*scripted.Cluster).Upgrade)).To(HaveExactElements("passed", "failed"))
	})
}

func TestSippyTakesAHostedClustersPoolsFromItsNodePools(t *testing.T) {
	for name, test := range map[string]struct {
		play    func(f *fixture)
		verdict report.Verdict
		pools   string
	}{
		"they upgrade": {(*fixture).playHyperShift, report.Passed, "passed"},
		"they never do": {func(f *fixture) {
			f.awaitHostedRequest()
			f.upgradeControlPlane()
			f.cluster.Step(func(state sample.Cluster) {
				hostedCluster(state).Status.Version.History = slices.Clone(state.ClusterVersion().Status.History)
			})
		}, report.Failed, "failed"},
	} {
		t.Run(name, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				f.host("{token: hunter2}")
				go test.play(f)
				f.run(test.verdict, oneHop)
				f.Expect(f.sippyPhases()[2]).To(Equal(test.pools))
			})
		})
	}
}
