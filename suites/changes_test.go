package suites

import (
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	configv1 "github.com/openshift/api/config/v1"

	"github.com/hopcheck/hopcheck/e2e/diff"
	"github.com/hopcheck/hopcheck/e2e/render"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/suites/internal/scripted"
)

// setCloudConfig changes a field of the configuration that no goal reads.
func setCloudConfig(name string) func(sample.Cluster) {
	return func(state sample.Cluster) {
		sample.Get[*configv1.Infrastructure](state, "cluster").Spec.CloudConfig.Name = name
	}
}

// changeCloudConfig matches a hop that has changed that field, and nothing else in its object.
func changeCloudConfig(to string) types.GomegaMatcher {
	return WithTransform(func(hop report.Hop) (values []string) {
		for _, d := range hop.Configuration.Differences {
			if d.Object.Kind == "Infrastructure" {
				values = append(values, string(d.B))
			}
		}
		return values
	}, ConsistOf(ContainSubstring(to)))
}

func TestEachHopTellsWhatItChangedAfterAKillAndInAReplay(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go func() {
			f.upgradeWithEdit(setCloudConfig("first"))
			f.upgradeWith(func() {
				f.cluster.Edit(setCloudConfig("second"))
				f.kill()
			})
		}()
		f.runOnly(twoHops)
		f.revive()

		result := f.runOnly(twoHops).Result

		f.Expect(result).To(And(HaveField("Verdict", report.Passed), HaveField("Resumed", true), HaveField("Start.Configuration", BeNil())))
		f.Expect(result.Hops).To(HaveExactElements(changeCloudConfig("first"), changeCloudConfig("second")))
		f.Expect(result.Hops[1].Configuration.Differences).NotTo(ContainElement(HaveField("Field", "status.desired.version")))
		f.Expect(render.ResultText(&result)).
			To(ContainSubstring(`changed Infrastructure/cluster spec.cloudConfig.name: "first" → "second"`))
		f.Expect(os.ReadFile(f.folder(runfolder.Summary))).To(ContainSubstring("spec.cloudConfig.name"))
		f.Expect(f.replay(f.folder(), asRecorded).Hops).To(HaveExactElements(changeCloudConfig("first"), changeCloudConfig("second")))
	})
}

func TestAHopThatFailsTellsWhatItChanged(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go func() {
			f.cluster.Accept()
			f.cluster.Edit(setCloudConfig("stuck"))
		}()

		result := f.runOnly(oneHop + "timings: {stall: 1m}").Result

		f.Expect(result).To(And(HaveField("Verdict", report.Failed), HaveField("Hops", ConsistOf(changeCloudConfig("stuck")))))
		saved, err := diff.ReadCapture(f.ctx, nil, f.folder(runfolder.MustGather))
		f.Expect(err).NotTo(HaveOccurred())
		f.Expect(diff.Compare(saved, f.readConfiguration()).Verdict).To(Equal(diff.Same))
	})
}

func TestChangesThatCannotBeReadFailNothing(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Break(scripted.Faults{Forbidden: []string{"CatalogSource"}})
		go func() {
			f.cluster.Upgrade()
			f.upgradeWith(func() { f.Expect(os.RemoveAll(f.folder(runfolder.Configurations))).To(Succeed()) })
		}()

		result := f.runOnly(twoHops).Result

		f.Expect(result.Verdict).To(Equal(report.Passed), result.Reason)
		f.Expect(result.Hops[0].Configuration.Notes).
			To(ContainElement("after the hop: could not read catalogsources.operators.coreos.com (forbidden)"))
		f.Expect(result.Hops[0].Configuration.String()).To(HaveSuffix("in what could be read"))
		f.Expect(result.Hops[1].Configuration.String()).To(Equal("not compared"))
	})
}

func (f *fixture) readConfiguration() *diff.Cluster {
	f.t.Helper()
	config, err := f.cluster.Config()
	f.Expect(err).NotTo(HaveOccurred())
	cluster, err := diff.ReadLive(f.ctx, config)
	f.Expect(err).NotTo(HaveOccurred())
	return cluster
}

func TestALiveClusterThatIsNotReadInFullIsNotTheSame(t *testing.T) {
	inMemory(t, func(f *fixture) {
		whole := f.readConfiguration()
		for _, faults := range []scripted.Faults{{Forbidden: []string{"ClusterOperator"}}, {Starting: true}} {
			f.cluster.Break(faults)

			f.Expect(diff.Compare(whole, f.readConfiguration())).To(And(HaveField("Verdict", diff.Unknown), HaveField("Notes", HaveLen(1))))
		}
	})
}

func TestTheSummaryShowsAnOutageThatTheWatchesSaw(t *testing.T) {
	inMemory(t, func(f *fixture) {
		go f.upgradeWith(func() {
			f.cluster.Break(scripted.Faults{Unreachable: true})
			f.cluster.Sleep(20 * time.Second)
			f.cluster.Break(scripted.Faults{})
		})

		f.runOnly(oneHop)

		f.Expect(os.ReadFile(f.folder(runfolder.Summary))).To(MatchRegexp(`api \(watches\) out 2\ds`))
	})
}
