package replay

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/testing/corpus"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

// livePace plays watch events as a live run would meet them: it judges a quiet cluster twice a second,
// and its probes find a short outage every ten minutes. Samples that change nothing are never recorded.
type livePace struct {
	*eventPlayer
	lastOutage time.Time
}

func (p *livePace) Follow(_ context.Context, done func(*snapshot.Snapshot) bool) error {
	const pause = 500 * time.Millisecond
	for !done(p.snapshot()) {
		if next, err := p.peek(); err == nil && next.Time.Sub(p.now) > pause {
			p.now = p.now.Add(pause)
			continue
		}
		if err := p.moveOn(); err != nil {
			return err
		}
		p.timeline.Observe(p.snapshot(), p.now)
		if p.now.Sub(p.lastOutage) > 10*time.Minute {
			p.lastOutage = p.now
			outage := timeline.Interval{Kind: timeline.Outage, Object: timeline.Backend("api"), Detail: timeline.NewConnections}
			outage.From = p.now.Add(-time.Second)
			p.timeline.Add(outage)
			p.timeline.End(outage, p.now)
		}
	}
	return nil
}

// recordLongUpgrade has the real runner and recorder follow a scripted update, and gives the run's folder.
func recordLongUpgrade(b *testing.B) (dir string, events int) {
	g, file := NewWithT(b), filepath.Join(b.TempDir(), "events.jsonl")
	events = writeUpgrade(b, corpus.Path(b, "captures", "mg-4.8-aws"), file)
	recording, err := Open(file)
	g.Expect(err).NotTo(HaveOccurred())
	env, err := recording.Play()
	g.Expect(err).NotTo(HaveOccurred())
	player, _ := env.Source.(*eventPlayer)
	env.Source = &livePace{eventPlayer: player}
	config := runner.Config{
		Scenario: &scenario.Scenario{APIVersion: scenario.APIVersion, Name: "long", Path: []scenario.Hop{{To: scriptedVersion}}},
		Observe:  true,
		Dir:      b.TempDir(),
		Progress: io.Discard,
	}
	expectLongHop(g, runner.New(config, Record(config, env)).Complete(b.Context()).Result)
	return config.Dir, events
}

func expectLongHop(g *WithT, result report.Result) {
	g.Expect(result.Hops[0].Ending).To(Equal(report.Reached), result.Reason)
	g.Expect(result.Hops[0].Seconds).To(BeNumerically(">=", 3*time.Hour.Seconds()))
}

// BenchmarkLongReplay does what `hopcheck replay` does, or runs the program that HOPCHECK_TEST_BINARY names.
func BenchmarkLongReplay(b *testing.B) {
	g := NewWithT(b)
	dir, events := recordLongUpgrade(b)
	for b.Loop() {
		if program := os.Getenv("HOPCHECK_TEST_BINARY"); program != "" {
			output, err := exec.CommandContext(b.Context(), program, "replay", dir, "--artifacts", b.TempDir()).CombinedOutput()
			g.Expect(err).NotTo(HaveOccurred(), "%s", output)
			continue
		}
		recording, err := Open(dir)
		g.Expect(err).NotTo(HaveOccurred())
		config, _, configErr := recording.Config()
		config.Replayed, config.Dir, config.Progress = true, b.TempDir(), io.Discard
		env, err := recording.Play()
		g.Expect(errors.Join(configErr, err)).To(Succeed())
		expectLongHop(g, runner.New(config, env).Complete(b.Context()).Result)
	}
	info, err := os.Stat(filepath.Join(dir, runfolder.Recording))
	g.Expect(err).NotTo(HaveOccurred())
	b.ReportMetric(float64(info.Size())/1e6, "MB")
	b.ReportMetric(float64(events), "events")
}
