package timeline

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

func record(t *testing.T, path string, earlier Journal) *Recorder {
	everything := func(*snapshot.Snapshot) func(string) bool { return func(string) bool { return true } }
	recorder, err := Record(path, earlier, time.Now, everything)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = recorder.Close() }) // a test may have closed it
	return recorder
}

func TestAJournalSurvivesAKill(t *testing.T) {
	g, path, cluster := NewWithT(t), filepath.Join(t.TempDir(), "timeline"), sample.Healthy()
	began := time.Now()
	cluster.Down("worker-0", 0)
	cluster.SetOperatorCondition("dns", "Degraded=True", "", "via http://bob:hunter2@proxy", 0)
	first := record(t, path, Journal{})
	first.Observe(cluster.Snapshot(), time.Now())
	g.Expect(first.Checkpoint([]byte(`{"n":1}`))).To(Succeed())
	_, err := first.file.WriteString(`{"at":"torn`)
	g.Expect(first.Close(), err).To(Succeed())

	journal, err := ReadJournal(path)
	g.Expect(string(journal.Checkpoint), err).To(Equal(`{"n":1}`))
	second := record(t, path, journal)
	cluster.SetOperatorCondition("dns", "Degraded=False", "", "", 0)
	second.Observe(cluster.Snapshot(), time.Now())
	window := second.Since(began)
	g.Expect(window.Of(Unready)).To(ConsistOf(HaveField("To", BeZero())))
	g.Expect(window.Of(Degraded)).To(ConsistOf(And(HaveField("To", journal.Last), HaveField("Message", Not(ContainSubstring("hunter2"))))))
	g.Expect(window.Unobserved()).To(BeNumerically(">", 0))
	g.Expect(ReadJournal(path)).To(HaveField("Intervals", HaveLen(len(window.Intervals))))

	data, err := os.ReadFile(path)
	g.Expect(os.WriteFile(path, slices.Concat([]byte("\n"), data), 0o600), err).To(Succeed())
	g.Expect(ReadJournal(path)).Error().To(MatchError(ContainSubstring("timeline:1:")))
}
